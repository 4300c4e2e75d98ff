import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import laplacian
from sklearn.datasets import load_digits, make_moons
from sklearn.neighbors import NearestNeighbors
from sklearn.semi_supervised import LabelSpreading

from sae_fknn import SAEFKNNClassifier
from sae_fknn.model.spreading import _for_true_sizes
from sae_fknn.neighbors.graph import Graph
from sae_fknn.neighbors.references import References

DIGITS, TRUTH = (part[np.random.default_rng(0).permutation(1797)] for part in load_digits(return_X_y=True))


def first_of_each(labels, count):
    ranks = pd.Series(labels).groupby(labels).cumcount().to_numpy()
    return np.where(ranks < count, labels, -1)


def test_diffusion_solves_the_leaky_poisson_equation():
    points = np.random.default_rng(0).normal(size=(60, 3))
    weights = NearestNeighbors(n_neighbors=10).fit(points).kneighbors_graph(mode="distance").toarray()
    weights = np.exp(-4 * (weights / weights.max(1, keepdims=True)) ** 2) * (weights > 0)
    weights += weights.T
    sources = np.zeros((60, 2))
    sources[:3] = [[0.25, -0.25], [0.25, -0.25], [-0.5, 0.5]]
    expected = np.linalg.solve(laplacian(weights) + 0.03 * np.diag(weights.sum(1)), sources)
    found = Graph(points).diffused(np.arange(3), np.array([0, 0, 1]), 2, 0.03)
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_inferred_references_vote_with_their_memberships():
    references = References(np.array([[0.0], [3.0]]), np.array([0, 1]), 2, memberships=np.array([[0.6, 0.4]]))
    np.testing.assert_allclose(references.vote(np.array([[1.0]]), 2, 2.0).memberships, [[0.48, 0.52]])


def test_unlabelled_digits_beat_leaving_them_out_and_label_spreading():
    few, rows, new = first_of_each(TRUTH[:1300], 5), DIGITS[:1300], (DIGITS[1300:], TRUTH[1300:])
    error = 1 - SAEFKNNClassifier(unlabeled=-1).fit(rows, few).score(*new)
    assert error < 0.6 * (1 - SAEFKNNClassifier().fit(rows[few >= 0], few[few >= 0]).score(*new))
    assert error < 1 - LabelSpreading("knn", n_neighbors=10, alpha=0.9, max_iter=200).fit(rows, few).score(
        *new
    )


def test_two_labels_follow_two_moons():
    rows, truth = make_moons(600, noise=0.05, random_state=0)
    assert SAEFKNNClassifier(unlabeled=-1).fit(rows, first_of_each(truth, 2)).score(rows, truth) > 0.97


@pytest.mark.parametrize("kind", ["alike", "other units"])
def test_rows_that_mislead_a_graph_do_no_harm(kind):
    """The class is a threshold on one column, and the clusters lie along others."""
    random = np.random.default_rng(0)
    rows = random.normal(size=(2000, 12)) + 6 * random.integers(0, 2, (2000, 12)) * (np.arange(12) > 0)
    truth = (rows[:, 0] > 0.3).astype(int)
    rows[100:1500] *= 1 if kind == "alike" else 1000
    alone = SAEFKNNClassifier().fit(rows[:100], truth[:100])
    both = SAEFKNNClassifier().fit(rows[:1500], [*truth[:100], *[None] * 1400])
    assert both.score(rows[1500:], truth[1500:]) > alone.score(rows[1500:], truth[1500:]) - 0.03
    assert both.unfamiliar(rows[1500:] * 1000).all()


def test_the_unlabelled_rows_correct_the_classes_shares():
    """These scores are right for equal shares, and the true ones are nine to one."""
    values = np.random.default_rng(0).normal(size=5000) + 3 * (np.arange(5000) % 10 == 0)
    scores = -np.square(values[:, None] - [0, 3]) / 2
    shift = _for_true_sizes(scores, 0, np.log([0.5, 0.5]))[0] - scores[0]
    assert shift[0] - shift[1] == pytest.approx(np.log(9), abs=0.15)


@pytest.mark.xfail(reason="where classes overlap, the graph still gives a rare one too much room")
def test_equal_numbers_of_labels_do_not_make_a_rare_class_common():
    truth = (np.arange(1500) % 10 == 0).astype(int)
    rows = np.random.default_rng(0).normal(size=(1500, 2)) + 1.5 * truth[:, None]
    few = first_of_each(truth, 20)
    alone = SAEFKNNClassifier().fit(rows[few >= 0], few[few >= 0]).score(rows, truth)
    assert SAEFKNNClassifier(unlabeled=-1).fit(rows, few).score(rows, truth) > alone - 0.01


def test_a_row_of_gaps_without_a_label_is_no_example():
    rows = np.vstack([np.full(64, np.nan), DIGITS[:60]])
    fitted = SAEFKNNClassifier(n_epochs=1).fit(rows, [None, *TRUTH[:50], *[None] * 10])
    assert sorted(fitted.model_.origins.places) == list(range(1, 61))


def test_every_mark_of_a_missing_label_gives_the_same_model():
    few, rows = first_of_each(TRUTH[:200], 3), DIGITS[:200]
    marked = SAEFKNNClassifier(unlabeled=-1, n_epochs=2).fit(rows, few)
    assert marked.classes_.tolist() == list(range(10)) and marked.score(rows, few) == 1
    for labels, mark in (
        (np.where(few < 0, None, few), None),
        (np.where(few < 0, np.nan, few), None),
        (pd.Series(few).replace(-1, None).astype("Int64"), None),
        (few.astype(str), -1),
    ):
        other = SAEFKNNClassifier(unlabeled=mark, n_epochs=2).fit(rows, labels)
        assert np.array_equal(other.predict_proba(rows), marked.predict_proba(rows))
    assert SAEFKNNClassifier(n_epochs=2).fit(rows, few).classes_[0] == -1


@pytest.mark.parametrize("shape", [(3,), (16, 16)])
@pytest.mark.parametrize("labels", [[0, 1, None], [0, 1, *[None] * 30], [0, 0, 0, 1, None, None]])
def test_the_fewest_rows(shape, labels):
    rows = np.random.default_rng(0).integers(0, 256, (len(labels), *shape), np.uint8)
    fitted = SAEFKNNClassifier(n_epochs=1).fit(rows, labels)
    assert len(fitted.model_.inferred) >= 0.9 * labels.count(None)  # convolutions leave the most doubtful out
    np.testing.assert_allclose(fitted.predict_proba(rows).sum(1), 1)
