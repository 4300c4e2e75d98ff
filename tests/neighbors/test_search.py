import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_info

from sae_fknn.errors import UserError
from sae_fknn.neighbors import search, threads
from sae_fknn.neighbors.search import NeighborIndex, nearest, nearest_others


def assert_brute_force(found, references, queries, weights=1.0):
    for query, distances, indices in zip(queries.astype(np.float64), *found, strict=True):
        squares = ((references - query) ** 2 * weights).sum(axis=1)
        expected = np.argsort(squares, kind="stable")[: found.depth]
        np.testing.assert_array_equal(indices, expected)
        np.testing.assert_allclose(distances, np.sqrt(squares[expected]), rtol=1e-13)


def nearest_by(bounds, references, queries, k, weights=None):
    """Search with or without the lower bounds, whatever the size."""
    index = NeighborIndex(references, weights)
    index._bounds_pay = lambda n_queries: bounds
    return index.nearest(queries, k)


def low_rank(rng, rows, features):
    return rng.normal(size=(rows, 5)) @ rng.normal(size=(5, features)) + 0.1 * rng.normal(
        size=(rows, features)
    )


KINDS = {
    "noise": lambda rng, n, d: rng.random((n, d)),
    "low_rank": low_rank,
    "lattice": lambda rng, n, d: rng.integers(0, 3, (n, d)),
    "flat_lattice": lambda rng, n, d: rng.integers(0, 4, (n, 3)) @ rng.integers(-2, 3, (3, d)),
    "duplicates": lambda rng, n, d: rng.random((4, d))[rng.integers(0, 4, n)],
    "constant": lambda rng, n, d: np.full((n, d), 7),
    "offset": lambda rng, n, d: 1e7 + rng.integers(0, 9, (n, d)),
    "far_clusters": lambda rng, n, d: 1e6 * rng.integers(-1, 2, (n, 1)) + rng.integers(0, 3, (n, d)),
    "mixed_lengths": lambda rng, n, d: (
        rng.normal(size=(n, d)) * np.geomspace(1e-3, 1e3, n)[rng.permutation(n), None]
    ),
}


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=15)
@given(
    seed=st.integers(0, 999),
    rows=st.sampled_from([1, 2, 40, 1200]),
    features=st.sampled_from([1, 3, 30, 90]),
    k=st.integers(1, 30),
    dtype=st.sampled_from([np.float32, np.float64]),
    power=st.sampled_from([-80, 0, 80]),
    weighted=st.booleans(),
)
def test_the_search_equals_a_float64_brute_force(kind, seed, rows, features, k, dtype, power, weighted):
    rng = np.random.default_rng(seed)
    references, queries = np.split((KINDS[kind](rng, rows + 30, features) * 2.0**power).astype(dtype), [rows])
    weights = np.append(rng.integers(0, 4, features - 1), 2.0) if weighted else np.ones(features)
    bounded, plain = (
        nearest_by(bounds, references, queries, min(k, rows), weights) for bounds in (True, False)
    )
    assert_brute_force(bounded, references, queries, weights)
    np.testing.assert_array_equal(bounded, plain)


@pytest.mark.parametrize("features", [4, 80])
@pytest.mark.parametrize(
    ("reference_unit", "query_unit"),
    [(1e-200, 1e-200), (1e-150, 1e-150), (1e140, 1e140), (1, 1e100), (1e-170, 1e140)],
)
def test_extreme_units_and_far_queries(features, reference_unit, query_unit):
    references, queries = np.split(low_rank(np.random.default_rng(0), 420, features), [400])
    references, queries = references * reference_unit, queries * query_unit
    assert_brute_force(nearest_by(True, references, queries, 4), references, queries)


@pytest.mark.parametrize("row", range(0, 3000, 500))
def test_one_wild_reference(row):
    references, queries = np.split(np.random.default_rng(0).random((3020, 6)), [3000])
    references[row] = 1e100
    assert_brute_force(nearest_by(True, references, queries, 4), references, queries)


def test_scikit_learn_finds_the_same():
    references, queries = np.split(low_rank(np.random.default_rng(1), 3600, 100), [3000])
    distances, indices = NearestNeighbors(n_neighbors=7).fit(references).kneighbors(queries)
    found = nearest(references, queries, 7)
    np.testing.assert_array_equal(found.indices, indices)
    np.testing.assert_allclose(found.distances, distances)


@pytest.mark.parametrize("bounds", [False, True])
def test_float32_does_not_cancel(bounds):
    points = np.arange(10000, 10030, dtype=np.float32)[:, None]
    assert nearest_by(bounds, points, points[:1], 4).distances.tolist() == [[0, 1, 2, 3]]


def test_blocks_threads_and_batches_change_nothing(monkeypatch):
    references, queries = np.split(low_rank(np.random.default_rng(2), 2700, 70).astype(np.float32), [2000])
    whole = nearest(references, queries, 5)
    np.testing.assert_array_equal(nearest(references, queries[:1], 5), [part[:1] for part in whole])
    monkeypatch.setattr(search, "_BLOCK_QUERIES", 37)
    monkeypatch.setattr(threads, "thread_count", lambda: 3)
    blas_before = threadpool_info()
    np.testing.assert_array_equal(nearest(references, queries, 5), whole)
    assert threadpool_info() == blas_before


def test_memory_is_far_below_the_matrix_of_distances():
    points = np.random.default_rng(3).random((30_000, 8), np.float32)
    nearest_by(True, points[:9], points[:9], 1)  # compile first
    tracemalloc.start()
    nearest(points, points[:10_000], 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30_000 * 10_000 * 4 / 20


def test_a_row_is_left_out_by_its_index():
    assert nearest_others(np.array([[0], [0], [5]]), 2).indices.tolist() == [[1, 2], [0, 2], [0, 1]]
    assert nearest_others(np.zeros((4, 1)), 1).indices.ravel().tolist() == [1, 0, 0, 0]


def test_no_queries():
    assert nearest(np.eye(3), np.empty((0, 3)), 2).indices.shape == (0, 2)


@pytest.mark.parametrize(
    ("queries", "k", "weights", "message"),
    [
        (np.eye(3), 5, None, "k is 5.*only 3"),
        (np.eye(3), 0, None, "at least 1"),
        (np.eye(2), 1, None, "2 features.*3"),
        (np.ones(3), 1, None, "rows of numbers"),
        (np.array([[0, np.nan, 0]]), 1, None, "NaN"),
        (np.full((1, 3), -1e200), 1, None, "too large"),
        (np.eye(3), 1, [1, 1], "2 values.*3 features"),
        (np.eye(3), 1, [1, -1, 1], "not negative"),
        (np.eye(3), 1, [1, np.inf, 1], "finite"),
    ],
)
def test_bad_input_is_refused(queries, k, weights, message):
    with pytest.raises(UserError, match=message):
        nearest(np.eye(3), queries, k, feature_weights=weights)
