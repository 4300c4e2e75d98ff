"""The neighbours of some queries, ready to vote. Rows at one distance share the places that they tie for.

Rows count only by how many of each label lie at each distance, so their order changes no bit of a vote.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from sae_fknn.neighbors.table import Neighbors
from sae_fknn.neighbors.ties import Tally, ranges
from sae_fknn.neighbors.voting import closeness

_ROUNDING = 1e-12  # memberships closer than this are tied


class Vote(NamedTuple):
    labels: np.ndarray  # (queries,) int32 class positions
    memberships: np.ndarray  # (queries, classes), summing to one

    @classmethod
    def joined(cls, votes: Iterable[Vote]) -> Self:
        return cls(*map(np.concatenate, zip(*votes, strict=True)))


class Ballots(NamedTuple):
    """One for each query, distance and class, in that order."""

    queries: np.ndarray
    places: np.ndarray  # how many rows are nearer
    crowds: np.ndarray  # how many rows lie at this distance
    classes: np.ndarray
    amounts: np.ndarray  # how many of them the class holds

    def within(self, k: int) -> np.ndarray:
        """What is left of the amounts when there are only `k` places."""
        return self.amounts * np.clip(k - self.places, 0, self.crowds) / self.crowds


@dataclass(frozen=True)
class Poll:
    neighbors: Neighbors
    last: Tally  # (query, label) of every row at the query's last distance, listed or not
    labels: np.ndarray  # (references,) class positions, or rows of `soft`
    n_classes: int
    soft: np.ndarray | None = None  # (distinct soft labels, classes), sorted
    distance_floor: float = 0.0

    @property
    def floored_distances(self) -> np.ndarray:
        """What the fuzzy vote weighs by."""
        distances = self.neighbors.distances
        return np.hypot(distances, self.distance_floor) if self.distance_floor else distances

    def first(self, k: int) -> Self:
        """What a poll of `k` neighbours would have found."""
        kept, (distances, indices) = self.neighbors.first(k), self.neighbors
        is_open = distances[:, k - 1] == distances[:, -1]
        at_last = (distances == distances[:, k - 1 : k]) & ~is_open[:, None]
        last = Tally.of(
            (np.nonzero(at_last)[0], self.labels[indices[at_last]], 1),
            (self.last.owners, self.last.items, self.last.counts * is_open[self.last.owners]),
        )
        return replace(self, neighbors=kept, last=last)

    def of_queries(self, queries: np.ndarray) -> Self:
        return replace(self, neighbors=self.neighbors.of_queries(queries), last=self.last.of_owners(queries))

    def vote(self, p: float | None, class_weights: np.ndarray | None = None) -> Vote:
        """The fuzzy vote, or without `p` the crisp one.

        Of classes that tie, the one with the nearer neighbour wins, and then the first.
        """
        ballots, k = self.ballots(), self.neighbors.depth
        slots = ballots.queries * self.n_classes + ballots.classes
        totals = self._totals(ballots, p, class_weights)
        memberships = totals / totals.sum(axis=1, keepdims=True)
        nearest = np.full(totals.shape, k)
        np.minimum.at(nearest.reshape(-1), slots, ballots.places)
        nearest[memberships < memberships.max(axis=1, keepdims=True) - _ROUNDING] = k
        return Vote(nearest.argmin(axis=1).astype(np.int32), memberships)

    def weights(self, p: float | None, class_weights: np.ndarray | None = None) -> np.ndarray:
        """(queries, k): each listed neighbour's share of the vote. Unlisted rows that tie hold the rest."""
        distances, labels = self.neighbors.distances, self.labels[self.neighbors.indices]
        at_last = distances == distances[:, -1:]
        crowds = np.bincount(self.last.owners, self.last.counts, len(distances))
        weights = closeness(self.floored_distances, p) * np.where(
            at_last, (at_last.sum(axis=1) / crowds)[:, None], 1
        )
        if class_weights is not None:
            weights *= (class_weights if self.soft is None else self.soft @ class_weights)[labels]
        return weights / self._totals(self.ballots(), p, class_weights).sum(axis=1, keepdims=True)

    def ballots(self) -> Ballots:
        (distances, indices), k = self.neighbors, self.neighbors.depth
        is_first = np.diff(distances, axis=1, prepend=-1) > 0
        seats = np.maximum.accumulate(np.arange(distances.size) * is_first.ravel()).reshape(-1, k)
        inner = seats < seats[:, -1:]
        seats, labels, counts = Tally.of(
            (seats[inner], self.labels[indices[inner]], 1),
            (seats[self.last.owners, -1], self.last.items, self.last.counts),
        )
        crowds = np.bincount(seats, counts)[seats]
        if self.soft is None:
            return Ballots(seats // k, seats % k, crowds, labels, counts)
        holders, classes = np.nonzero(self.soft)
        lengths = np.bincount(holders)
        parts = ranges((np.cumsum(lengths) - lengths)[labels], lengths[labels])
        seats, crowds, counts = (np.repeat(array, lengths[labels]) for array in (seats, crowds, counts))
        return Ballots(
            seats // k, seats % k, crowds, classes[parts], counts * self.soft[holders, classes][parts]
        )

    def to_arrays(self) -> dict[str, np.ndarray]:
        # Distances stay float64, so that a stored poll votes exactly as a fresh one does.
        distances, indices = self.neighbors
        return {"distances": distances, "indices": indices.astype(np.int32), "last": np.array(self.last)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], labels: np.ndarray, n_classes: int) -> Self:
        """A poll that was taken without soft labels."""
        return cls(
            Neighbors(arrays["distances"], arrays["indices"]), Tally(*arrays["last"]), labels, n_classes
        )

    def _totals(self, ballots: Ballots, p: float | None, class_weights: np.ndarray | None) -> np.ndarray:
        near = closeness(self.floored_distances, p)
        weights = near[ballots.queries, ballots.places] * ballots.within(near.shape[1])
        totals = np.zeros((len(near), self.n_classes))
        np.add.at(totals.reshape(-1), ballots.queries * self.n_classes + ballots.classes, weights)
        return totals if class_weights is None else totals * class_weights
