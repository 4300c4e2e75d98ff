"""Labelled rows to classify by."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sae_fknn.neighbors.poll import Poll, Vote
from sae_fknn.neighbors.table import FeatureWeights, Neighbors, as_rows, check_k, without_self
from sae_fknn.neighbors.ties import Copies, Tally, through_ties
lazy from sae_fknn.neighbors.search import NeighborIndex  # loads numba

_BLOCK_VALUES = 1 << 20


class References:
    """`labels` holds class positions, and `soft_labels` is Keller's K. Leave `points` unchanged.

    The first rows vote with their `memberships`, if there are any, and not with their labels.
    """

    def __init__(
        self,
        points: np.ndarray,
        labels: np.ndarray,
        n_classes: int,
        soft_labels: int = 0,
        feature_weights: FeatureWeights = None,
        distance_floor: float = 0.0,
        memberships: np.ndarray | None = None,
    ) -> None:
        self.points, self.labels, self.n_classes = as_rows(points), labels, n_classes
        self.distance_floor = distance_floor
        self._copies = Copies.among(self.points)
        self._index = NeighborIndex(self._copies.distinct(self.points), feature_weights)
        self._vote_as(labels, None)
        soft = self._keller_labels(soft_labels) if soft_labels else None
        if memberships is not None and len(memberships):
            soft = (labels[:, None] == np.arange(n_classes)).astype(float) if soft is None else soft
            soft[: len(memberships)] = memberships
        if soft is not None:
            soft, positions = np.unique(soft, axis=0, return_inverse=True)
            self._vote_as(positions.ravel(), soft)

    def __len__(self) -> int:
        return len(self.points)

    @property
    def soft_labels(self) -> np.ndarray | None:
        """(references, classes), if Keller's soft labels are in use."""
        return None if self._soft is None else self._soft[self._voters]

    def poll(self, queries: np.ndarray, k: int) -> Poll:
        """The `k` nearest rows of each query, and all that tie with the last of them."""
        check_k(k, len(self))
        queries = as_rows(queries)
        listed = Neighbors(np.empty((len(queries), k)), np.empty((len(queries), k), np.intp))
        last = [Tally(*np.empty((3, 0), np.int64))]
        for block, found in self._search(queries, k):
            listed.distances[block], listed.indices[block] = self._copies.first_rows(found, k)
            lines, columns = np.nonzero(found.distances == listed.distances[block, -1:])
            voters = self._voters_by_point.of_owners(found.indices[lines, columns])
            last.append(Tally.of((block[lines[voters.owners]], voters.items, voters.counts)))
        return Poll(listed, Tally.of(*last), self._voters, self.n_classes, self._soft, self.distance_floor)

    def poll_others(self, rows: np.ndarray, k: int) -> Poll:
        """A poll for the references numbered `rows`. Each is left out by its index, so its copies stay in."""
        check_k(k, len(self) - 1, "other reference rows")
        poll = self.poll(self.points[rows], k + 1)
        is_among_last = np.flatnonzero(poll.neighbors.distances[:, -1] == 0)
        last = Tally.of(poll.last, (is_among_last, self._voters[rows[is_among_last]], -1))
        return replace(poll, neighbors=without_self(poll.neighbors, rows), last=last)

    def vote(
        self, queries: np.ndarray, k: int, p: float | None, class_weights: np.ndarray | None = None
    ) -> Vote:
        """`poll(queries, k).vote(p, class_weights)`, without holding every query's neighbours at once."""
        check_k(k, len(self))
        votes = [self.poll(block, k).vote(p, class_weights) for block in self._blocks(queries, k)]
        return Vote.joined(votes)

    def _search(self, queries: np.ndarray, k: int) -> Iterator[tuple[np.ndarray, Neighbors]]:
        return through_ties(self._index.nearest, queries, k, self._copies)

    def _vote_as(self, voters: np.ndarray, soft: np.ndarray | None) -> None:
        self._voters, self._soft = voters, soft
        self._voters_by_point = Tally.of((self._copies.points, voters, 1))

    def _keller_labels(self, k: int) -> np.ndarray:
        check_k(k, len(self) - 1, "other reference rows", "soft_labels")
        rows = np.arange(len(self))
        shares = [self.poll_others(block, k).vote(None).memberships for block in self._blocks(rows, k)]
        soft = 0.49 * np.concatenate(shares)
        soft[rows, self.labels] += 0.51
        return soft

    def _blocks(self, rows: np.ndarray, k: int) -> list[np.ndarray]:
        n_ballots = k if self._soft is None else k * np.count_nonzero(self._soft) // len(self._soft)
        return np.array_split(rows, 1 + len(rows) * (n_ballots + self.n_classes) // _BLOCK_VALUES)
