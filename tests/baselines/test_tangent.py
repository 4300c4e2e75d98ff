import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from sklearn.datasets import load_digits

from sae_fknn.neighbors.tangent import TangentIndex

DIGITS = load_digits().images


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
    found = TangentIndex(references * unit, sigma).nearest(queries * unit, 20, 20)
    expected = np.array(
        [[least_squares_distance(query, row, sigma) for row in references] for query in queries]
    )
    np.testing.assert_array_equal(found.indices, np.argsort(expected, axis=1))
    np.testing.assert_allclose(found.distances / unit, np.sort(expected, axis=1), rtol=1e-3)


def test_only_the_shortlist_is_ranked():
    index = TangentIndex(DIGITS[:200], 0)
    squares = ((DIGITS[200:220, None] - DIGITS[:200]) ** 2).sum(axis=(2, 3))
    found = index.nearest(DIGITS[200:220], 2, 5)
    assert (np.take_along_axis(squares, found.indices, axis=1) <= np.sort(squares)[:, 4:5]).all()


def test_equal_distances_go_by_row_order():
    assert TangentIndex(DIGITS[[1, 0, 0, 0]], None).nearest(DIGITS[10:11], 3, 9).indices.tolist() == [
        [1, 2, 3]
    ]
