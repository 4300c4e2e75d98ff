import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file
from transformers import AutoImageProcessor, AutoModel, Dinov2Model

from sae_fknn import SAEFKNNClassifier
from sae_fknn.data.readers.read import read_for_model
from sae_fknn.errors import UserError
from sae_fknn.model import load_model
from sae_fknn.model.answers import Classifier
from sae_fknn.spec.data import ReadOptions


def stripes(number):
    """One pixel wide, so that they vanish at 64 pixels. Odd numbers lie across."""
    lines = 100 * (np.arange(96) % 2)[:, None, None] + np.random.default_rng(number).integers(
        0, 90, (96, 96, 3)
    )
    return (lines if number % 2 else lines.swapaxes(0, 1)).astype(np.uint8)


@pytest.fixture
def photos(cli, make_backbone, capsys):
    for folder, numbers in (("photos", range(24)), ("new", range(24, 34))):
        for number in numbers:
            path = Path(folder, "across" if number % 2 else "down", f"{number}.png")
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(stripes(number)).save(path)
    make_backbone("tiny")
    capsys.readouterr()


@pytest.fixture
def embedded(monkeypatch):
    """The size of each batch that the backbone is given."""
    sizes, forward = [], Dinov2Model.forward
    monkeypatch.setattr(
        Dinov2Model,
        "forward",
        lambda self, pixel_values: sizes.append(len(pixel_values)) or forward(self, pixel_values),
    )
    return sizes


def test_each_picture_is_embedded_once_at_the_backbones_size(cli, photos, embedded):
    Path("photos/unlabelled").mkdir()
    for number in range(40, 46):
        Image.fromarray(stripes(number)).save(f"photos/unlabelled/{number}.png")
    result = cli("fit", "photos", "--backbone", "tiny", "--out", "model", "--json", "--epochs", 3)
    figures = json.loads(result.out)
    assert (sum(embedded), figures["method"], figures["unlabelled"]) == (30, "cross-validated", 6)
    assert figures["network"][1] == "backbone" and "30/30" in result.err and "--backbone" not in result.err
    assert cli("predict", "model", "new", "--neighbors").labels == ["across"] * 5 + ["down"] * 5
    assert json.loads(cli("evaluate", "model", "new", "--json").out)["errors"] == 0
    assert cli("add", "model", "new", "--out", "model").out == "Added: across (5), down (5)\n"
    assert len(cli("audit", "photos", "--backbone", "tiny", "--epochs", 3, "--sheet", "sheet.png").rows) == 24
    assert sum(embedded) == 30 + 3 * 10 + 24 and Path("sheet.png").exists()


def test_features_are_the_librarys_own_from_files_and_from_arrays(photos):
    fitted = SAEFKNNClassifier(backbone=Path("tiny"), n_epochs=2, precision="float32").fit("photos")
    samples = read_for_model("new", fitted.model_.schema, ReadOptions(), labelled=False)
    pictures = np.array([Image.open(f"new/{name}") for name in samples.names])
    inputs = AutoImageProcessor.from_pretrained("tiny", backend="pil")(list(pictures), return_tensors="pt")
    with torch.no_grad():
        expected = AutoModel.from_pretrained("tiny")(**inputs).pooler_output
    np.testing.assert_allclose(Classifier(fitted.model_).values_of(samples)[:, :16], expected, atol=1e-5)
    np.testing.assert_allclose(fitted.transform(pictures), fitted.transform("new"), atol=1e-3)


def test_the_model_knows_its_backbone_by_name_and_digest(cli, fit, photos, make_backbone, capsys):
    fit("photos", "--backbone", "tiny")
    digest = hashlib.sha256(Path("tiny/model.safetensors").read_bytes()).hexdigest()
    recorded = load_model("model").backbone
    assert (recorded.name, recorded.digest) == (str(Path("tiny").resolve()), digest)
    answers = cli("predict", "model", "new").rows
    shutil.move("tiny", "moved")
    assert "not on this machine. Give its folder as --backbone" in cli("predict", "model", "new").refusal
    assert cli("predict", "model", "new", "--backbone", "moved").rows == answers
    assert list(SAEFKNNClassifier.load("model", backbone="moved").predict("new")) == [
        row["label"] for row in answers
    ]
    settings = json.loads((path := Path("moved/preprocessor_config.json")).read_text())
    path.write_text(json.dumps(settings | {"image_mean": [0.3] * 3}))
    assert "prepares pictures otherwise" in cli("predict", "model", "new", "--backbone", "moved").refusal
    make_backbone("tiny", seed=1)
    capsys.readouterr()
    assert "other weights" in cli("predict", "model", "new").refusal


def test_pickles_code_and_missing_weights_are_refused(fit, photos):
    weights = load_file("tiny/model.safetensors")
    for folder in ("pickled", "partial", "coded"):
        shutil.copytree("tiny", folder)
    torch.save(weights, "pickled/pytorch_model.bin")
    Path("pickled/model.safetensors").unlink()
    save_file(
        {key: value for key, value in weights.items() if key != "layernorm.bias"}, "partial/model.safetensors"
    )
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    Path("coded/config.json").write_text(json.dumps(own))
    Path("coded/own.py").write_text("open('ran', 'w')")
    for folder, cause in (
        ("pickled", "safetensors"),
        ("partial", "layernorm.bias"),
        ("coded", "code"),
        ("no/such", "Cannot load"),
    ):
        assert cause in fit("photos", "--backbone", folder).refusal
    assert not Path("ran").exists() and not Path("model").exists()


def test_a_backbone_needs_pictures_and_takes_no_augmentation(fit, blobs, photos):
    blobs("table.csv")
    assert "needs pictures" in fit("table.csv", "--backbone", "tiny").refusal
    assert "no effect" in fit("photos", "--backbone", "tiny", "--augment", "flip").refusal
    with pytest.raises(UserError, match="Bring them to that range"):
        SAEFKNNClassifier(backbone="tiny").fit(np.random.default_rng(0).normal(size=(8, 9, 9)), [0, 1] * 4)


def test_the_training_pixels_settle_what_is_white(photos):
    pictures = np.array([stripes(number) for number in range(12)])
    of_bytes, of_shares, of_words = (
        SAEFKNNClassifier(backbone="tiny", n_epochs=1).fit(array, [0, 1] * 6)
        for array in (pictures, pictures / 255, pictures * np.uint16(257))
    )
    overshot = pictures / 255
    overshot[0, 0, 0, 0] = 1.01
    np.testing.assert_allclose(of_shares.transform(overshot)[1:], of_bytes.transform(pictures)[1:], atol=1e-3)
    assert np.array_equal(of_words.model_.codes, of_bytes.model_.codes)
    for fitted, array in ((of_shares, pictures), (of_bytes, pictures / 255)):
        with pytest.raises(UserError, match="Bring them to that range"):
            fitted.predict(array)


def test_fit_mentions_the_flag_for_a_few_photographs(cli, photos):
    assert cli("fit", "photos", "--out", "model", "--epochs", 1, "--test", 0).err.count("--backbone") == 1


def test_the_process_ends_in_silence(fit, photos):
    fit("photos", "--backbone", "tiny")
    command = [Path(sys.executable).with_name("sae-fknn"), "encode", "model", "new", "-q"]
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""
