import pickle
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from sae_fknn import FuzzyKNNClassifier
from sae_fknn.data.dataset import Split
from sae_fknn.errors import UserError
from sae_fknn.neighbors import choice
from sae_fknn.neighbors.references import References
from sae_fknn.neighbors.voting import class_weights
from study.knn_settings import KnnSettings
from study.predictions import Predictions, load_predictions, save_predictions
from study.split_votes import SplitPolls, search_split, validation_curve, vote_split

SPLIT = Split(120, 40, 50)
POINTS = np.random.default_rng(0).normal(size=(210, 3))
LABELS = (POINTS[:, 0] + np.random.default_rng(1).normal(size=210) > 0).astype(np.int32)
LABELS[-1] = -1


def data(points=POINTS, split=SPLIT):
    return SimpleNamespace(values=points, labels=LABELS, split=split, classes=["a", "b"])


def stored(dataset, depth=200):
    return SplitPolls.from_arrays(search_split(dataset, depth).to_arrays(), dataset)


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
    settings = KnnSettings(k=5, p=3, crisp_k=7, feature_weights=weights)
    fuzzy, crisp = vote_split(data(), settings, depth and stored(data(), depth))
    assert_answers_of(KNeighborsClassifier(5, weights="distance"), fuzzy)  # 1 / d is p = 3
    assert_answers_of(KNeighborsClassifier(7), crisp, POINTS * np.sqrt(weights or 1))
    np.testing.assert_array_equal(fuzzy.val_truth, LABELS[SPLIT.val])
    np.testing.assert_array_equal(fuzzy.test_truth, LABELS[SPLIT.test])


@pytest.mark.parametrize("split", [SPLIT, Split(160, 0, 50)])
@pytest.mark.parametrize("values", [{}, {"k": 4}, {"distance_floor": 2}, {"class_weight": {"b": 3}}])
def test_stored_polls_choose_and_vote_as_a_fresh_search_does_among_ties(monkeypatch, split, values):
    monkeypatch.setattr(choice, "_QUERY_LIMITS", (30, 30))
    dataset, settings = data(POINTS.round(), split), KnnSettings(crisp_k="auto", **values)
    votes = vote_split(dataset, settings, stored(dataset))
    np.testing.assert_equal([*map(vars, votes)], [*map(vars, vote_split(dataset, settings))])
    references = References(dataset.values[split.fit], LABELS[split.fit], 2, 0, None, settings.distance_floor)
    weights = class_weights(settings.class_weight, LABELS[split.train], dataset.classes)
    k, p = choice.choose_vote(
        settings, [references], [dataset.values[split.val]], [LABELS[split.val]], weights
    )
    assert votes.fuzzy.extras == {"k": k, "p": p}


def test_soft_labels_come_from_the_references_alone():
    fuzzy, _ = vote_split(data(), KnnSettings(k=5, p=2, soft_labels=4), stored(data()))
    assert_answers_of(FuzzyKNNClassifier(soft_labels=4), fuzzy)


def test_the_curve_agrees_with_the_votes():
    values = {"distance_floor": 1, "class_weight": {"a": 3}}
    curve = validation_curve(stored(data()), data(), [1, 4], [1.5, 2], KnnSettings(**values))
    assert len(curve) == 6
    for k, p, error in curve:
        fuzzy, crisp = vote_split(data(), KnnSettings(k=k, p=p or 2, crisp_k=k, **values))
        assert error == 100 * np.mean((fuzzy if p else crisp).val != LABELS[SPLIT.val])


@pytest.mark.parametrize("name", ["k", "crisp_k", "soft_labels"])
def test_k_above_the_row_count_names_the_setting_and_both_numbers(name):
    with pytest.raises(UserError, match=f"^{name} is 130.*only 1(20|19)"):
        vote_split(data(), KnnSettings(**{name: 130}))


def test_voting_on_stored_polls_searches_nothing_and_loads_nothing_heavy():
    script = """
import pickle, sys
from study.knn_settings import KnnSettings
assert "numpy" not in sys.modules
from study import split_votes
split_votes.References = None
dataset, polls = pickle.load(sys.stdin.buffer)
split_votes.vote_split(dataset, KnnSettings(crisp_k="auto"), polls)
assert not {"numba", "scipy", "sklearn", "torch"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], input=pickle.dumps((data(), stored(data()))), check=True)


def test_predictions_survive_a_file_byte_for_byte(tmp_path):
    saved = Predictions(*np.arange(8).reshape(4, 2), dims=3, extras={"b": np.float32(0.5), "a": 1.0})
    save_predictions(tmp_path / "first", saved)
    loaded = load_predictions(tmp_path / "first")
    np.testing.assert_equal(vars(loaded), vars(saved))
    save_predictions(tmp_path / "second", loaded)
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
