import subprocess
import sys

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from sae_fknn import FuzzyKNNClassifier
from sae_fknn.data.dataset import Split
from sae_fknn.errors import UserError
from sae_fknn.spec.vote import KnnSettings
from study.predictions import Predictions, load_predictions, save_predictions
from study.split_votes import SplitNeighbors, search_split, validation_curve, vote_split

SPLIT = Split(120, 40, 50)
POINTS = np.random.default_rng(0).normal(size=(210, 3))
LABELS = (POINTS[:, 0] + np.random.default_rng(1).normal(size=210) > 0).astype(np.int32)


def assert_answers_of(model, predictions, points=POINTS):
    for answers, references, queries in (
        (predictions.val, SPLIT.fit, SPLIT.val),
        (predictions.test, SPLIT.train, SPLIT.test),
    ):
        expected = model.fit(points[references], LABELS[references]).predict(points[queries])
        np.testing.assert_array_equal(answers, expected)


@pytest.mark.parametrize("depth", [None, 2, 6, 500])
@pytest.mark.parametrize("weights", [None, [4, 0, 1]])
def test_both_votes_match_scikit_learn_whatever_is_stored(depth, weights):
    table = depth and SplitNeighbors.from_arrays(search_split(POINTS, SPLIT, depth).to_arrays())
    fuzzy, crisp = vote_split(
        POINTS, LABELS, SPLIT, KnnSettings(k=5, p=3, crisp_k=7, feature_weights=weights), table
    )
    assert_answers_of(KNeighborsClassifier(5, weights="distance"), fuzzy)  # 1 / d is p = 3
    assert_answers_of(KNeighborsClassifier(7), crisp, POINTS * np.sqrt(weights or 1))
    np.testing.assert_array_equal(fuzzy.val_truth, LABELS[SPLIT.val])
    np.testing.assert_array_equal(fuzzy.test_truth, LABELS[SPLIT.test])


def test_soft_labels_come_from_the_references_alone():
    fuzzy, _ = vote_split(POINTS, LABELS, SPLIT, KnnSettings(soft_labels=4))
    assert_answers_of(FuzzyKNNClassifier(soft_labels=4), fuzzy)


def test_the_curve_agrees_with_the_votes():
    curve = validation_curve(search_split(POINTS, SPLIT, 9), LABELS, SPLIT, [1, 4], [1.5, 2])
    assert len(curve) == 6
    for k, p, error in curve:
        fuzzy, crisp = vote_split(POINTS, LABELS, SPLIT, KnnSettings(k=k, p=p or 2, crisp_k=k))
        assert error == 100 * np.mean((fuzzy if p else crisp).val != LABELS[SPLIT.val])


@pytest.mark.parametrize("name", ["k", "crisp_k", "soft_labels"])
def test_k_above_the_row_count_names_the_setting_and_both_numbers(name):
    with pytest.raises(UserError, match=f"^{name} is 130.*only 1(20|19)"):
        vote_split(POINTS, LABELS, SPLIT, KnnSettings(**{name: 130}))


def test_voting_on_a_stored_table_loads_nothing_heavy():
    script = """
import sys
import study.baselines.settings
assert "numpy" not in sys.modules
import numpy as np
from study.split_votes import *
found = Neighbors(np.ones((1, 5)), np.arange(5)[None])
vote_split(np.eye(7), np.arange(7), Split(5, 1, 1), KnnSettings(), SplitNeighbors(found, found))
assert not {"numba", "scipy", "sklearn", "torch"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_predictions_survive_a_file_byte_for_byte(tmp_path):
    saved = Predictions(*np.arange(8).reshape(4, 2), dims=3, extras={"b": np.float32(0.5), "a": 1.0})
    save_predictions(tmp_path / "first", saved)
    loaded = load_predictions(tmp_path / "first")
    np.testing.assert_equal(vars(loaded), vars(saved))
    save_predictions(tmp_path / "second", loaded)
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
