"""Which equal rows are copies, and which are equal by nature, as in a table of a few categories."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

_CHUNK_VALUES = 1 << 16
_SURVEYED_VALUES = 1_000_000
# A row has 1, 2, 3, or more repeats by chance less than once in 20 if it expects fewer than these (Poisson).
_TOO_FEW_EXPECTED = np.array([0.05, 0.32, 0.67, 1.0])
# A row that recurs this often, in both senses, is a category of its own: a floor, a default, a blank.
_COMMON_COUNT, _COMMON_SHARE = 20, 0.01
_MOST_FLOORS, _MOST_CATEGORIES = 2, 16
# Matching on such a value proves little, and the zeros of one-hot or sparse columns go together.
_USUAL_SHARE = 0.75
_FEWEST_ROWS_TO_SHOW_REPETITION = 20
_MOST_REPETITIONS = 10  # of a table of few kinds of row; more is a design with replicates


class Copies(NamedTuple):
    groups: np.ndarray  # (rows,) a number that only a row's copies share, from 0 in order of appearance
    keys: np.ndarray  # (rows,) `row_keys`, but 0 where an equal row could be chance, and so need be no copy


def row_keys(values: np.ndarray) -> np.ndarray:
    """A nonzero uint64 hash of each row's numbers, whatever type holds them."""
    weights = _mixed(np.arange(1, values.shape[1] + 1, dtype=np.uint64)) | np.uint64(1)
    of_bytes = _cell_keys(np.arange(256)) if values.dtype == np.uint8 else None
    keys = np.empty(len(values), np.uint64)
    step = max(1, _CHUNK_VALUES // values.shape[1])
    for start in range(0, len(values), step):
        chunk = values[start : start + step]
        keys[start : start + step] = (
            _cell_keys(chunk) if of_bytes is None else of_bytes.take(chunk)
        ) @ weights
    return keys | np.uint64(1)


def distinct_rows(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first of each set of equal rows, in an order that ignores the rows' own, and each row's set."""
    return np.unique(row_keys(values), return_index=True, return_inverse=True)[1:]


def find_copies(values: np.ndarray, labels: np.ndarray | None = None) -> Copies:
    """`labels`, as positions, tell the copies apart where a whole table of categories was repeated."""
    keys, rows = row_keys(values), np.arange(len(values))
    _, first, kinds, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    distinctive = _beyond_chance(values, first, counts)[kinds]
    leaders = np.where(distinctive, first[kinds], rows)
    natural = rows[~distinctive]
    if len(natural) and _repetitions(counts) > 1:
        labelled_kinds = kinds if labels is None else kinds + len(first) * labels.astype(np.int64)
        leaders[natural] = natural[_leaders_of_repeated(labelled_kinds[natural])]
    return Copies((np.cumsum(leaders == rows, dtype=np.int32) - 1)[leaders], keys * distinctive)


def copy_groups(values: np.ndarray, labels: np.ndarray | None = None) -> np.ndarray:
    return find_copies(values, labels).groups


def _cell_keys(cells: np.ndarray) -> np.ndarray:
    numbers = np.add(cells, 0.0, dtype=np.float64)  # −0 becomes 0
    numbers[np.isnan(numbers)] = np.nan  # one of NaN's many bit patterns
    return _mixed(numbers.view(np.uint64))


def _mixed(bits: np.ndarray) -> np.ndarray:
    for _ in range(2):
        bits ^= bits >> np.uint64(32)
        bits *= np.uint64(0x9E3779B97F4A7C15)
    return bits ^ (bits >> np.uint64(29))


def _repetitions(counts: np.ndarray) -> int:
    """How many times the table was repeated as a whole: chance does not give counts a common factor."""
    if len(counts) < _FEWEST_ROWS_TO_SHOW_REPETITION:
        return 1
    usual = int(np.bincount(counts).argmax())
    factors = np.flatnonzero(usual % np.arange(1, usual + 1) == 0) + 1
    return next(int(factor) for factor in factors[::-1] if np.mean(counts % factor == 0) > 0.9)


def _leaders_of_repeated(kinds: np.ndarray) -> np.ndarray:
    """In a table that was repeated n times, every n rows of one kind stand for one. The first leads them."""
    counts = np.unique(kinds, return_counts=True)[1]
    size = _repetitions(counts)
    if size > max(_MOST_REPETITIONS, len(counts) / _MOST_REPETITIONS):
        size = 1
    order, places = np.argsort(kinds, kind="stable"), np.arange(len(kinds))
    ranks = places - np.repeat(np.cumsum(counts) - counts, counts)
    leaders = np.empty_like(order)
    leaders[order] = order[places - ranks % size]
    return leaders


def _beyond_chance(values: np.ndarray, first: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Whether each distinct row would seldom recur, were each cell drawn from its column."""
    shares, originals = counts / len(values), np.maximum(counts // _repetitions(counts), 1)
    common = (originals >= _COMMON_COUNT) & (shares >= _COMMON_SHARE)
    surveyed = slice(max(200, _SURVEYED_VALUES // values.shape[1]))  # in order of their hash, so at random
    sample = _cell_keys(np.ascontiguousarray(values[first[surveyed]].T))  # (columns, rows)
    variety = 1 + np.count_nonzero(np.diff(np.sort(sample)), axis=1)
    # Several such rows among measurements that otherwise never recur are more likely an oversampled class.
    if common.sum() > _MOST_FLOORS and np.mean(originals == 1) > 0.5 and variety.max() > _MOST_CATEGORIES:
        common[:] = False
    too_few = _TOO_FEW_EXPECTED[np.clip(originals - 2, 0, 3)]
    expected = np.full(len(first), float(originals.sum()))
    undecided = np.flatnonzero(~common)
    for column, levels, level_shares in _independent_columns(sample, variety, counts[surveyed]):
        cells = _cell_keys(values[first[undecided], column])
        places = np.searchsorted(levels, cells).clip(max=len(levels) - 1)
        share = np.maximum(level_shares[places] * (levels[places] == cells), shares[undecided])
        expected[undecided] *= np.where(share > _USUAL_SHARE, 1.0, share)
        undecided = undecided[expected[undecided] >= too_few[undecided]]
        if len(undecided) == 0:
            break
    return (expected < too_few) & ~common


def _independent_columns(
    sample: np.ndarray, variety: np.ndarray, counts: np.ndarray
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Columns, most varied first, with their sorted cell keys and shares, but for those that others imply."""
    weights = counts / counts.sum()
    n_cells, cells = 1, np.zeros(len(weights), np.int64)
    for column in np.argsort(-variety, kind="stable").tolist():
        levels, codes = np.unique(sample[column], return_inverse=True)
        # While the columns so far leave many rows alike, one that parts none of them says nothing new.
        if 2 * n_cells <= len(weights):
            finer, cells = np.unique(cells * len(levels) + codes, return_inverse=True)
            if len(finer) == n_cells:
                continue
            n_cells = len(finer)
        yield column, levels, np.bincount(codes, weights)
