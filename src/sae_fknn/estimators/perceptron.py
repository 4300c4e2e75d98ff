"""The perceptron as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets, is_multilabel
from sklearn.utils.validation import check_is_fitted, validate_data

from sae_fknn.errors import UserError
from sae_fknn.perceptron import ThresholdUnits, fires, train_perceptron
from sae_fknn.spec.classifiers import PerceptronSettings

_FLOATS = [np.float64, np.float32]


class Perceptron(ClassifierMixin, BaseEstimator):
    """Threshold units, each corrected by `learning_rate × (target − output) × input` after every sample.

    Two classes share one unit. More get one each, and the largest activation wins. A matrix of 0/1 or ±1
    labels gets one unit for each column, and any number of them may fire.

    Parameters
    ----------
    n_epochs : int, default=20
        The most passes over the rows. Training stops after a pass without a mistake.
    learning_rate : float, default=1.0
        Weights start at zero, so this scales them and changes no answer.
    step : {"heaviside", "sign"}, default="heaviside"
        Outputs 0 or 1, with 1 at zero; or −1, 0 or 1.
    average : bool, default=False
        Keep the mean of the weights over all samples, which is steadier on classes that overlap.
    shuffle : bool, default=True
        Visit the rows in a new order in each epoch.
    random_state : int, RandomState or None, default=0
        Seeds that order.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels; for a matrix of labels, its column numbers.
    coef_ : ndarray of shape (n_units, n_features)
    intercept_ : ndarray of shape (n_units,)
    n_iter_ : int
        The epochs that were run.
    """

    def __init__(
        self,
        n_epochs: int = 20,
        *,
        learning_rate: float = 1.0,
        step: str = "heaviside",
        average: bool = False,
        shuffle: bool = True,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_epochs = n_epochs
        self.learning_rate = learning_rate
        self.step = step
        self.average = average
        self.shuffle = shuffle
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train from zero weights."""
        values = {"epochs": self.n_epochs, "learning_rate": self.learning_rate, "step": self.step}
        settings = PerceptronSettings.parse(values | {"average": self.average}, "")
        rows, labels = validate_data(self, X, y, dtype=_FLOATS, order="C", multi_output=True)
        wanted = self._store_classes(labels.toarray() if issparse(labels) else labels)
        # None means fresh entropy here, so that NumPy's global generator is left alone.
        seed = None if self.random_state is None else check_random_state(self.random_state).randint(2**31 - 1)
        rng = np.random.default_rng(seed) if self.shuffle else None
        self.coef_, self.intercept_, self.n_iter_ = train_perceptron(rows, wanted, settings, rng)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Each unit's activation: (n_samples, n_units), or (n_samples,) for two classes."""
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=_FLOATS, reset=False)
        activations = ThresholdUnits(self.coef_, self.intercept_, self.n_iter_).activations(rows)
        return activations[:, 0] if activations.shape[1] == 1 else activations

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class of each row, or a matrix in the same two values as the training labels."""
        activations = self.decision_function(X)
        if self._off_and_on is not None:
            return self._off_and_on[fires(activations, self.step).astype(np.intp)]
        return self.classes_[
            activations.argmax(axis=1) if activations.ndim == 2 else fires(activations, self.step) * 1
        ]

    def _store_classes(self, labels: np.ndarray) -> np.ndarray:
        """Keep what `predict` needs to answer in the user's labels, and return which units should fire."""
        check_classification_targets(labels)
        self._off_and_on = None
        if is_multilabel(labels):
            off = -1 if labels.min() < 0 else 0
            if not np.isin(labels, (off, 1)).all():
                raise UserError("A matrix of labels must hold only 0 and 1, or only −1 and 1.")
            self.classes_, self._off_and_on = np.arange(labels.shape[1]), np.array([off, 1], labels.dtype)
            return labels == 1
        self.classes_, positions = np.unique(column_or_1d(labels, warn=True), return_inverse=True)
        if len(self.classes_) < 2:
            raise UserError("The labels hold only one class; the perceptron needs at least two.")
        return positions[:, None] == (np.arange(len(self.classes_)) if len(self.classes_) > 2 else 1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags
