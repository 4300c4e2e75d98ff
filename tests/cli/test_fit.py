import json
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn import datasets
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sae_fknn.data.prepare import prepare_dataset
from sae_fknn.model.file import load_model
from sae_fknn.spec.data import DataSettings


def held_out_error(result):
    assert result.status == 0, result.err
    return float(re.search(r"on the codes +([\d.]+)%", result.out)[1])


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits"])
def test_defaults_come_within_three_points_of_standardised_knn(cli, name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    np.savez("data.npz", X=X, y=y)
    gaps = []
    for seed in range(5):
        data = prepare_dataset(Path("data.npz"), DataSettings(), seed)
        train, test = data.split.train, data.split.test
        knn = make_pipeline(StandardScaler(), KNeighborsClassifier())
        accuracy = knn.fit(data.values[train], data.labels[train]).score(data.values[test], data.labels[test])
        error = held_out_error(cli("fit", "data.npz", "--out", "model", "--seed", seed))
        gaps.append(error - 100 * (1 - accuracy))
    assert np.mean(gaps) < 3


def test_results_go_to_stdout_and_progress_to_stderr(cli, blobs):
    blobs("data.csv")
    result = cli("fit", "data.csv", "--out", "new/model", "--epochs", 2, "--layers", "8,3")
    assert "4-8-3" in result.out and "crisp kNN on the raw input" in result.out
    assert "fine-tuning" in result.err and "fine-tuning" not in result.out
    assert load_model(Path("new/model")).codes.shape == (48, 3)


def test_the_test_split_shapes_nothing_and_is_all_that_evaluate_scores(cli, fit, blobs):
    Path("data").mkdir()
    blobs("data/train.csv")
    blobs("data/test.csv", rows=9, seed=1)
    fit("data")
    first = Path("model").read_bytes()
    blobs("data/test.csv", ("a", "c", "b"), rows=12, seed=2, change=lambda values: values + 1)
    error = held_out_error(fit("data"))
    assert Path("model").read_bytes() == first
    result = cli("evaluate", "model", "data", "--json")
    assert json.loads(result.out) == {"error_pct": error, "errors": 8, "n_test": 12} and result.err == ""


def test_a_class_seen_only_in_the_test_split_gets_no_votes(cli, fit, blobs):
    Path("data").mkdir()
    blobs("data/train.csv", ("a", "b"))
    blobs("data/test.csv", rows=9, seed=1)
    assert held_out_error(fit("data", "--soft-labels", 3)) == 33.33
    assert {row["membership_c"] for row in cli("predict", "model", "data").rows} == {"0"}


def test_the_seed_alone_decides_the_model(fit, blobs):
    blobs("data.csv")
    models = []
    for seed in (0, 0, 1):
        torch.rand(3), np.random.rand(3)
        fit("data.csv", "--seed", seed)
        models.append(Path("model").read_bytes())
    assert models[0] == models[1] != models[2]


@pytest.mark.parametrize("objective", [(), ("--neighborhood", 0), ("--reconstruction", 1)])
def test_columns_in_any_unit_and_a_constant_one(cli, fit, blobs, objective):
    blobs("data.csv", change=lambda values: values * [1e6, 1e-3, 1, 0] + [1e9, 0, 0, 7])
    assert held_out_error(fit("data.csv", *objective)) == 0
    blobs("new.csv", change=lambda values: values * 1e30)
    codes = [list(row.values()) for row in cli("encode", "model", "new.csv").rows]
    assert np.isfinite(np.array(codes, float)).all()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--k 500", "k is 500.* only 41"),
        ("--p 1", "--p: .*greater than 1"),
        ("--layers 8,0", "--layers.*greater than 0"),
        ("--skip-rows x", "--skip-rows"),
        ("--label colour", "no column 'colour'.*--label"),
        ("--lable class", "unrecognized"),
        ("--neighborhood 0 --reconstruction 0", "cannot both be 0"),
        ("--set rbm.hidden=5", "--set rbm: .*--layers"),
        ("--set dropout=0.1", "--set takes"),
        ("--set finetune.dropuot=0.1", "did you mean dropout"),
        ("--set rbm.visible_units=binary", "run from -"),
        ("--set rbm.learning_rate=50", r"layer 1 diverged in epoch \d.*learning_rate"),
        ("--augment flop", "did you mean flip"),
        ("--augment flip", "--image-shape"),
        ("--patches", "--image-shape"),
        ("--out data.csv", "is the data"),
        ("--out .", "not a regular file"),
        ("--out data.csv/more/model", "is the data"),
        ("--out model/model", "not a writable folder"),
    ],
)
def test_a_refusal_is_one_line_and_leaves_the_old_model(fit, blobs, flags, words):
    blobs("data.csv")
    Path("model").write_text("old")
    assert re.search(words, fit("data.csv", *flags.split()).refusal)
    assert Path("model").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["data.csv", "model"]


def test_rows_that_are_all_alike_are_refused(fit, blobs):
    blobs("data.csv", change=np.zeros_like)
    assert "collapsed" in fit("data.csv").refusal
    assert not Path("model").exists()


def test_an_interrupt_is_quiet(fit, blobs, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    blobs("data.csv")
    monkeypatch.setattr("sae_fknn.model.training.finetune", interrupt)
    assert fit("data.csv") == (130, "", "")
    assert not Path("model").exists()


def test_a_large_test_split_is_sampled(cli, blobs, monkeypatch):
    blobs("data.csv")
    monkeypatch.setattr("sae_fknn.model.fitting._MOST_TEST_ROWS", 5)
    result = cli("fit", "data.csv", "--out", "model", "--epochs", 5)
    assert "0 of 5 rows" in result.out and "5 of the 12 test rows" in result.err
