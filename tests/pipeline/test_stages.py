"""The stages on users' data and models, run in this process."""

import csv
import json
import re
from contextlib import chdir
from functools import partial

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML
from sklearn.datasets import load_wine

from sae_fknn import SAEFKNNClassifier
from sae_fknn.cli.main import main
from sae_fknn.data.dataset import load_dataset
from sae_fknn.errors import UserError
from sae_fknn.model.file import load_model
from stages import baseline, check, show
from tests.pipeline.projects import ROOT, only_digits_briefly

ROWS = [
    "sae_fknn", "sae_knn", "sae_linear", "pretrained_fknn", "pca_fknn", "raw_fknn", "raw_knn",
    "perceptron", "logistic", "mlp", "pca_quadratic", "svm", "tangent_knn",
]  # fmt: skip


def test_a_users_table_with_words_gaps_and_an_unseen_class(fresh, capsys):
    wine = load_wine(as_frame=True).frame
    wine.insert(0, "cellar", np.resize(["north", "south", None, "east"], len(wine)))
    wine.loc[::7, "alcohol"] = None
    wine["target"] = wine["target"].map({0: "=red", 1: "rosé", 2: "a|b"})
    test = wine[::4].copy()
    test.loc[test.index[:3], "target"] = "new"
    (fresh.path / "data/mine").mkdir()
    wine.drop(test.index).to_csv(fresh.path / "data/mine/train.csv", index=False)
    test.to_csv(fresh.path / "data/mine/test.csv", index=False)

    def add_mine(params):
        guide = (ROOT / "docs/pipeline.md").read_text(encoding="utf-8")
        for section, entries in YAML().load(re.search(r"```yaml\n(.*?)```", guide, re.DOTALL)[1]).items():
            params[section].update(entries)
        params["autoencoders"]["voted"] = {
            "dataset": "mine",
            "top": "mine_2",
            "neighborhood": 1,
            "reconstruction": 0,
        }
        params["knn"]["voted"] = {"soft_labels": 3, "class_weight": "balanced", "distance_floor": 0.1}
        params["baselines"]["mine"] = {"perceptron": False, "mlp": {"epochs": 30}}

    fresh.edit_params(add_mine)
    fresh.build_here("mine")
    assert "tangent_knn is left out: it needs grey pictures" in capsys.readouterr().out
    metrics = fresh.metrics("mine") | fresh.metrics("beyond/mine")
    kept = [row for row in ROWS if row not in ("perceptron", "tangent_knn")]
    assert list(metrics) == [*kept, "voted_fknn", "voted_linear"]
    assert set(metrics["sae_fknn"]) == {
        "error_pct",
        "val_error_pct",
        "n_test",
        "dims",
        "reconstruction_error",
    }
    for row in ("sae_fknn", "raw_fknn", "logistic", "voted_fknn", "voted_linear"):
        assert 100 * 3 / len(test) - 0.01 <= metrics[row]["error_pct"] < 25

    lines = {line["row"]: line for line in csv.DictReader(fresh.text("metrics/mine.csv").splitlines())}
    model = load_model(fresh.path / "models/mine.safetensors")
    assert (int(lines["sae_fknn"]["k"]), float(lines["sae_fknn"]["p"])) == (model.k, model.p)
    assert float(lines["raw_knn"]["reduction_pct"]) == 0
    answers = SAEFKNNClassifier.load(fresh.path / "models/mine.safetensors").predict(
        fresh.path / "data/mine/test.csv"
    )
    assert np.count_nonzero(answers != test["target"]) == int(lines["sae_fknn"]["errors"])
    confusion = pd.read_csv(fresh.path / "plots/confusion/mine.csv")
    assert confusion.groupby("actual")["count"].sum()["(unseen class)"] == 3
    page = fresh.text("reports/mine/README.md")
    assert "3 classes" in page and "`voted_fknn`" in page and "`perceptron` is left out" in page

    fresh.edit_params(lambda params: params["baselines"]["mine"].update(tangent_knn={"k": 2}))
    with chdir(fresh.path):
        show.main("mine")
        printed = capsys.readouterr().out.splitlines()
        assert [line.split()[0] for line in printed[3:-1]] == list(metrics) and max(map(len, printed)) <= 80
        with pytest.raises(UserError, match="table3 is not built"):
            show.main("table3")
        check.main()
        with pytest.raises(UserError, match=r"baselines\.mine\.tangent_knn: it needs grey pictures"):
            baseline.main("mine", "tangent_knn")


