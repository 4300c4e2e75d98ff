"""What the two kNN estimators share: everything but the distance and the vote."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from sae_fknn.neighbors.table import Neighbors, check_k, without_self
from sae_fknn.neighbors.voting import winners

_FLOATS = [np.float64, np.float32]


class NeighborClassifier(ClassifierMixin, BaseEstimator, ABC):
    n_neighbors: int

    def kneighbors(
        self, X: ArrayLike | None = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Neighbors | np.ndarray:
        """Distances and indices of the nearest training rows, with equal distances in row order.

        Without `X`, the neighbours of each training row other than itself.
        """
        found = self._neighbors(X, self.n_neighbors if n_neighbors is None else n_neighbors)
        return found if return_distance else found.indices

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Each row's membership of each class, in the order of `classes_`. They sum to one."""
        return self._memberships(self._neighbors(X, self.n_neighbors))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class of largest membership. Among equals, the one that holds the nearer neighbour."""
        found = self._neighbors(X, self.n_neighbors)
        return self.classes_[winners(self._memberships(found), found, self.labels_)]

    def _store_labels(self, X: ArrayLike, y: ArrayLike) -> np.ndarray:
        """Check the training data, keep its labels and return its rows."""
        rows, y = validate_data(self, X, y, dtype=_FLOATS, order="C")
        check_classification_targets(y)
        # scikit-learn looks for its own way of counting rows in the message.
        check_k(self.n_neighbors, len(rows), f"training rows (n_samples={len(rows)})", "n_neighbors")
        self.classes_, self.labels_ = np.unique(y, return_inverse=True)
        self._fit_rows = rows
        return rows

    def _neighbors(self, X: ArrayLike | None, k: int) -> Neighbors:
        check_is_fitted(self)
        if X is not None:
            return self._search(validate_data(self, X, dtype=_FLOATS, reset=False), k)
        check_k(k, len(self.labels_) - 1, "other training rows", "n_neighbors")
        return without_self(self._search(self._fit_rows, k + 1))

    @abstractmethod
    def _search(self, rows: np.ndarray, k: int) -> Neighbors: ...

    @abstractmethod
    def _memberships(self, neighbors: Neighbors) -> np.ndarray: ...
