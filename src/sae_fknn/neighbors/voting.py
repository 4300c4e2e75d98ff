"""From neighbours to classes. `labels` holds the class position of each reference row."""

import numpy as np

from sae_fknn.errors import UserError
from sae_fknn.neighbors.table import Neighbors


def check_fuzzifier(p: float) -> None:
    if not isinstance(p, int | float | np.number) or not 1 < p < np.inf:
        raise UserError(f"The fuzzification coefficient p must be a finite number above 1, not {p!r}.")


def fuzzy_weights(distances: np.ndarray, p: float) -> np.ndarray:
    """Each neighbour's share of the vote. Neighbours at distance zero share all of it."""
    check_fuzzifier(p)
    # Ratios to the nearest distance stay in [0, 1], so no p overflows.
    with np.errstate(under="ignore"):
        ratios = np.divide(distances[:, :1], distances, out=np.ones(distances.shape), where=distances > 0)
        closeness = ratios ** (2 / (p - 1))  # (queries, k)
        return closeness / closeness.sum(axis=1, keepdims=True)


def fuzzy_memberships(
    neighbors: Neighbors, labels: np.ndarray, n_classes: int, p: float, soft_labels: np.ndarray | None = None
) -> np.ndarray:
    """(queries, classes), summing to one. `soft_labels` (references, classes) stands in for `labels`."""
    weights = fuzzy_weights(neighbors.distances, p)
    if soft_labels is None:
        return _sum_by_class(labels[neighbors.indices], weights, n_classes)
    memberships = np.zeros((len(weights), n_classes))
    for weight, rows in zip(weights.T, neighbors.indices.T, strict=True):
        # A class seen only in the test split has no references, and so may have no column.
        memberships[:, : soft_labels.shape[1]] += weight[:, None] * soft_labels[rows]
    return memberships


def crisp_memberships(neighbors: Neighbors, labels: np.ndarray, n_classes: int) -> np.ndarray:
    """(queries, classes): the share of the neighbours that each class holds."""
    votes = labels[neighbors.indices]
    return _sum_by_class(votes, np.ones(votes.shape), n_classes) / neighbors.depth


def winners(memberships: np.ndarray, neighbors: Neighbors, labels: np.ndarray) -> np.ndarray:
    """The class of largest membership. Among equals, the one that holds the nearer neighbour."""
    votes = labels[neighbors.indices]
    is_best = np.take_along_axis(memberships, votes, axis=1) == memberships.max(axis=1, keepdims=True)
    nearest_best = votes[np.arange(len(votes)), is_best.argmax(axis=1)]
    # With soft labels, a class can win although no neighbour bears it.
    return np.where(is_best.any(axis=1), nearest_best, memberships.argmax(axis=1)).astype(np.int32)


def fuzzy_vote(
    neighbors: Neighbors, labels: np.ndarray, p: float, soft_labels: np.ndarray | None = None
) -> np.ndarray:
    n_classes = int(labels.max()) + 1 if soft_labels is None else soft_labels.shape[1]
    return winners(fuzzy_memberships(neighbors, labels, n_classes, p, soft_labels), neighbors, labels)


def crisp_vote(neighbors: Neighbors, labels: np.ndarray) -> np.ndarray:
    return winners(crisp_memberships(neighbors, labels, int(labels.max()) + 1), neighbors, labels)


def keller_labels(others: Neighbors, labels: np.ndarray, n_classes: int) -> np.ndarray:
    """Keller's soft labels (references, classes), from each reference's nearest other rows."""
    soft = 0.49 * crisp_memberships(others, labels, n_classes)
    soft[np.arange(len(labels)), labels] += 0.51
    return soft


def _sum_by_class(votes: np.ndarray, weights: np.ndarray, n_classes: int) -> np.ndarray:
    slots = np.arange(len(votes))[:, None] * n_classes + votes
    return np.bincount(slots.ravel(), weights.ravel(), len(votes) * n_classes).reshape(-1, n_classes)
