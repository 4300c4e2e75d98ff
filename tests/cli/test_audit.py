import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import load_wine

from sae_fknn import SAEFKNNClassifier


def test_changed_labels_come_first_by_their_row_through_both_doors(cli):
    wine = load_wine(as_frame=True).frame
    wine["target"] = truth = wine["target"].map({0: "=red", 1: "rosé", 2: "white"})
    wine.loc[[5, 100, 170], "target"] = ["white", "=red", "rosé"]
    wine.loc[2, "target"] = None
    wine.insert(0, "sample_id", [f"W{number:04}" for number in wine.index])
    wine.to_csv("wine.csv", index=False)

    rows = cli("audit", "wine.csv", "--label", "target").rows
    assert list(rows[0]) == ["row", "label", "suggested", "doubt", "sample_id"] and len(rows) == 177
    # A few of these wines lie between two classes by nature.
    assert {(row["row"], row["label"], row["suggested"], row["sample_id"]) for row in rows[:6]} >= {
        ("6", "white", "'=red", "W0005"),
        ("101", "'=red", "rosé", "W0100"),
        ("171", "rosé", "white", "W0170"),
    }
    estimator = SAEFKNNClassifier()
    found = estimator.audit("wine.csv", "target")
    assert [int(row["row"]) for row in rows] == list(found.index + 1) and not hasattr(estimator, "model_")
    assert found["doubt"].is_monotonic_decreasing and found["doubt"].between(0, 1).all()
    assert (found["suggested"] == truth[found.index]).mean() > 0.95


def test_no_row_is_judged_by_a_network_that_saw_it_or_its_copy():
    random = np.random.default_rng(0)
    rows, labels = random.normal(size=(100, 30)), random.integers(0, 2, 100)
    found = SAEFKNNClassifier().audit(np.tile(rows, (2, 1)), np.tile(labels, 2))
    assert 0.3 < (found["label"] == found["suggested"]).mean() < 0.7


@pytest.fixture
def photos(cli):
    """Dark and bright pictures, of which bright/0.png is in the wrong folder."""
    random = np.random.default_rng(0)
    for number in range(40):
        name, level = ("dark", 0) if number % 2 else ("bright", 150 * (number > 0))
        Path("photos", name).mkdir(parents=True, exist_ok=True)
        pixels = random.integers(level, level + 100, (16, 24, 3), np.uint8)
        Image.fromarray(pixels).save(f"photos/{name}/{number}.png")


def test_a_misfiled_picture_heads_the_list_and_the_sheet_replaces_only_a_sheet(cli, photos):
    for _ in range(2):
        first = cli("audit", "photos", "--epochs", 3, "--sheet", "sheet.png").rows[0]
        assert (first["picture"], first["label"], first["suggested"]) == ("bright/0.png", "bright", "dark")
    assert np.asarray(Image.open("sheet.png"))[30:80, 265:350].mean() < 80
    Image.new("L", (2, 2)).save("mine.png")
    assert "not a sheet" in cli("audit", "photos", "--sheet", "mine.png").refusal
    assert "lies inside it" in cli("audit", "photos", "--sheet", "photos/dark/sheet.png").refusal
    assert "can be written" in cli("audit", "photos", "--sheet", "nowhere/sheet.png").refusal


def test_what_cannot_be_audited_is_refused(cli, blobs):
    blobs("few.csv", rows=6)
    assert "needs 10 different" in cli("audit", "few.csv", "-q").refusal
    assert "needs pictures" in cli("audit", "few.csv", "--sheet", "sheet.png", "-q").refusal


def test_each_printed_threshold_gives_its_error_on_the_answers_of_predict(cli, fit, blobs):
    def blurred(values):
        return values + 6 * np.random.default_rng(len(values)).normal(size=values.shape)

    blobs("train.csv", rows=200, change=blurred)
    truth = np.array(blobs("new.csv", rows=300, seed=1, change=blurred))
    fit("train.csv")
    answers = pd.DataFrame(cli("predict", "model", "new.csv").rows)
    sureness = answers.filter(like="membership").astype(float).max(axis=1)
    lines = json.loads(cli("evaluate", "model", "new.csv", "--json").out)["surest"]
    assert [line["share_pct"] for line in lines] == [50, 80, 95]
    for line in lines:
        kept = sureness >= line["membership"]
        assert line["share_pct"] <= line["kept_pct"] == pytest.approx(100 * kept.mean(), abs=0.01)
        assert line["error_pct"] == pytest.approx(100 * (answers["label"] != truth)[kept].mean(), abs=0.01)
    assert lines[0]["error_pct"] < lines[2]["error_pct"]
    assert f"≥ {lines[1]['membership']:.4f}" in cli("evaluate", "model", "new.csv").out
