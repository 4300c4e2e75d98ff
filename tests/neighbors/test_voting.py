import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from sae_fknn.errors import UserError
from sae_fknn.neighbors import references as references_module
from sae_fknn.neighbors import ties
from sae_fknn.neighbors.references import References
from sae_fknn.neighbors.voting import class_weights
from tests.neighbors.plain_votes import plain_keller, plain_vote, row_weights

KINDS = {
    "noise": lambda rng, n: rng.random((n, 3)),
    "few_flags": lambda rng, n: rng.integers(0, 2, (n, 3)),
    "many_flags": lambda rng, n: rng.integers(0, 2, (n, 9)),
    "one_hot": lambda rng, n: np.eye(60)[rng.integers(0, 60, n)],
    "constant": lambda rng, n: np.ones((n, 2)),
    "one_huge_column": lambda rng, n: rng.integers(0, 3, (n, 2)) + np.array([1e30, 0]),
}
tables = given(
    kind=st.sampled_from(list(KINDS)),
    seed=st.integers(0, 999),
    k=st.sampled_from([1, 2, 5, 20, 79]),
    p=st.sampled_from([None, 1.2, 2.0]),
    soft=st.sampled_from([0, 0, 1, 6]),
    weights=st.sampled_from([None, np.array([1, 3, 0.5, 2])]),
)


def table(kind, seed):
    rng = np.random.default_rng(seed)
    return *np.split(KINDS[kind](rng, 95), [80]), np.sort(rng.integers(0, 3, 80))


def on_a_line(places, labels, n_classes=2, soft=0):
    return References(np.array(places, np.float64)[:, None], np.array(labels), n_classes, soft)


@settings(max_examples=120)
@tables
def test_votes_follow_the_definition(kind, seed, k, p, soft, weights):
    points, queries, labels = table(kind, seed)
    references, matrix = References(points, labels, 4, soft), np.eye(4)[labels]
    if soft:
        matrix = plain_keller(cdist(points, points), matrix, soft)
        np.testing.assert_allclose(references.soft_labels, matrix, atol=1e-14)
    poll = references.poll(queries, k)
    listed = zip(*poll.neighbors, poll.weights(p, weights), strict=True)
    for distances, label, memberships, (near, rows, shares) in zip(
        cdist(queries, points), *poll.vote(p, weights), listed, strict=True
    ):
        expected_label, expected = plain_vote(distances, matrix, k, p, weights)
        np.testing.assert_allclose(memberships, expected, atol=1e-13)
        assert label == expected_label
        assert 0 <= memberships.min() <= memberships.max() <= 1
        np.testing.assert_allclose([near, distances[rows]], [np.sort(distances)[:k]] * 2)
        assert len(set(rows)) == k
        expected = row_weights(distances, k, p) * (1 if weights is None else matrix @ weights)
        np.testing.assert_allclose(shares, expected[rows] / expected.sum(), atol=1e-13)


@settings(max_examples=80)
@tables
def test_row_order_depth_and_blocks_change_no_bit(kind, seed, k, p, soft, weights):
    points, queries, labels = table(kind, seed)
    expected = References(points, labels, 4, soft).poll(queries, k).vote(p, weights)
    order = np.random.default_rng(seed).permutation(80)
    shuffled = pickle.loads(pickle.dumps(References(points[order], labels[order], 4, soft)))
    for depth in (k, k + 1, 80):
        np.testing.assert_equal(shuffled.poll(queries, depth).first(k).vote(p, weights), expected)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ties, "_BLOCK_NEIGHBORS", 30)
        patch.setattr(references_module, "_BLOCK_VALUES", 70)
        np.testing.assert_equal(shuffled.vote(queries, k, p, weights), expected)


def test_thousands_of_equal_rows_take_little_memory():
    rng = np.random.default_rng(0)
    points, labels = rng.integers(0, 2, (200_000, 3)), rng.integers(0, 2, 200_000)
    references = References(points, labels, 2)
    tracemalloc.start()
    memberships = references.vote(points[:5000], 5, 2.0).memberships
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6
    assert memberships[0, 1] == pytest.approx(labels[(points == points[0]).all(axis=1)].mean())


@given(st.lists(st.floats(0, 1e150), min_size=1, max_size=9), st.sampled_from([1 + 1e-15, 1.001, 2, 1e300]))
def test_memberships_are_finite_and_sum_to_one(distances, p):
    memberships = on_a_line(distances, np.arange(len(distances)) % 3, 3).vote([[0]], len(distances), p)[1]
    assert 0 <= memberships.min() <= memberships.max() <= 1
    assert memberships.sum() == pytest.approx(1)


def test_exact_duplicates_share_all_the_weight():
    assert on_a_line([0, 0, 5], [0, 1, 1]).vote([[0]], 3, 2.0).memberships.tolist() == [[0.5, 0.5]]


def test_a_distance_floor_softens_the_vote_and_leaves_the_listed_distances():
    poll = References(np.array([[0], [3]]), np.array([0, 1]), 2, distance_floor=4).poll([[0]], 2)
    np.testing.assert_allclose([poll.vote(2).memberships, poll.weights(2)], [[[25 / 41, 16 / 41]]] * 2)
    assert poll.neighbors.distances.tolist() == [[0, 3]]


@pytest.mark.parametrize("labels", [[0, 1], [1, 0]])
def test_a_tied_vote_goes_to_the_nearer_neighbour_and_then_to_the_first_class(labels):
    assert on_a_line([0, 3], labels).vote([[1]], 2, None).labels == labels[0]
    assert on_a_line([0, 2], labels).vote([[1]], 2, 2.0).labels == 0


@pytest.mark.parametrize("p", [1, 0.5, -2, np.nan, np.inf, "2"])
def test_p_must_be_above_one(p):
    with pytest.raises(UserError, match="above 1"):
        on_a_line([1], [0]).vote([[0]], 1, p)


def test_keller_labels():
    soft = on_a_line([0, 1, 2, 10], [0, 0, 1, 1], soft=2).soft_labels
    np.testing.assert_allclose(soft, [[0.755, 0.245], [0.755, 0.245], [0.49, 0.51], [0.245, 0.755]])


@pytest.mark.parametrize("soft", [0, 1])
def test_no_queries(soft):
    poll = on_a_line([0, 1], [0, 1], soft=soft).poll(np.empty((0, 1)), 2).first(1)
    assert poll.vote(2.0).memberships.shape == (0, 2)
    assert poll.weights(2.0).shape == (0, 1)


def test_class_weights():
    labels = np.array([0, 0, 0, 1])
    np.testing.assert_allclose(class_weights("balanced", labels, ["a", "b"]), [2 / 3, 2])
    for name, classes in [
        ("b", "ab"),
        ("1", [0.0, 1.0]),
        ("1.0", [0, 1]),
        (1, "01"),
        ("True", [False, True]),
    ]:
        assert class_weights({name: 5}, labels, classes).tolist() == [1, 5]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"c": 2}, "names c.*are a, b"),
        ({"a": 0}, "above 0"),
        ({"a": "x"}, "above 0"),
        ({"a": 1e308}, "1e50"),
        (np.ones(2), "balanced"),
        ("even", "balanced"),
    ],
)
def test_bad_class_weights_are_refused(setting, message):
    with pytest.raises(UserError, match=message):
        class_weights(setting, np.array([0, 1]), ["a", "b"])
