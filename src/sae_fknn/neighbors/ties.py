"""Finding every row that ties for a query's last place, in bounded time and memory."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

import numpy as np

from sae_fknn.neighbors.table import Neighbors

_BLOCK_NEIGHBORS = 1 << 19
_DEEPER = 4


class Tally(NamedTuple):
    """How often each (owner, item) pair occurs, sorted by both. Counting is exact, whatever the order."""

    owners: np.ndarray
    items: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, *parts: tuple[np.ndarray, np.ndarray, np.ndarray | int]) -> Self:
        """Add up parts of the form (owners, items, counts)."""
        columns = zip(*(np.broadcast_arrays(*part) for part in parts), strict=True)
        owners, items, counts = (np.concatenate(column, dtype=np.int64) for column in columns)
        keys = owners * (items.max(initial=0) + 1) + items
        order = np.argsort(keys, kind="stable")  # quick on the nearly sorted
        firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        totals = np.add.reduceat(counts[order], firsts)
        kept = order[firsts[totals > 0]]
        return cls(owners[kept], items[kept], totals[totals > 0])

    def of_owners(self, owners: np.ndarray) -> Self:
        """The entries of each of `owners` in turn, now owned by its position among them."""
        starts = np.searchsorted(self.owners, owners)
        lengths = np.searchsorted(self.owners, owners, "right") - starts
        entries = ranges(starts, lengths)
        return type(self)(
            np.repeat(np.arange(len(owners)), lengths), self.items[entries], self.counts[entries]
        )


class Copies(NamedTuple):
    """Equal rows as one point, so that a search meets them once. Points go by their first rows."""

    points: np.ndarray  # (rows,) the point of each row
    rows: np.ndarray  # (rows,) point by point
    starts: np.ndarray  # (points,) where each begins in `rows`
    counts: np.ndarray  # (points,)

    @classmethod
    def among(cls, values: np.ndarray) -> Self:
        # Equal rows project alike. A pair that is missed stays two points, which costs only time.
        keys = np.einsum("ij,j->i", values, np.random.default_rng(0).random(values.shape[1]))
        own = np.arange(len(values))
        if len(np.unique(keys)) == len(keys):
            return cls(own, own, own, np.ones_like(own))
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
        leaders = firsts[groups]
        followers = np.flatnonzero(leaders != own)
        for block in np.array_split(followers, 1 + len(followers) * values.shape[1] // _BLOCK_NEIGHBORS):
            unequal = block[(values[block] != values[leaders[block]]).any(axis=1)]
            leaders[unequal] = unequal
        points = (np.cumsum(leaders == own) - 1)[leaders]
        counts = np.bincount(points)
        return cls(points, np.argsort(points, kind="stable"), np.cumsum(counts) - counts, counts)

    def distinct(self, values: np.ndarray) -> np.ndarray:
        return values if len(self.counts) == len(values) else values[self.rows[self.starts]]

    def first_rows(self, found: Neighbors, k: int) -> Neighbors:
        """The first `k` rows of the points that were found."""
        counts = self.counts[found.indices]
        taken = np.clip(k - (np.cumsum(counts, axis=1) - counts), 0, counts).ravel()
        rows = self.rows[ranges(self.starts[found.indices].ravel(), taken)]
        return Neighbors(np.repeat(found.distances.ravel(), taken).reshape(-1, k), rows.reshape(-1, k))

    def kth_distances(self, found: Neighbors, k: int) -> np.ndarray:
        """(queries, 1): how far the k-th row of the points that were found is."""
        nearer = (np.cumsum(self.counts[found.indices], axis=1) < k).sum(axis=1, keepdims=True)
        return np.take_along_axis(found.distances, nearer, axis=1)


def through_ties(
    nearest: Callable[[np.ndarray, int], Neighbors], queries: np.ndarray, k: int, copies: Copies
) -> Iterator[tuple[np.ndarray, Neighbors]]:
    """Blocks of query numbers, with lists of points that miss none as near as the k-th row."""
    pending, depth, n_points = np.arange(len(queries)), k + 1, len(copies.counts)
    while len(pending):
        depth, tied = min(depth, n_points), []
        for block in np.array_split(pending, 1 + len(pending) * depth // max(depth + 1, _BLOCK_NEIGHBORS)):
            found = nearest(queries if len(block) == len(queries) else queries[block], depth)
            is_whole = (found.distances[:, -1] > copies.kth_distances(found, k)[:, 0]) | (depth == n_points)
            tied.append(block[~is_whole])
            yield block[is_whole], found.of_queries(is_whole)
        pending, depth = np.concatenate(tied), depth * _DEEPER


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`range(start, start + length)` for each pair, joined."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
