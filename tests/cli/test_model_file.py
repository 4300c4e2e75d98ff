from pathlib import Path

import pytest

from sae_fknn.storage import load_bundle, save_bundle


def test_a_model_of_format_1_keeps_its_answers(cli, fixtures):
    """Never rewrite these fixtures. A new format adds its own beside them."""
    rows = cli("predict", fixtures / "model-1.safetensors", fixtures / "leaves.csv").rows
    expected = (fixtures / "model-1-predictions.csv").read_text().splitlines()
    assert list(rows[0]) == expected[0].split(",")
    for row, line in zip(rows, expected[1:], strict=True):
        (label, *memberships), (old_label, *old_memberships) = row.values(), line.split(",")
        assert label == old_label
        assert list(map(float, memberships)) == pytest.approx(list(map(float, old_memberships)), abs=1e-3)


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
