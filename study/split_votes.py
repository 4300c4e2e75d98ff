"""kNN on a split: validation rows look among the fit rows, test rows among all training rows.

The search is imported only where it is called, so that voting on a stored table never loads numba.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sae_fknn.data.dataset import Split
from sae_fknn.neighbors.table import FeatureWeights, Neighbors, check_k
from sae_fknn.neighbors.voting import crisp_vote, fuzzy_vote, keller_labels
from sae_fknn.spec.vote import KnnSettings
from study.predictions import Predictions


class SplitNeighbors(NamedTuple):
    val: Neighbors
    test: Neighbors

    @property
    def depth(self) -> int:
        return self.val.depth

    def first(self, k: int) -> "SplitNeighbors":
        return SplitNeighbors(self.val.first(k), self.test.first(k))

    def to_arrays(self) -> dict[str, np.ndarray]:
        # Distances stay float64, so that a stored table votes exactly as a fresh search does.
        arrays = {}
        for part, found in self._asdict().items():
            arrays[f"{part}.distances"] = found.distances
            arrays[f"{part}.indices"] = found.indices.astype(np.int32)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "SplitNeighbors":
        return cls(
            *(Neighbors(arrays[f"{part}.distances"], arrays[f"{part}.indices"]) for part in cls._fields)
        )


class Votes(NamedTuple):
    fuzzy: Predictions
    crisp: Predictions


class CurvePoint(NamedTuple):
    k: int
    p: float | None  # None for the crisp vote
    val_error_pct: float


def search_split(
    points: np.ndarray, split: Split, depth: int, feature_weights: FeatureWeights = None
) -> SplitNeighbors:
    """The `depth` nearest references of each validation and test row, or fewer if the fit rows are fewer."""
    from sae_fknn.neighbors.search import nearest

    depth = min(depth, split.n_fit)
    return SplitNeighbors(
        nearest(points[split.fit], points[split.val], depth, feature_weights=feature_weights),
        nearest(points[split.train], points[split.test], depth, feature_weights=feature_weights),
    )


def vote_split(
    points: np.ndarray,
    labels: np.ndarray,
    split: Split,
    settings: KnnSettings,
    table: SplitNeighbors | None = None,
) -> Votes:
    """Both votes. `table` is an unweighted search of `points`, and saves another if it is deep enough."""
    check_k(settings.crisp_k, split.n_fit, name="crisp_k")
    weights = settings.feature_weights
    depth = max(settings.k, settings.crisp_k) if weights is None else settings.k
    table = _neighbors(points, split, depth, table)
    return Votes(
        fuzzy_predictions(points, labels, split, settings.k, settings.p, settings.soft_labels, table),
        crisp_predictions(points, labels, split, settings.crisp_k, weights, table),
    )


def fuzzy_predictions(
    points: np.ndarray,
    labels: np.ndarray,
    split: Split,
    k: int,
    p: float,
    soft_labels: int = 0,
    table: SplitNeighbors | None = None,
) -> Predictions:
    val, test = (
        fuzzy_vote(found, labels[rows], p, soft_labels_of(points[rows], labels[rows], soft_labels))
        for found, rows in zip(_neighbors(points, split, k, table), (split.fit, split.train), strict=True)
    )
    return Predictions.on_split(val, test, labels, split, points.shape[1])


def crisp_predictions(
    points: np.ndarray,
    labels: np.ndarray,
    split: Split,
    k: int,
    feature_weights: FeatureWeights = None,
    table: SplitNeighbors | None = None,
) -> Predictions:
    val, test = (
        crisp_vote(found, labels[split.train])
        for found in _neighbors(points, split, k, table, feature_weights)
    )
    return Predictions.on_split(val, test, labels, split, points.shape[1])


def soft_labels_of(
    references: np.ndarray, labels: np.ndarray, keller_k: int, feature_weights: FeatureWeights = None
) -> np.ndarray | None:
    """Keller's soft labels of the references, or None when `keller_k` is 0."""
    if not keller_k:
        return None
    from sae_fknn.neighbors.search import nearest_others

    check_k(keller_k, len(references) - 1, "other reference rows", name="soft_labels")
    others = nearest_others(references, keller_k, feature_weights=feature_weights)
    return keller_labels(others, labels, int(labels.max()) + 1)


def validation_curve(
    table: SplitNeighbors, labels: np.ndarray, split: Split, ks: Sequence[int], ps: Sequence[float]
) -> list[CurvePoint]:
    """For each k, the error of the crisp vote and then of the fuzzy vote at each p."""
    curve = []
    for k in ks:
        found = table.val.first(k)
        for p in (None, *ps):
            votes = (
                crisp_vote(found, labels[split.fit]) if p is None else fuzzy_vote(found, labels[split.fit], p)
            )
            curve.append(CurvePoint(k, p, 100 * float(np.mean(votes != labels[split.val]))))
    return curve


def _neighbors(
    points: np.ndarray,
    split: Split,
    k: int,
    table: SplitNeighbors | None,
    feature_weights: FeatureWeights = None,
) -> SplitNeighbors:
    check_k(k, split.n_fit)
    if table is None or table.depth < k or feature_weights is not None:
        return search_split(points, split, k, feature_weights)
    return table.first(k)
