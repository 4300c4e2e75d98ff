import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

from sae_fknn import SAEFKNNClassifier
from sae_fknn.model import load_model


@pytest.mark.parametrize("enlargement", [1, 2], ids=["table", "convolutions"])
def test_a_new_class_is_recognised_as_well_as_by_raw_knn(enlargement):
    rows, labels = (part[np.random.default_rng(0).permutation(1797)] for part in load_digits(return_X_y=True))
    X = rows if enlargement == 1 else rows.reshape(-1, 8, 8).repeat(2, 1).repeat(2, 2)
    old, new = np.flatnonzero(labels[:1000] != 3), np.flatnonzero(labels[:1000] == 3)[:30]
    fitted = SAEFKNNClassifier(n_epochs=6).fit(X[old], labels[old])
    before, truth = fitted.predict(X[1000:]), labels[1000:]
    answers = fitted.add(X[new], labels[new]).predict(X[1000:])
    raw = KNeighborsClassifier(3).fit(rows[[*old, *new]], labels[[*old, *new]]).predict(rows[1000:])
    assert fitted.classes_.tolist() == list(range(10))
    assert np.mean(answers[truth == 3] == 3) >= np.mean(raw[truth == 3] == 3) - 0.04
    assert np.mean((answers == truth)[truth != 3]) >= np.mean((before == truth)[truth != 3]) - 0.01
    assert fitted.unfamiliar(X[1000:][truth == 3]).mean() < 0.15


def test_the_model_itself_takes_a_class_that_sorts_between_the_others(cli, fit, blobs):
    blobs("old.csv", ("a", "c"))
    truth = blobs("all.csv", ("a", "c", "b"), seed=1)
    fit("old.csv")
    assert [row["unfamiliar"] for row in cli("predict", "model", "all.csv").rows][2::3] == ["true"] * 20
    blobs("more.csv", ("a", "c", "b"), rows=45, seed=2)
    assert (
        cli("add", "model", "more.csv", "--out", "model").out
        == "Added: a (15), b (15, a new class), c (15)\n"
    )
    result = cli("predict", "model", "all.csv", "--neighbors")
    assert result.labels == truth
    for row in result.rows[2::3]:
        assert row["neighbor_1"].startswith("more.csv row ") and row["neighbor_1_label"] == "b"
    k = load_model("model").k
    for row in result.rows:
        own = (n for n in range(1, k + 1) if row[f"neighbor_{n}_label"] == row["label"])
        share = sum(float(row[f"neighbor_{n}_weight"]) for n in own)
        assert share == pytest.approx(float(row[f"membership_{row['label']}"]), abs=1e-4)

    stored = Path("model").read_bytes()
    again = cli("add", "model", "more.csv", "--out", "model")
    assert again.out == "Added: nothing\n" and "45 rows that the model has already" in again.err
    assert Path("model").read_bytes() == stored


def test_a_failure_leaves_the_model_whole(cli, fit, blobs, monkeypatch):
    blobs("old.csv")
    blobs("more.csv", seed=1)
    fit("old.csv")
    stored = Path("model").read_bytes()
    pd.read_csv("more.csv").drop(columns="class").to_csv("bare.csv", index=False)
    assert "no labels" in cli("add", "model", "bare.csv", "--out", "model").refusal
    assert "is the data" in cli("add", "model", "more.csv", "--out", "more.csv").refusal

    def half_written(arrays, path, header):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("sae_fknn.storage.save_file", half_written)
    assert "No space" in cli("add", "model", "more.csv", "--out", "model").refusal
    assert Path("model").read_bytes() == stored


def test_only_the_training_split_is_added(cli, fit, blobs):
    blobs("old.csv")
    fit("old.csv")
    Path("more").mkdir()
    blobs("more/train.csv", rows=9, seed=1)
    blobs("more/test.csv", rows=30, seed=2)
    assert cli("add", "model", "more", "--out", "model").out == "Added: a (3), b (3), c (3)\n"


