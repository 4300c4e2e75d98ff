"""kNN under tangent distance as a scikit-learn classifier."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sae_fknn.errors import UserError
from sae_fknn.estimators.neighbor_classifier import NeighborClassifier
from sae_fknn.neighbors.tangent import TangentReferences
from sae_fknn.spec.classifiers import TangentKnnSettings


class TangentKNNClassifier(NeighborClassifier):
    """A vote of the nearest neighbours under two-sided tangent distance, for flattened grey pictures.

    The distance ignores small shifts, rotations, scalings, shears and changes of stroke thickness.

    Parameters
    ----------
    n_neighbors : int, default=3
        How many neighbours vote.
    p : float, default=None
        The fuzzification coefficient, as in `FuzzyKNNClassifier`. None takes a majority vote.
    image_shape : (height, width), default=None
        None takes the pictures to be square.
    shortlist : int, default=300
        How many Euclidean neighbours are measured by tangent distance; never fewer than are asked for.
    smoothing : float, default=None
        The deviation of the Gaussian blur, in pixels. None takes 1/35 of the shorter side: 0.8 at 28.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels, in the order of the columns of `predict_proba`.
    image_shape_ : (height, width)
    """

    def __init__(
        self,
        n_neighbors: int = 3,
        *,
        p: float | None = None,
        image_shape: tuple[int, int] | None = None,
        shortlist: int = 300,
        smoothing: float | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.p = p
        self.image_shape = image_shape
        self.shortlist = shortlist
        self.smoothing = smoothing

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Keep the training pictures as references."""
        values = {"p": self.p, "shortlist": self.shortlist, "smoothing": self.smoothing}
        settings = TangentKnnSettings.parse(values, "")
        rows = self._store_labels(X, y)
        self.image_shape_ = self._picture_shape(rows.shape[1])
        self.references_ = TangentReferences(
            rows, self.labels_, len(self.classes_), self.image_shape_, settings.shortlist, settings.smoothing
        )
        self.class_weight_ = None
        return self

    def _picture_shape(self, n_features: int) -> tuple[int, ...]:
        shape = (
            (math.isqrt(n_features),) * 2
            if self.image_shape is None
            else tuple(np.ravel(self.image_shape).tolist())
        )
        if len(shape) != 2 or min(shape) < 1 or math.prod(shape) != n_features:
            raise UserError(
                f"{n_features} features do not make a {shape} picture. Set image_shape to (height, width)."
            )
        return shape
