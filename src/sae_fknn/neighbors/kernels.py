"""The compiled loops of the search. They share a file because numba's cache watches only one.

A query's best rows so far are a max-heap on (squared distance, row), so its k-th distance is at the root.
"""

from typing import NamedTuple

import numpy as np

from sae_fknn.compiling import compiled

_TILE_QUERIES = 256
_TILE_REFERENCES = 512
_FLOAT32_UNDERFLOW = 1e-30
_FLOAT64_UNDERFLOW = 1e-300


class Cells(NamedTuple):
    # A probe is (−2 × sketch, squared length). Its product with (query sketch, 1) is the squared distance
    # less the query's squared length.
    probes: np.ndarray  # (references, width + 1), cell by cell, with lengths shortened by the slack
    rows: np.ndarray  # (references,) the reference row behind each probe
    starts: np.ndarray  # (cells + 1,) where each cell begins
    centre_probes: np.ndarray  # (cells, width + 1)
    separations: np.ndarray  # (cells, cells) squared distances between centres, rounded up
    reach: float  # the greatest squared length of a reference
    slack: float


@compiled("reassoc")
def centre_rows(rows: np.ndarray, mean: np.ndarray, stretch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`(rows − mean) × stretch` in float64, and each result's squared length."""
    centred, lengths = np.empty(rows.shape), np.empty(len(rows))
    for row in range(len(rows)):
        length = 0.0
        for feature in range(len(mean)):
            value = (rows[row, feature] - mean[feature]) * stretch[feature]
            centred[row, feature] = value
            length += value * value
        lengths[row] = length
    return centred, lengths


@compiled("reassoc")
def _squared_distance(references: np.ndarray, row: int, query: np.ndarray, weights: np.ndarray) -> float:
    total = 0.0
    for feature in range(len(query)):
        difference = references[row, feature] - query[feature]
        total += difference * difference * weights[feature]
    return total


@compiled()
def _offer(squares: np.ndarray, rows: np.ndarray, square: float, row: int) -> None:
    """Put the row in place of the heap's worst, if it is better."""
    if square > squares[0] or (square == squares[0] and row > rows[0]):
        return
    slot, child = 0, 1
    while child < len(rows):
        other = min(child + 1, len(rows) - 1)
        if squares[other] > squares[child] or (
            squares[other] == squares[child] and rows[other] > rows[child]
        ):
            child = other
        if square > squares[child] or (square == squares[child] and row > rows[child]):
            break
        squares[slot], rows[slot] = squares[child], rows[child]
        slot, child = child, 2 * child + 1
    squares[slot], rows[slot] = square, row


@compiled()
def sort_heaps(squares: np.ndarray, rows: np.ndarray) -> None:
    for query in range(len(rows)):
        for last in range(rows.shape[1] - 1, 0, -1):
            worst_square, worst_row = squares[query, 0], rows[query, 0]
            _offer(squares[query, :last], rows[query, :last], squares[query, last], rows[query, last])
            squares[query, last], rows[query, last] = worst_square, worst_row


@compiled()
def measure_all(
    references: np.ndarray, weights: np.ndarray, queries: np.ndarray, squares: np.ndarray, rows: np.ndarray
) -> None:
    """Fill the heaps by measuring every pair."""
    for row in range(len(references)):
        for query in range(len(queries)):
            square = _squared_distance(references, row, queries[query], weights)
            if square < squares[query, 0]:
                _offer(squares[query], rows[query], square, row)


@compiled()
def _any_within(bounds: np.ndarray, cut: np.float32) -> bool:
    # No early exit, so that the loop is vectorised.
    found = False
    for position in range(len(bounds)):
        found |= bounds[position] <= cut
    return found


@compiled()
def measure_survivors(
    references: np.ndarray,
    weights: np.ndarray,
    queries: np.ndarray,
    squares: np.ndarray,
    rows: np.ndarray,
    cells: Cells,
    sketches: np.ndarray,
    scale: float,
    scores: np.ndarray,
    homes: np.ndarray,
    due: np.ndarray,
) -> None:
    """Offer each query the rows that no bound rules out, from the cells that are `due` (cells, queries)."""
    width, slack = sketches.shape[1], cells.slack
    chosen = np.empty(len(queries), np.intp)
    gathered = np.empty((_TILE_QUERIES, width), np.float32)
    buffer = np.empty(_TILE_QUERIES * _TILE_REFERENCES, np.float32)
    for cell in range(len(due)):
        n_chosen = 0
        for query in range(len(queries)):
            if due[cell, query]:
                # The cell lies beyond the plane halfway between its centre and the query's nearest centre.
                home = homes[query]
                margin = slack * (sketches[query, -1] + cells.reach) + _FLOAT32_UNDERFLOW
                gap = scores[cell, query] - scores[home, query] - 4 * margin
                limit = _limit(squares[query, 0], scale) + margin
                chosen[n_chosen] = query
                n_chosen += not (gap > 0 and gap * gap > 4 * cells.separations[cell, home] * limit)
        for first in range(0, n_chosen, _TILE_QUERIES):
            n_queries = min(_TILE_QUERIES, n_chosen - first)
            for line in range(n_queries):
                query = chosen[first + line]
                for column in range(width):
                    gathered[line, column] = sketches[query, column]
                gathered[line, -1] = 1
            for start in range(cells.starts[cell], cells.starts[cell + 1], _TILE_REFERENCES):
                count = min(_TILE_REFERENCES, cells.starts[cell + 1] - start)
                tile = buffer[: n_queries * count].reshape(n_queries, count)
                np.dot(gathered[:n_queries], cells.probes[start : start + count].T, tile)
                for line in range(n_queries):
                    query = chosen[first + line]
                    length = sketches[query, -1] * (1 - slack)
                    cut = _cut(squares[query, 0], scale, length)
                    if not _any_within(tile[line], cut):
                        continue
                    for position in range(count):
                        if tile[line, position] <= cut:
                            row = cells.rows[start + position]
                            square = _squared_distance(references, row, queries[query], weights)
                            if square <= squares[query, 0]:
                                _offer(squares[query], rows[query], square, row)
                                cut = _cut(squares[query, 0], scale, length)


@compiled()
def _limit(square: float, scale: float) -> float:
    """A squared distance in the units of the sketches, rounded up."""
    return (square + _FLOAT64_UNDERFLOW) * scale * scale + _FLOAT32_UNDERFLOW


@compiled()
def _cut(square: float, scale: float, length: float) -> np.float32:
    """The largest product with a probe that a row within `square` of the query can have."""
    return np.float32(np.inf if length == np.inf else _limit(square, scale) - length)