def test_given_labels_replace_inferred_ones(cli, blobs):
    truth = blobs("whole.csv", rows=90)
    table = pd.read_csv("whole.csv")
    table.assign(**{"class": table["class"].where(table.index < 9)}).to_csv("few.csv", index=False)
    figures = json.loads(cli("fit", "few.csv", "--out", "model", "--json", "--epochs", 5).out)
    assert (figures["unlabelled"], figures["n_test"], figures["classes"]) == (81, 9, dict.fromkeys("abc", 3))
    rows = cli("predict", "model", "few.csv", "--neighbors").rows
    assert [row["label"] for row in rows] == truth
    assert [row["neighbor_1_inferred"] for row in rows] == ["false"] * 9 + ["true"] * 81

    table[9:30].to_csv("labelled.csv", index=False)
    cli("add", "model", "labelled.csv", "--out", "model")
    model = load_model("model")
    assert (len(model.codes), len(model.inferred), model.class_sizes) == (90, 60, dict.fromkeys("abc", 10))
    assert cli("predict", "model", "few.csv").labels == truth


def test_a_model_of_format_1_takes_examples_and_leaves_unfamiliar_empty(cli, fixtures):
    old, leaves = fixtures / "model-1.safetensors", fixtures / "leaves.csv"
    assert cli("add", old, leaves, "--out", "model").status == 0
    assert len(load_model("model").codes) == len(load_model(old).codes) + 12
    assert {row["unfamiliar"] for row in cli("predict", "model", leaves).rows} == {""}


def test_one_row_is_added_once_and_a_measurement_is_no_class(cli, fit, blobs):
    blobs("old.csv")
    fit("old.csv")
    before = SAEFKNNClassifier.load("model").kneighbors("old.csv", 1, False)
    blobs("one.csv", rows=1, seed=1, change=lambda values: values + 30)
    assert [cli("add", "model", "one.csv", "--out", "model").out for _ in "12"] == [
        "Added: a (1)\n",
        "Added: nothing\n",
    ]
    assert np.array_equal(SAEFKNNClassifier.load("model").kneighbors("old.csv", 1, False), before)
    pd.read_csv("old.csv").assign(**{"class": np.arange(60) / 7}).to_csv("measured.csv", index=False)
    assert "measurement" in cli("add", "model", "measured.csv", "--out", "model").refusal


def test_a_given_label_replaces_every_inferred_copy_and_classes_keep_their_type():
    rows = np.random.default_rng(0).normal(size=(60, 4)) + 9 * np.eye(4)[np.arange(60) % 2]
    rows[50:] = rows[50]
    fitted = (
        SAEFKNNClassifier(n_epochs=2).fit(rows, [0, 1] * 10 + [None] * 40).add(rows[50:52], [2.0, np.nan])
    )
    assert len(fitted.model_.inferred) == 30 and repr(fitted.predict(rows[50:51]).tolist()) == "[2]"
    flags = np.arange(60) % 2 == 0
    fitted = SAEFKNNClassifier(n_epochs=2).fit(rows[:50], flags[:50]).add(rows[:3] - 20, [2] * 3)
    assert repr(fitted.classes_.tolist()) == "[False, True, 2]" and fitted.score(rows[:50], flags[:50]) == 1


def test_the_mark_of_a_missing_label_stays_with_the_model(cli, blobs):
    blobs("marked.csv", (0, 1, -1), change=lambda values: values * [1, 1, 0.1, 1])
    assert (
        "40 fit, 20 unlabelled"
        in cli("fit", "marked.csv", "--unlabeled=-1", "--out", "model", "--epochs", 2).out
    )
    table, loaded = pd.read_csv("marked.csv"), SAEFKNNClassifier.load("model")
    assert loaded.score(table, table["class"]) == 1
    assert loaded.add(table.drop(columns="class") + 0.1, table["class"]).classes_.tolist() == [0, 1]
