"""kNN under two-sided tangent distance (Simard, LeCun and Denker 1993), on a Euclidean shortlist."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import correlate1d, gaussian_filter

from sae_fknn.compiling import compiled
from sae_fknn.neighbors.references import References
from sae_fknn.neighbors.search import NeighborIndex
from sae_fknn.neighbors.table import Neighbors
from sae_fknn.neighbors.threads import map_blocks, one_blas_thread
from sae_fknn.neighbors.ties import through_ties

_TANGENTS = 7
# A tangent is left out when the earlier ones span all but this share of its squared length, for what
# remains of it is mostly float32 rounding.
_DEPENDENT = 1e-5
_SIDE_PER_SIGMA = 35  # a blur of 0.8 pixels on a side of 28
_CHUNK_QUERIES = 2000


class TangentReferences(References):
    """Flattened grey pictures of `shape` (height, width), polled by tangent distance.

    It ranks the `shortlist` nearest pictures by Euclidean distance, and all that tie with the last of them.
    """

    def __init__(
        self,
        pictures: np.ndarray,
        labels: np.ndarray,
        n_classes: int,
        shape: tuple[int, ...],
        shortlist: int,
        smoothing: float | None,
    ) -> None:
        super().__init__(pictures, labels, n_classes)
        self.shape, self.shortlist = shape, shortlist
        self.smoothing = min(shape) / _SIDE_PER_SIGMA if smoothing is None else smoothing
        # Fourth powers of the pixels must fit in float32.
        self._unit = max(float(self.points.max()), -float(self.points.min())) or 1.0
        self._planes = self._planes_of(self._index.references)
        self._index = NeighborIndex(self._planes[0])
        centre = (np.array(shape)[:, None] - 1) / 2
        self._grid = (np.indices(shape).reshape(2, -1) - centre).astype(np.float32)  # y, x

    def _search(self, queries: np.ndarray, k: int) -> Iterator[tuple[np.ndarray, Neighbors]]:
        shortlist = min(max(self.shortlist, k), len(self))
        for start in range(0, len(queries), _CHUNK_QUERIES):
            planes = self._planes_of(queries[start : start + _CHUNK_QUERIES])
            for block, found in through_ties(self._index.nearest, planes[0], shortlist, self._copies):
                is_listed = found.distances <= self._copies.kth_distances(found, shortlist)
                yield start + block, self._rerank(planes, block, found.indices, is_listed)

    def _rerank(
        self, planes: np.ndarray, queries: np.ndarray, candidates: np.ndarray, is_listed: np.ndarray
    ) -> Neighbors:
        squares, lengths = np.full(candidates.shape, np.inf), is_listed.sum(axis=1)

        def measure(rows: slice) -> None:
            job = queries[rows], candidates[rows], lengths[rows], squares[rows]
            _measure(self._planes, planes, self._grid, *job)

        with one_blas_thread():
            map_blocks(measure, len(candidates), 64)
        order = np.lexsort((candidates, squares))
        distances = np.sqrt(np.take_along_axis(squares, order, axis=1)) * self._unit
        return Neighbors(distances, np.take_along_axis(candidates, order, axis=1))

    def _planes_of(self, rows: np.ndarray) -> np.ndarray:
        """(3, count, pixels): the smoothed pictures, and their slopes along y and x."""
        planes = np.empty((3, len(rows), *self.shape), np.float32)
        np.divide(rows.reshape(planes.shape[1:]), self._unit, out=planes[1])
        gaussian_filter(planes[1], self.smoothing, output=planes[0], mode="nearest", axes=(1, 2))
        for axis in (1, 2):
            correlate1d(planes[0], [-0.5, 0, 0.5], axis, output=planes[axis], mode="nearest")
        return planes.reshape(3, *rows.shape)


@compiled()
def _measure(
    references: np.ndarray,
    queries: np.ndarray,
    grid: np.ndarray,
    numbers: np.ndarray,
    candidates: np.ndarray,
    lengths: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Squared tangent distances from the queries with these `numbers` to their first `lengths` candidates."""
    # The query's tangents, the candidate's, then their difference. BLAS is quicker on 16 rows than on 15.
    vectors = np.zeros((16, grid.shape[1]), np.float32)
    own, other, difference = vectors[:_TANGENTS], vectors[_TANGENTS:], vectors[2 * _TANGENTS]
    products, gram = np.empty((16, 16), np.float32), np.empty((16, 16))
    for line, query in enumerate(numbers):
        _write_tangents(queries[1, query], queries[2, query], grid, own)
        for position in range(lengths[line]):
            row = candidates[line, position]
            _write_tangents(references[1, row], references[2, row], grid, other)
            for pixel in range(len(difference)):
                difference[pixel] = references[0, row, pixel] - queries[0, query, pixel]
            np.dot(vectors, vectors.T, products)
            squares[line, position] = _unexplained(products, gram)


@compiled()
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


@compiled()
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
