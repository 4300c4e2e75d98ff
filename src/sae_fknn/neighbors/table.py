"""The result of a neighbour search."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sae_fknn.errors import UserError

FeatureWeights = Sequence[float] | np.ndarray | None


class Neighbors(NamedTuple):
    """Each query's neighbours, nearest first. Equal distances go by row order."""

    distances: np.ndarray  # (queries, k) float64
    indices: np.ndarray  # (queries, k) rows of the references

    @property
    def depth(self) -> int:
        return self.indices.shape[1]

    def first(self, k: int) -> "Neighbors":
        """What a search for `k` neighbours would have found."""
        check_k(k, self.depth, "stored neighbours")
        return Neighbors(self.distances[:, :k], self.indices[:, :k])


def without_self(found: Neighbors) -> Neighbors:
    """From a search of the references among themselves, leave out each row by its index."""
    others = found.indices != np.arange(len(found.indices))[:, None]
    # Earlier duplicates can crowd a row out of its own list.
    others[others.all(axis=1), -1] = False
    return Neighbors(*(array[others].reshape(len(others), -1) for array in found))


def check_k(k: int, available: int, what: str = "reference rows", name: str = "k") -> None:
    if not isinstance(k, int | np.integer) or k < 1:
        raise UserError(f"{name} must be a whole number of at least 1, not {k!r}.")
    if k > available:
        raise UserError(f"{name} is {k}, but the number of {what} is only {available}. Lower {name}.")
