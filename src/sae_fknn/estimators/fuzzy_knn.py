"""Fuzzy kNN as a scikit-learn classifier."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sae_fknn.estimators.neighbor_classifier import NeighborClassifier
from sae_fknn.neighbors.references import References
from sae_fknn.neighbors.search import NeighborIndex
from sae_fknn.neighbors.table import FeatureWeights, Neighbors
from sae_fknn.neighbors.voting import check_fuzzifier, class_weights


class FuzzyKNNClassifier(NeighborClassifier):
    """Exact nearest neighbours, each voting with weight `distance ** (−2 / (p − 1))`.

    Parameters
    ----------
    n_neighbors : int, default=5
        How many neighbours vote.
    p : float, default=2.0
        The fuzzification coefficient, above 1. Near 1 the nearest neighbour decides; large values weigh
        all neighbours alike.
    soft_labels : int, default=0
        If not 0, each training row takes Keller's soft label from this many nearest other rows.
    feature_weights : array of shape (n_features,), default=None
        The weight of each squared difference in the distance. None weighs all alike.
    class_weight : "balanced" or dict, default=None
        Multiplies each class's votes: by the inverse of its share of the rows, or by its value in the dict.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels, in the order of the columns of `predict_proba`.
    soft_labels_ : ndarray of shape (n_samples, n_classes) or None
        Keller's soft labels of the training rows.
    """

    p: float

    def __init__(
        self,
        n_neighbors: int = 5,
        p: float = 2.0,
        *,
        soft_labels: int = 0,
        feature_weights: FeatureWeights = None,
        class_weight: str | Mapping[Any, float] | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.p = p
        self.soft_labels = soft_labels
        self.feature_weights = feature_weights
        self.class_weight = class_weight

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Keep the training rows as references."""
        check_fuzzifier(self.p)
        rows = self._store_labels(X, y)
        self.class_weight_ = class_weights(self.class_weight, self.labels_, self.classes_)
        self.references_ = References(
            rows, self.labels_, len(self.classes_), self.soft_labels, self.feature_weights
        )
        self.soft_labels_ = self.references_.soft_labels
        # A poll lists the copies of a row together, while `kneighbors` promises row order.
        self.index_ = NeighborIndex(rows, self.feature_weights)
        return self

    def _nearest(self, rows: np.ndarray, k: int) -> Neighbors:
        return self.index_.nearest(rows, k)
