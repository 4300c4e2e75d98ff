"""What the two kNN estimators share: everything but the distance."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from sae_fknn.neighbors.poll import Vote
from sae_fknn.neighbors.references import References
from sae_fknn.neighbors.table import Neighbors, check_k, without_self

_FLOATS = [np.float64, np.float32]


class NeighborClassifier(ClassifierMixin, BaseEstimator):
    n_neighbors: int
    p: float | None
    references_: References
    class_weight_: np.ndarray | None

    def kneighbors(
        self, X: ArrayLike | None = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Neighbors | np.ndarray:
        """Distances and indices of the nearest training rows, with equal distances in row order.

        Without `X`, the neighbours of each training row other than itself.
        """
        check_is_fitted(self)
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        if X is None:
            check_k(k, len(self.labels_) - 1, "other training rows", "n_neighbors")
            found = without_self(self._nearest(self.references_.points, k + 1))
        else:
            found = self._nearest(validate_data(self, X, dtype=_FLOATS, reset=False), k)
        return found if return_distance else found.indices

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Each row's membership of each class, in the order of `classes_`. They sum to one."""
        return self._vote(X).memberships

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class of largest membership. Among equals, the one that holds the nearer neighbour."""
        winners = self._vote(X).labels
        return self.classes_[winners]

    def _store_labels(self, X: ArrayLike, y: ArrayLike) -> np.ndarray:
        """Check the training data, keep its labels and return its rows."""
        rows, y = validate_data(self, X, y, dtype=_FLOATS, order="C")
        check_classification_targets(y)
        # scikit-learn looks for its own way of counting rows in the message.
        check_k(self.n_neighbors, len(rows), f"training rows (n_samples={len(rows)})", "n_neighbors")
        self.classes_, self.labels_ = np.unique(y, return_inverse=True)
        return rows

    def _vote(self, X: ArrayLike) -> Vote:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=_FLOATS, reset=False)
        return self.references_.vote(rows, self.n_neighbors, self.p, self.class_weight_)

    def _nearest(self, rows: np.ndarray, k: int) -> Neighbors:
        return self.references_.poll(rows, k).neighbors
