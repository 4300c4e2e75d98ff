"""Fuzzy kNN as a scikit-learn classifier."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sae_fknn.estimators.neighbor_classifier import NeighborClassifier
from sae_fknn.neighbors.search import NeighborIndex
from sae_fknn.neighbors.table import FeatureWeights, Neighbors
from sae_fknn.neighbors.voting import check_fuzzifier, fuzzy_memberships
from study.split_votes import soft_labels_of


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

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels, in the order of the columns of `predict_proba`.
    soft_labels_ : ndarray of shape (n_samples, n_classes) or None
        Keller's soft labels of the training rows.
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        p: float = 2.0,
        *,
        soft_labels: int = 0,
        feature_weights: FeatureWeights = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.p = p
        self.soft_labels = soft_labels
        self.feature_weights = feature_weights

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Keep the training rows as references."""
        check_fuzzifier(self.p)
        rows = self._store_labels(X, y)
        self.index_ = NeighborIndex(rows, self.feature_weights)
        self.soft_labels_ = soft_labels_of(rows, self.labels_, self.soft_labels, self.feature_weights)
        return self

    def _search(self, rows: np.ndarray, k: int) -> Neighbors:
        return self.index_.nearest(rows, k)

    def _memberships(self, neighbors: Neighbors) -> np.ndarray:
        return fuzzy_memberships(neighbors, self.labels_, len(self.classes_), self.p, self.soft_labels_)