def test_a_frozen_layer_without_a_curve_reaches_the_report(fresh):
    def add_patches(params):
        only_digits_briefly(params)
        patch = {"size": 3, "pool": 2, "samples": 500}
        params["rbms"]["small"] = {"input": "digits", "hidden": 8, "epochs": 0, "patch": patch}
        params["rbms"]["above"] = {"input": "small", "hidden": 5, "hidden_units": "gaussian", "epochs": 2}
        params["autoencoders"]["pooled"] = {"dataset": "digits", "top": "above", "epochs": 2}
        params["knn"]["pooled"] = None

    fresh.edit_params(add_patches)
    fresh.build_here("digits")
    assert list(fresh.metrics()) == ROWS
    page = fresh.text("reports/digits/README.md")
    assert "64-patch-5" in page and "(patch features)" in page and "patch_filters_small.png" in page


def test_hidden_labels_reach_no_stage(fresh):
    def hide(params):
        only_digits_briefly(params)
        params["datasets"]["digits"]["labels_per_class"] = 5

    fresh.edit_params(hide)
    fresh.build_here("digits")
    dataset, _ = load_dataset(fresh.path / "artifacts/stacks/digits.safetensors")
    given = dataset.without_inferred()
    assert np.bincount(given.labels[given.split.train]).tolist() == [5] * 10 and given.split.n_val == 10
    truth = pd.read_csv(ROOT / "data/digits/digits.csv")["digit"].to_numpy()[dataset.origins.places]
    assert 0.85 < np.mean((dataset.labels == truth)[: len(dataset.inferred)]) < 1
    assert fresh.metrics()["raw_knn"]["error_pct"] > 10
    assert "Only 50 training rows have a given label" in fresh.text("reports/digits/README.md")
    assert sum(load_model(fresh.path / "models/digits.safetensors").class_sizes.values()) == 50


def test_the_report_plots_error_against_labels(fresh):
    def draw_thrice(params):
        only_digits_briefly(params)
        params["datasets"]["digits"]["label_counts"] = [2, 10, 10]

    fresh.edit_params(draw_thrice)
    fresh.build_here("digits")
    curve = pd.read_csv(fresh.path / "plots/labels/digits.csv")
    assert curve["labels_per_class"].tolist() == [2, 10, 10] and not curve.duplicated().any()
    assert (curve.filter(like="error_pct").max(axis=1) == curve["raw_knn_error_pct"]).all()
    assert f"| 10 | 2 | {curve['error_pct'][1:].mean():.2f} |" in fresh.text("reports/digits/README.md")


def test_a_backbone_is_a_layer_of_the_pipeline(fresh, make_backbone):
    def add_backbone(params):
        only_digits_briefly(params)
        params["rbms"]["seen"] = {"input": "digits", "kind": "backbone", "name": "tiny"}
        params["rbms"]["above"] = {"input": "seen", "hidden": 8, "hidden_units": "gaussian", "epochs": 1}
        params["autoencoders"]["borrowed"] = {"dataset": "digits", "top": "above", "epochs": 2}
        params["knn"]["borrowed"] = None

    make_backbone(fresh.path / "tiny")
    fresh.edit_params(add_backbone)
    fresh.build_here("digits")
    assert "32-backbone-8" in fresh.text("reports/digits/README.md")
    fitted = SAEFKNNClassifier.load(fresh.path / "models/borrowed.safetensors")
    codes = fitted.transform(ROOT / "data/digits/digits.csv")[fitted.model_.origins.places]
    np.testing.assert_allclose(codes, fitted.model_.codes, atol=0.02 * np.abs(codes).max())
    before = fresh.fingerprints()
    make_backbone(fresh.path / "tiny", seed=1)
    assert {name for name, now in fresh.fingerprints().items() if now != before[name]} == {"pretrain@seen"}


