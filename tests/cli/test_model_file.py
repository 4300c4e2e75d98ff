import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from sae_fknn.model.file import load_model, save_model
from sae_fknn.network.network import Network
from sae_fknn.storage import load_bundle, save_bundle


@pytest.mark.parametrize(
    ("model", "data", "flags"),
    [("model-1", "leaves.csv", ()), ("model-1-patch", "strokes.npz", ("--neighbors",))],
)
def test_a_released_model_keeps_its_answers_and_can_be_saved_again(cli, fixtures, model, data, flags):
    """Never rewrite these fixtures. A new format adds its own beside them."""
    expected = pd.read_csv(fixtures / f"{model}-predictions.csv")
    save_model("again", load_model(fixtures / f"{model}.safetensors"))
    for path in (fixtures / f"{model}.safetensors", "again"):
        answers = pd.read_csv(io.StringIO(cli("predict", path, fixtures / data, *flags).out))
        assert answers.pop("unfamiliar").isna().all()
        pd.testing.assert_frame_equal(answers, expected, atol=1e-3)


def test_a_format_1_model_keeps_its_decoder(fixtures):
    arrays, meta, _ = load_bundle(fixtures / "model-1-patch.safetensors")
    model = load_model(fixtures / "model-1-patch.safetensors")
    first, second = ([arrays[f"network.decoder.{i}.{name}"] for name in ("weight", "bias")] for i in (0, 1))
    assert [layer["input_units"] for layer in meta["network"]["decoder"]] == ["gaussian", "rectified"]
    expected = (model.codes @ first[0] + first[1]).clip(0) @ second[0] + second[1]
    rebuilt = Network.from_storage(*model.network).reconstruct(torch.from_numpy(model.codes))
    np.testing.assert_allclose(rebuilt, expected, atol=1e-5)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"<html>Not found</html>",
        lambda data: data[:-10],
        lambda data: data[:-400] + bytes([data[-400] ^ 1]) + data[-399:],
        lambda data: data.replace(b"oak", b"elm", 1),
    ],
    ids=["empty", "other file", "truncated", "one bit", "header"],
)
def test_a_damaged_model_is_refused(cli, fixtures, damage):
    Path("model").write_bytes(damage((fixtures / "model-1.safetensors").read_bytes()))
    assert "model is damaged" in cli("predict", "model", fixtures / "leaves.csv").refusal


@pytest.mark.parametrize(
    ("meta", "words"),
    [({"format_version": 99}, "Upgrade"), ({"format_version": 1}, "incomplete"), ({}, "not a model")],
)
def test_a_newer_or_foreign_file_is_refused(cli, fixtures, meta, words):
    save_bundle(Path("model"), load_bundle(fixtures / "model-1.safetensors").arrays, meta)
    assert words in cli("evaluate", "model", fixtures / "leaves.csv").refusal
