"""kNN under two-sided tangent distance (Simard, LeCun and Denker 1993), on a Euclidean shortlist."""

import numpy as np
from numba import njit
from scipy.ndimage import correlate1d, gaussian_filter
from tqdm import tqdm

from sae_fknn.data.dataset import Dataset
from sae_fknn.errors import UserError
from sae_fknn.neighbors.search import NeighborIndex
from sae_fknn.neighbors.table import Neighbors, check_k
from sae_fknn.neighbors.threads import map_blocks
from sae_fknn.neighbors.voting import crisp_vote, fuzzy_vote
from study.baselines.settings import TangentKnnSettings
from study.predictions import Predictions

_TANGENTS = 7
# A tangent is left out when the earlier ones span all but this share of its squared length, for what
# remains of it is mostly float32 rounding.
_DEPENDENT = 1e-5
_SIDE_PER_SIGMA = 35  # a blur of 0.8 pixels on a side of 28
_CHUNK_QUERIES = 2000


class TangentIndex:
    """Grey pictures (count, height, width) to search by tangent distance."""

    def __init__(self, pictures: np.ndarray, smoothing: float | None) -> None:
        height, width = pictures.shape[1:]
        self.smoothing = min(height, width) / _SIDE_PER_SIGMA if smoothing is None else smoothing
        # Fourth powers of the pixels must fit in float32.
        self.unit = max(float(pictures.max()), -float(pictures.min())) or 1.0
        self.planes = self._planes(pictures)
        self.euclidean = NeighborIndex(self.planes[0])
        centre = np.array([[height - 1], [width - 1]]) / 2
        self.grid = (np.indices((height, width)).reshape(2, -1) - centre).astype(np.float32)  # y, x

    def nearest(self, pictures: np.ndarray, k: int, shortlist: int, *, verbose: bool = False) -> Neighbors:
        """The `k` nearest by tangent distance, among the `shortlist` nearest by Euclidean distance."""
        check_k(k, self.planes.shape[1])
        shortlist = min(max(shortlist, k), self.planes.shape[1])
        chunks = np.array_split(pictures, 1 + len(pictures) // _CHUNK_QUERIES)
        steps = tqdm(chunks, "tangent_knn", unit="chunk", delay=2, mininterval=2, disable=not verbose)
        found = [self._rerank(self._planes(chunk), k, shortlist) for chunk in steps]
        return Neighbors(*map(np.concatenate, zip(*found, strict=True)))

    def _rerank(self, queries: np.ndarray, k: int, shortlist: int) -> Neighbors:
        # Row order, so that the stable sort below puts equal distances in it.
        candidates = np.sort(self.euclidean.nearest(queries[0], shortlist).indices, axis=1)
        squares = np.empty(candidates.shape)
        map_blocks(
            lambda block: _measure(
                self.planes, queries, self.grid, candidates, block.start, block.stop, squares
            ),
            len(candidates),
            64,
        )
        best = np.argsort(squares, axis=1, kind="stable")[:, :k]
        distances = np.sqrt(np.take_along_axis(squares, best, axis=1)) * self.unit
        return Neighbors(distances, np.take_along_axis(candidates, best, axis=1))

    def _planes(self, pictures: np.ndarray) -> np.ndarray:
        """(3, count, pixels): the smoothed pictures, and their slopes along y and x."""
        planes = np.empty((3, *pictures.shape), np.float32)
        np.divide(pictures, self.unit, out=planes[1])
        gaussian_filter(planes[1], self.smoothing, output=planes[0], mode="nearest", axes=(1, 2))
        for axis in (1, 2):
            correlate1d(planes[0], [-0.5, 0, 0.5], axis, output=planes[axis], mode="nearest")
        return planes.reshape(3, len(pictures), -1)


def run(dataset: Dataset, settings: TangentKnnSettings, seed: int) -> Predictions:
    shape, split = dataset.schema.image_shape, dataset.split
    if shape is None or shape[0] != 1:
        raise UserError("tangent_knn needs grey pictures. Remove it from this data set's baselines.")
    # Unscaled values: centring each pixel would bend the picture that the tangents move.
    pictures = dataset.values.reshape(-1, *shape[1:])

    def classify(references: slice, queries: slice) -> np.ndarray:
        index, labels = TangentIndex(pictures[references], settings.smoothing), dataset.labels[references]
        found = index.nearest(pictures[queries], settings.k, settings.shortlist, verbose=True)
        return crisp_vote(found, labels) if settings.p is None else fuzzy_vote(found, labels, settings.p)

    val, test = classify(split.fit, split.val), classify(split.train, split.test)
    return Predictions.on_split(val, test, dataset.labels, split, dataset.schema.n_features)


@njit(nogil=True, cache=True)
def _measure(
    references: np.ndarray,
    queries: np.ndarray,
    grid: np.ndarray,
    candidates: np.ndarray,
    start: int,
    stop: int,
    squares: np.ndarray,
) -> None:
    """Squared tangent distances from queries `start` to `stop` to their candidates."""
    # The query's tangents, the candidate's, then their difference. BLAS is quicker on 16 rows than on 15.
    vectors = np.zeros((16, grid.shape[1]), np.float32)
    own, other, difference = vectors[:_TANGENTS], vectors[_TANGENTS:], vectors[2 * _TANGENTS]
    products, gram = np.empty((16, 16), np.float32), np.empty((16, 16))
    for query in range(start, stop):
        _write_tangents(queries[1, query], queries[2, query], grid, own)
        for position in range(candidates.shape[1]):
            row = candidates[query, position]
            _write_tangents(references[1, row], references[2, row], grid, other)
            for pixel in range(len(difference)):
                difference[pixel] = references[0, row, pixel] - queries[0, query, pixel]
            np.dot(vectors, vectors.T, products)
            squares[query, position] = _unexplained(products, gram)


@njit(nogil=True, cache=True)
def _write_tangents(along_y: np.ndarray, along_x: np.ndarray, grid: np.ndarray, out: np.ndarray) -> None:
    # Rotation, scaling and the two shears are sums and differences of the four products below, so these
    # span the same plane. A loop for each tangent, because one with seven stores is not vectorised.
    for axis in range(2):
        slope = along_x if axis else along_y
        for pixel in range(len(slope)):
            out[axis, pixel] = slope[pixel]
        for coordinate in range(2):
            for pixel in range(len(slope)):
                out[2 + 2 * axis + coordinate, pixel] = slope[pixel] * grid[coordinate, pixel]
    for pixel in range(len(along_x)):
        out[6, pixel] = along_x[pixel] * along_x[pixel] + along_y[pixel] * along_y[pixel]


@njit(nogil=True, cache=True)
def _unexplained(products: np.ndarray, gram: np.ndarray) -> float:
    """The squared length of the difference once every tangent is eliminated from the Gram matrix."""
    last = 2 * _TANGENTS
    for row in range(len(gram)):
        for column in range(len(gram)):
            gram[row, column] = products[row, column]
    for pivot in range(last):
        if gram[pivot, pivot] > _DEPENDENT * products[pivot, pivot]:
            for row in range(pivot + 1, last + 1):
                factor = gram[pivot, row] / gram[pivot, pivot]
                for column in range(row, last + 1):
                    gram[row, column] -= factor * gram[pivot, column]
    return max(gram[last, last], 0.0)