def test_a_conv_stack_reaches_the_report_with_what_shaped_it(fresh):
    def add_convs(params):
        only_digits_briefly(params)
        params["rbms"] |= {
            "low": {
                "input": "digits",
                "kind": "conv",
                "hidden": 8,
                "pretraining": "whitening",
                "fixed": True,
            },
            "high": {"input": "low", "kind": "conv", "hidden": 16, "pool": 2},
            "code": {"input": "high", "hidden": 5, "hidden_units": "gaussian", "epochs": 0},
        }
        params["autoencoders"]["deep"] = {
            "dataset": "digits", "top": "code", "epochs": 2, "reconstruction": 0, "neighborhood": 1,
            "batch_norm": True, "augment": {"flip": True}, "add_mirror_image": True,
        }  # fmt: skip
        params["rbms"]["scores"] = params["rbms"]["code"] | {"hidden": 10}
        params["autoencoders"]["plain"] = {
            "dataset": "digits",
            "top": "scores",
            "reconstruction": 0,
            "softmax": 1,
        }
        params["knn"] |= {"deep": None, "plain": None}

    fresh.edit_params(add_convs)
    fresh.build_here("digits")
    page = fresh.text("reports/digits/README.md")
    assert "64-conv8-conv16-5" in page and "augmentation, mirrored views at test time" in page
    assert "filters_plain_fknn.png" in page and "| `plain_fknn` | `plain_softmax` |" in page
    beyond = fresh.metrics("beyond/digits")
    assert list(beyond) == ["deep_fknn", "deep_linear", "plain_fknn", "plain_softmax"]
    assert beyond["plain_softmax"]["error_pct"] < 10


def test_each_point_of_the_curve_is_what_the_table_gives_at_that_width(fresh):
    def with_width(width, params):
        only_digits_briefly(params)
        params["rbms"]["digits_3"]["hidden"] = width
        params["knn"]["digits"], params["baselines"]["digits"]["pca_fknn"] = {}, {}

    fresh.edit_params(partial(with_width, 30))
    fresh.build_here("digits")
    curve = pd.read_csv(fresh.path / "plots/widths/digits.csv", index_col="width")
    assert list(curve.index) == [3, 10, 30]
    fresh.edit_params(partial(with_width, 10))
    fresh.build_here("digits")
    for method in ("sae", "pca"):
        assert curve.loc[10, f"{method}_error_pct"] == fresh.metrics()[f"{method}_fknn"]["error_pct"]


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, []),
        ({"neighborhood": 0}, ["--neighborhood=0"]),
        ({"patches": True, "image_shape": (8, 8)}, ["--patches", "--image-shape=8x8"]),
        ({"image_shape": (16, 16)}, ["--image-shape=16x16"]),
    ],
)
def test_one_spec_gives_the_same_codes_through_all_three_doors(fresh, options, flags):
    digits, data = pd.read_csv(ROOT / "data/digits/digits.csv"), fresh.path / "data/mine"
    if options.get("image_shape") == (16, 16):
        pixels = np.kron(digits.drop(columns="digit").to_numpy().reshape(-1, 8, 8), np.ones((2, 2), int))
        digits = pd.DataFrame(pixels.reshape(-1, 256)).add_prefix("pixel").assign(digit=digits["digit"])
    data.mkdir()
    digits[:300].to_csv(data / "train.csv", index=False)
    digits[300:350].to_csv(data / "test.csv", index=False)
    estimator = SAEFKNNClassifier(n_epochs=3, validation=60, random_state=4, **options)
    estimator.fit(data / "train.csv", "digit")

    flags = [*flags, "--label=digit", "--epochs=3", "--validation=60", "--seed=4"]
    main(["fit", str(data), *flags, f"--out={fresh.path}/fit.safetensors"])

    def spell_out(params):
        spec = json.loads(json.dumps(estimator.spec_))
        names = ["mine", *(f"mine_{number}" for number in range(len(spec["layers"])))]
        reading = {"label": "digit", "image_shape": list(options.get("image_shape", ())) or None}
        params["seed"] = 4
        params["datasets"]["mine"] = {"table": "mine", "validation": 60, "split_seed": 4, **reading}
        for below, name, layer in zip(names, names[1:], spec["layers"], strict=False):
            params["rbms"][name] = {"input": below, **layer}
        params["autoencoders"]["mine"] = {"dataset": "mine", "top": names[-1], **spec["finetune"]}
        params["knn"]["mine"] = spec["vote"]

    fresh.edit_params(spell_out)
    fresh.build_here("mine", whole=False)
    for name in ("fit.safetensors", "models/mine.safetensors"):
        model = load_model(fresh.path / name)
        np.testing.assert_array_equal(model.codes, estimator.model_.codes)
        assert (model.k, model.p) == (estimator.n_neighbors_, estimator.p_)
        assert all(
            model.spec[part] == estimator.spec_[part] for part in ("layers", "finetune", "vote", "seed")
        )
