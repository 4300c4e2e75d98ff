"""Means and deviations of columns, which gaps and wild cells do not move."""

import numpy as np

_CHUNK_VALUES = 1 << 20
_SURVEYED_ROWS = 20_000
_WILD_SPREADS = 30.0  # 20 deviations of a normal column
_LEAST_TAME_SHARE = 0.8


def chunks(values: np.ndarray) -> list[slice]:
    step = max(1, _CHUNK_VALUES // max(1, values.shape[1]))
    return [slice(start, start + step) for start in range(0, len(values), step)]


def tame_range(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's median, and the distance from it beyond which a cell is wild."""
    count = min(_SURVEYED_ROWS, max(1000, 4 * _CHUNK_VALUES // max(1, values.shape[1])))
    if len(values) > count:
        values = values[np.random.default_rng(0).choice(len(values), count, replace=False)]
    cells = np.array(values.T, np.float64, order="C")  # (columns, rows)
    cells.sort()  # gaps go last
    columns, known = np.arange(len(cells)), (~np.isnan(cells)).sum(axis=1)
    last = np.maximum(known - 1, 0)
    medians = np.nan_to_num(cells[columns, last // 2])
    distances = np.abs(cells - medians[:, None])
    distances.sort()
    # Among the cells that differ from the median, so that a column of mostly zeros has a spread too.
    spread = distances[columns, ((distances == 0).sum(axis=1) + last) // 2]
    spread = np.maximum(spread, distances[columns, (_LEAST_TAME_SHARE * last).astype(int)] / 2)
    return medians, np.where(spread > 0, _WILD_SPREADS * spread, np.inf)


def tame_moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and deviation. The deviation is 0 if the column is empty or never really varies."""
    medians, reach = tame_range(values)
    counts, sums, squares = np.zeros((3, values.shape[1]))
    for rows in chunks(values):
        shifted = values[rows] - medians
        tame = np.abs(shifted) <= reach
        shifted[~tame] = 0
        counts += tame.sum(axis=0)
        sums += shifted.sum(axis=0)
        squares += np.einsum("rc,rc->c", shifted, shifted)
    shifts = sums / np.maximum(counts, 1)
    deviations = np.sqrt(np.maximum(squares / np.maximum(counts, 1) - shifts**2, 0))
    rounding = 4 * np.spacing(np.abs(medians))
    return medians + shifts, np.where(deviations <= rounding, 0.0, deviations)
