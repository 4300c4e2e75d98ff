import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
import torch
from sklearn import datasets
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sae_fknn.model.file import load_model


def held_out_error(result):
    assert result.status == 0, result.err
    return float(re.search(r"on the codes +([\d.]+)%", result.out)[1])


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer"])
def test_defaults_come_within_three_points_of_standardised_knn(cli, name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    np.savez("data.npz", X=X, y=y)
    knn = make_pipeline(StandardScaler(), KNeighborsClassifier())
    reference = (
        100 - 100 * cross_val_score(knn, X, y, cv=StratifiedKFold(shuffle=True, random_state=0)).mean()
    )
    result = json.loads(cli("fit", "data.npz", "--out", "model", "--json").out)
    assert (result["method"], result["n_test"], len(load_model("model").codes)) == (
        "cross-validated",
        len(y),
        len(y),
    )
    assert result["error_pct"] < reference + 3
    assert result["raw_knn_error_pct"] == pytest.approx(reference, abs=3)


def test_fit_says_what_it_learnt_on_stdout_and_shows_progress_on_stderr(cli, blobs):
    blobs("data.csv", ("ash", "elm", "elm"))
    result = cli("fit", "data.csv", "--out", "new/model", "--epochs", 2, "--layers", "8,3", "--test", 0.2)
    assert all(words in result.out for words in ("column 'class'", "ash (20), elm (40)", "-8-3", "raw input"))
    assert "fine-tuning" in result.err and "fine-tuning" not in result.out
    assert load_model("new/model").codes.shape == (48, 3)


def test_test_0_trains_on_every_row_and_claims_no_error(fit, blobs):
    blobs("data.csv")
    assert json.loads(fit("data.csv", "--test", 0, "--json").out)["error_pct"] is None
    assert len(load_model("model").codes) == 60


@pytest.mark.parametrize("flags", [(), ("--test", 0.3), ("--neighborhood", 0)])
def test_neither_copies_nor_choices_flatter_the_error_on_random_labels(cli, flags):
    generator = np.random.default_rng(0)
    X, y = generator.normal(size=(150, 8)), generator.integers(2, size=150)
    np.savez("data.npz", X=np.tile(X, (3, 1)), y=np.tile(y, 3))
    result = json.loads(cli("fit", "data.npz", "--out", "model", "--json", "--epochs", 20, *flags).out)
    low, high = result["interval_pct"]
    assert result["error_pct"] > 35 and result["raw_knn_error_pct"] > 35 and high - low > 14


def test_copies_with_other_time_stamps_are_copies(cli, fit):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(np.tile(generator.normal(size=(100, 4)), (4, 1)), columns=list("abcd"))
    frame["entered"] = pd.date_range("2024-01-01", periods=400, freq="min")
    frame.assign(label=np.tile(generator.integers(2, size=100), 4)).to_csv("data.csv", index=False)
    fitted = json.loads(fit("data.csv", "--json").out)
    assert fitted["error_pct"] > 25 and fitted["raw_knn_error_pct"] > 25
    assert json.loads(cli("evaluate", "model", "data.csv", "--json").out).items() <= fitted.items()


def test_three_rows_are_enough(cli):
    Path("data.csv").write_text("a,label\n1.5,x\n1.7,x\n5.5,y\n")
    assert json.loads(cli("fit", "data.csv", "--out", "model", "--json").out)["errors"] == 1
    assert cli("predict", "model", "data.csv").labels == ["x", "x", "y"]


@pytest.mark.parametrize("width", [6, 200])
def test_the_column_that_decides_is_named_first(fit, width):
    X = np.random.default_rng(0).normal(size=(300, width))
    X[:, 4] += 20 * (np.arange(300) % 2)
    X[:, np.arange(width) != 4] = X[:, :1]
    np.savez("data.npz", X=X, y=np.arange(300) % 2)
    assert json.loads(fit("data.npz", "--json", "--epochs", 30).out)["columns"][0]["column"] == "feature 5"


@pytest.mark.parametrize("flags", [(), ("--pretrain-epochs", 1, "--soft-labels", 3), ("--neighborhood", 0)])
def test_the_test_split_shapes_nothing_and_is_all_that_evaluate_scores(cli, fit, blobs, flags):
    Path("data").mkdir()
    blobs("data/train.csv")
    blobs("data/test.csv", rows=9, seed=1)
    assert held_out_error(fit("data", *flags)) == 0
    first = Path("model").read_bytes()
    # Other values, and more classes that training lacks than a batch has rows.
    rows = [
        f"{12 * (n % 2)},{12 - 12 * (n % 2)},0,{n / 99},{'ba'[n % 2] if n < 20 else f'c{n}'}\n"
        for n in range(80)
    ]
    Path("data/test.csv").write_text("v1,v2,v3,v4,class\n" + "".join(rows))
    fitted = json.loads(fit("data", "--json", *flags).out)
    assert Path("model").read_bytes() == first
    evaluated = json.loads(cli("evaluate", "model", "data", "--json").out)
    assert (evaluated["errors"], evaluated["n_test"]) == (60, 80) and evaluated.items() <= fitted.items()


def test_balanced_weights_find_a_rare_class(fit):
    y = np.arange(3000) % 50 == 0
    np.savez("data.npz", X=np.random.default_rng(0).normal(size=(3000, 2)) + y[:, None], y=y)
    plain, balanced = (
        json.loads(fit("data.npz", "--json", "--test", 0.5, *flags).out)
        for flags in ((), ("--class-weight", "balanced"))
    )
    assert plain["per_class"][1]["recall_pct"] < 20 < 45 < balanced["per_class"][1]["recall_pct"]


def test_repeated_flags_add_up(cli, fit, blobs):
    blobs("data.csv")
    fit("data.csv", "--ignore", "v1", "--ignore", "v2,v4")
    assert load_model("model").schema.columns == ["v3"]


@pytest.mark.parametrize("content", [b"a year of work", safetensors.numpy.save({"weight": np.ones(2)})])
def test_out_replaces_no_file_but_a_model(fit, blobs, content):
    blobs("data.csv")
    Path("model").write_bytes(content)
    assert "not an sae-fknn model" in fit("data.csv").refusal
    assert Path("model").read_bytes() == content


def test_running_out_of_memory_is_one_line(fit, blobs, monkeypatch):
    blobs("data.csv")
    monkeypatch.setattr("sae_fknn.network.trainer.run_epochs", lambda *_: torch.empty(1 << 60))
    assert "Out of memory" in fit("data.csv").refusal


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
        ("--k 500", "k is 500.* only 4[18]"),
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
        ("--set finetune.epochs=9", "--epochs is 5, but finetune.epochs is 9"),
        ("--no-patches --set patch.size=3", "no effect unless --patches"),
        ("--neighborhood 0 --set finetune.temperature=2", "temperature has no effect"),
        ("--pretrain-epochs 0 --set rbm.momentum=0.1", "rbm.momentum has no effect"),
        ("--image-shape 2x2 --augment color=0.1", "color has no effect|scaled alike"),
        ("--augment flop", "did you mean flip"),
        ("--augment flip", "--image-shape"),
        ("--patches", "--image-shape"),
        ("--out data.csv", "is the data"),
        ("--out .", "not a regular file"),
        ("--out data.csv/more/model", "is the data"),
        ("--out model/model", "not a writable folder"),
    ],
)
def test_a_refusal_is_one_line_and_leaves_the_old_model(fit, blobs, fixtures, flags, words):
    blobs("data.csv")
    old = (fixtures / "model-1.safetensors").read_bytes()
    Path("model").write_bytes(old)
    assert re.search(words, fit("data.csv", *flags.split()).refusal)
    assert Path("model").read_bytes() == old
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
    monkeypatch.setattr("sae_fknn.model.assessment._MOST_TEST_ROWS", 5)
    result = cli("fit", "data.csv", "--out", "model", "--epochs", 5, "--test", 0.2)
    assert "0 of 5 rows" in result.out and "5 of the 12 test rows" in result.err
