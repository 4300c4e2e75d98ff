"""Exact nearest neighbours: those of a float64 brute force, with equal distances in row order.

Cheap float32 lower bounds rule out most rows. Only the rest are measured, and only measurements decide.
"""

from contextlib import nullcontext
from itertools import pairwise

import numpy as np

from sae_fknn.errors import UserError
from sae_fknn.neighbors.cells import build_cells, centre_scores
from sae_fknn.neighbors.kernels import Cells, measure_all, measure_survivors, sort_heaps
from sae_fknn.neighbors.sketch import Sketcher, fit_sketcher
from sae_fknn.neighbors.table import FeatureWeights, Neighbors, as_rows, check_k, without_self
from sae_fknn.neighbors.threads import map_blocks, one_blas_thread
from sae_fknn.threads import thread_count

# Below any of these, measuring every pair is quicker than preparing the bounds.
_FEW_QUERIES = 32
_FEW_REFERENCES = 256
_FEW_OPERATIONS = 1 << 24
_BLOCK_QUERIES = 2048
# Every query finishes its nearest cell, then its nearest 4 and so on, so its k-th distance shrinks early.
_WAVES = (1, 4, 12)
_FARTHEST = 1e152  # the square of twice this still fits in float64

_Job = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # the arguments of `measure_all`


class NeighborIndex:
    """References to search again and again. They are not copied, so leave them unchanged."""

    def __init__(self, references: np.ndarray, feature_weights: FeatureWeights = None) -> None:
        self.references = as_rows(references)
        self.weights = _as_weights(feature_weights, self.references.shape[1])
        self._largest = self._largest_in(self.references)
        self._bounds: tuple[Sketcher, Cells] | None = None

    def nearest(self, queries: np.ndarray, k: int) -> Neighbors:
        """The `k` nearest references of each query."""
        check_k(k, len(self.references))
        queries = as_rows(queries)
        if queries.shape[1] != len(self.weights):
            raise UserError(
                f"The queries have {queries.shape[1]} features, the references {len(self.weights)}."
            )
        self._largest_in(queries)
        bounds = self._built_bounds() if self._bounds_pay(len(queries)) else None
        squares = np.full((len(queries), k), np.inf)
        rows = np.full((len(queries), k), len(self.references), np.intp)

        def search(block: slice) -> None:
            job = (
                self.references,
                self.weights,
                queries[block].astype(np.float64),
                squares[block],
                rows[block],
            )
            if bounds is None:
                measure_all(*job)
            else:
                _measure_within_bounds(job, *bounds)
            sort_heaps(squares[block], rows[block])

        # Equal blocks, the same number for each thread.
        threads = 1 if bounds is None and self._is_small(len(queries)) else thread_count()
        n_blocks = threads * (1 + len(queries) // (threads * _BLOCK_QUERIES))
        with nullcontext() if bounds is None else one_blas_thread():
            map_blocks(search, len(queries), 1 + len(queries) // n_blocks)
        return Neighbors(np.sqrt(squares, out=squares), rows)

    def _built_bounds(self) -> tuple[Sketcher, Cells]:
        # No lock, which a forked child could inherit held. At worst, two threads build the same.
        if self._bounds is None:
            with one_blas_thread():
                sketcher = fit_sketcher(self.references, self.weights, self._largest)
                self._bounds = sketcher, build_cells(sketcher.in_parallel(self.references), sketcher.slack)
        return self._bounds

    def _is_small(self, n_queries: int) -> bool:
        return n_queries * self.references.size < _FEW_OPERATIONS

    def _bounds_pay(self, n_queries: int) -> bool:
        if self._bounds is not None:
            return True
        return (
            n_queries >= _FEW_QUERIES
            and len(self.references) >= _FEW_REFERENCES
            and not self._is_small(n_queries)
        )

    def _largest_in(self, rows: np.ndarray) -> float:
        largest = max(float(rows.max(initial=0)), -float(rows.min(initial=0)))
        if not largest * max(1.0, float(self.weights.sum())) ** 0.5 < _FARTHEST:
            raise UserError(
                "The rows hold NaN, infinity, or values too large to square. Fix or rescale them."
            )
        return largest


def nearest(
    references: np.ndarray, queries: np.ndarray, k: int, *, feature_weights: FeatureWeights = None
) -> Neighbors:
    """The `k` nearest references of each query, under `d² = Σ weight × (reference − query)²`."""
    return NeighborIndex(references, feature_weights).nearest(queries, k)


def nearest_others(references: np.ndarray, k: int, *, feature_weights: FeatureWeights = None) -> Neighbors:
    """The `k` nearest other rows of each row. A row is left out by its index, so its duplicates stay in."""
    check_k(k, len(references) - 1, "other reference rows")
    return without_self(nearest(references, references, k + 1, feature_weights=feature_weights))


def _measure_within_bounds(job: _Job, sketcher: Sketcher, cells: Cells) -> None:
    sketches = sketcher(job[2])
    scores = centre_scores(sketches[:, :-1], cells.centre_probes)  # (queries, cells)
    homes, ranked = scores.argmin(axis=1), np.sort(scores, axis=1)
    scores = np.ascontiguousarray(scores.T)
    edges = [ranked[:, wave - 1].copy() for wave in _WAVES if wave < len(scores)]
    for done, last in pairwise([-np.inf, *edges, np.inf]):
        due = (scores > done) & (scores <= last)
        measure_survivors(*job, cells, sketches, sketcher.scale, scores, homes, due)


def _as_weights(feature_weights: FeatureWeights, n_features: int) -> np.ndarray:
    weights = np.ones(n_features) if feature_weights is None else np.array(feature_weights, np.float64)
    if weights.shape != (n_features,):
        raise UserError(
            f"feature_weights has {weights.size} values, but the rows have {n_features} features."
        )
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise UserError("feature_weights must be finite, not negative, and not all zero.")
    return weights
