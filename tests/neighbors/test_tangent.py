import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from sklearn.datasets import load_digits

from sae_fknn.neighbors.tangent import TangentReferences

DIGITS = load_digits().images


def poll(references, queries, k, shortlist, sigma, labels=None):
    labels = np.zeros(len(references), int) if labels is None else labels
    rows = references.reshape(len(references), -1)
    index = TangentReferences(rows, labels, 2, references.shape[1:], shortlist, sigma)
    return index.poll(queries.reshape(len(queries), -1), k)


def least_squares_distance(first, second, sigma):
    y, x = np.indices(first.shape) - (np.array(first.shape)[:, None, None] - 1) / 2
    pictures = [gaussian_filter(picture, sigma, mode="nearest") for picture in (first, second)]
    tangents = []
    for picture in pictures:
        iy, ix = (slope[1:-1, 1:-1] for slope in np.gradient(np.pad(picture, 1, mode="edge")))
        tangents += [
            ix,
            iy,
            y * ix - x * iy,
            x * ix + y * iy,
            x * ix - y * iy,
            y * ix + x * iy,
            ix**2 + iy**2,
        ]
    matrix, difference = np.reshape(tangents, (14, -1)).T, (pictures[0] - pictures[1]).ravel()
    return np.linalg.norm(difference - matrix @ np.linalg.lstsq(matrix, difference)[0])


@pytest.mark.parametrize("unit", [1, 1e20])
@pytest.mark.parametrize("sigma", [0, 0.8])
def test_distances_equal_direct_least_squares(sigma, unit):
    pictures = DIGITS[:24, :, 1:].copy()  # not square
    pictures[0] = pictures[20] = 0  # no tangents at all
    pictures[21] = pictures[1]  # the same tangents twice
    references, queries = pictures[:20], pictures[20:]
    found = poll(references * unit, queries * unit, 20, 20, sigma).neighbors
    expected = np.array(
        [[least_squares_distance(query, row, sigma) for row in references] for query in queries]
    )
    np.testing.assert_array_equal(found.indices, np.argsort(expected, axis=1))
    np.testing.assert_allclose(found.distances / unit, np.sort(expected, axis=1), rtol=1e-3)


def test_only_the_shortlist_is_ranked():
    squares = ((DIGITS[200:220, None] - DIGITS[:200]) ** 2).sum(axis=(2, 3))
    found = poll(DIGITS[:200], DIGITS[200:220], 2, 5, 0).neighbors
    assert (np.take_along_axis(squares, found.indices, axis=1) <= np.sort(squares)[:, 4:5]).all()


def test_equal_pictures_share_a_place_and_are_listed_in_row_order():
    found = poll(DIGITS[[1, 0, 0, 0, 0]], DIGITS[10:11], 2, 2, None, np.array([0, 0, 1, 1, 1]))
    assert found.neighbors.indices.tolist() == [[1, 2]]
    assert found.vote(None).memberships.tolist() == [[0.25, 0.75]]


def test_pictures_that_tie_for_the_shortlist_all_join_it():
    rng = np.random.default_rng(0)
    pictures, labels = rng.integers(0, 2, (230, 6, 6)), rng.integers(0, 2, 200)
    references, queries = pictures[:200], pictures[200:]
    found = poll(references, queries, 3, 4, 0, labels)
    for query, distances in zip(queries, found.neighbors.distances, strict=True):
        squares = np.square(references - query).sum(axis=(1, 2))
        listed = references[squares <= np.sort(squares)[3]] * 1.0
        expected = sorted(least_squares_distance(query * 1.0, row, 0) for row in listed)[:3]
        np.testing.assert_allclose(distances, expected, rtol=1e-3)
    np.testing.assert_equal(poll(references[::-1], queries, 3, 4, 0, labels[::-1]).vote(2), found.vote(2))
