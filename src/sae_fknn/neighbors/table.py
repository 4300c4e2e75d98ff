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

    def first(self, k: int) -> Neighbors:
        """What a search for `k` neighbours would have found."""
        check_k(k, self.depth, "stored neighbours")
        return Neighbors(self.distances[:, :k], self.indices[:, :k])

    def of_queries(self, queries: np.ndarray) -> Neighbors:
        return Neighbors(self.distances[queries], self.indices[queries])


def without_self(found: Neighbors, rows: np.ndarray | None = None) -> Neighbors:
    """From a search for the references `rows` (by default all), leave out each row by its index."""
    others = found.indices != (np.arange(len(found.indices)) if rows is None else rows)[:, None]
    # Earlier duplicates can crowd a row out of its own list.
    others[others.all(axis=1), -1] = False
    return Neighbors(*(array[others].reshape(-1, found.depth - 1) for array in found))


def as_rows(rows: np.ndarray) -> np.ndarray:
    rows = np.asarray(rows)
    if rows.ndim != 2 or not rows.shape[1] or rows.dtype.kind not in "biuf":
        raise UserError(f"Expected rows of numbers, not {rows.dtype} values of shape {rows.shape}.")
    return np.ascontiguousarray(rows, np.float32 if np.can_cast(rows.dtype, np.float32) else np.float64)


def check_k(k: int, available: int, what: str = "reference rows", name: str = "k") -> None:
    if not isinstance(k, int | np.integer) or k < 1:
        raise UserError(f"{name} must be a whole number of at least 1, not {k!r}.")
    if k > available:
        raise UserError(f"{name} is {k}, but the number of {what} is only {available}. Lower {name}.")
