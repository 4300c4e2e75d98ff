"""Short sketches of some training rows, made without the network, and how far new rows lie from them.

Training folds whatever it was not taught onto the classes that it knows. So the code cannot tell a strange
row, or a class that was added later, and these can.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sae_fknn.data.dataset import Dataset, ImageShape
from sae_fknn.data.moments import chunks
from sae_fknn.data.scaling import Scaling
from sae_fknn.data.textures import textures

MOST_SKETCHES = 5000
_WIDTH = 128  # more inputs are summed at random into this many numbers, which about keeps distances
_FEWEST_OF_A_CLASS = 20
_FALSE_ALARMS = 0.01
_FOLDS = 5
_SHRINKAGE = 0.02  # of the mean variance, so that no direction is stretched without end
_LEAST_LIMIT = 0.05  # nearer than this is rounding
_LEAST_SPREAD = 0.01  # of a texture
_LEAST_CHANGE_OF_UNITS = math.log(2)
_TAIL_ROWS, _HEAVIER_TAIL = 20, 1.5  # the rows by which a limit is placed; real tails fall more slowly
_QUERIES = 500  # at a time


@dataclass(frozen=True)
class Sketches:
    rows: np.ndarray  # (sketches,) the references that were sketched
    # (sketches, width): the inputs or their sums; then a picture's textures, or the size of a row's numbers.
    points: np.ndarray
    slots: np.ndarray  # (inputs,) the sum that each is added to, from 1; negative if it is subtracted
    usual: np.ndarray  # the mean and deviation of pixels; or each column's mean log size, NaN if it has none
    # (2, width, width), for those two parts. After either map, a familiar row lies within 1 of some sketch.
    gauges: np.ndarray

    @classmethod
    def of(cls, dataset: Dataset, seed: int) -> Self | None:
        """None if the rows are too few to say what is usual."""
        generator, scaling, shape = np.random.default_rng(seed), dataset.scaling, dataset.image_shape
        rows = generator.permutation(np.unique(dataset.groups[dataset.split.train], return_index=True)[1])
        if len(rows) < _FOLDS:
            return None
        rows, n_inputs = sketched_rows(rows, dataset.labels[rows], MOST_SKETCHES), scaling.n_inputs
        slots = (generator.permutation(n_inputs) % _WIDTH + 1) * generator.choice([-1, 1], n_inputs)
        some, has_textures = dataset.values[rows[: 20 + (1 << 22) // n_inputs]], shape and scaling.is_uniform
        if has_textures:
            usual = np.array([(inputs := scaling.apply(some)).mean(), inputs.std() or 1])
        else:
            kinds = np.array(dataset.schema.kinds or "number")
            usual = np.where(kinds == "number", _mean(_log_sizes(some), 0, np.nan), np.nan)
        nothing = np.empty(0)
        blank = cls(rows.astype(np.int32), nothing, slots.astype(np.int16), usual.astype(np.float32), nothing)
        points, cut = blank.draw(dataset.values[rows], scaling, shape), blank.n_plain
        gauges = np.zeros((2, points.shape[1], points.shape[1]), np.float32)
        false_alarms = _FALSE_ALARMS / 2 if has_textures else _FALSE_ALARMS
        gauges[0, :cut, :cut] = _gauge(points[:, :cut], false_alarms)
        if has_textures:
            spreads = points[:, cut:].std(0) + _LEAST_SPREAD
            gauges[1, cut:, cut:] = _gauge(points[:, cut:] / spreads, false_alarms) / spreads[:, None]
        else:
            gauges[1, cut, cut] = 1 / max(points[:, cut].std(), _LEAST_CHANGE_OF_UNITS)
        return replace(blank, points=points, gauges=gauges)

    @property
    def n_plain(self) -> int:
        """How many of a sketch's numbers stand for the inputs themselves."""
        return min(len(self.slots), _WIDTH)

    def draw(self, values: np.ndarray, scaling: Scaling, shape: ImageShape | None) -> np.ndarray:
        order = np.argsort(np.abs(self.slots), kind="stable")
        signs, starts = np.sign(self.slots[order]), np.unique(np.abs(self.slots[order]), return_index=True)[1]

        def drawn(rows: np.ndarray) -> np.ndarray:
            inputs = scaling.apply(rows)
            if shape and scaling.is_uniform:
                rest = textures(((inputs - self.usual[0]) / self.usual[1]).reshape(-1, *shape))
            else:  # numbers in too large a unit crowd near zero, where scaled rows may well be usual
                rest = _mean(_log_sizes(rows) - self.usual, 1, 0.0)[:, None]
            return np.hstack(
                [np.add.reduceat(inputs.take(order, 1) * signs, starts, 1), rest], dtype=np.float32
            )

        return np.concatenate([drawn(values[rows]) for rows in chunks(values)])

    def are_unfamiliar(self, points: np.ndarray) -> np.ndarray:
        found = np.zeros(len(points), bool)
        for gauge in self.gauges:
            gauge = gauge[:, gauge.any(0)]
            unsettled = np.flatnonzero(~found)
            # Most rows lie near one of the first few sketches, and need not meet the rest.
            for part in np.split(self.points, [100, 700]):
                if len(part) and len(unsettled):
                    unsettled = unsettled[_nearest(points[unsettled], part, gauge) > 1]
            found[unsettled] = True
        return found


def sketched_rows(rows: np.ndarray, labels: np.ndarray, most: int) -> np.ndarray:
    """The first `most` of these shuffled rows, and further ones of rare classes."""
    by_class = np.argsort(labels, kind="stable")
    ranks = np.empty(len(rows), np.intp)
    ranks[by_class] = np.arange(len(rows)) - np.searchsorted(labels[by_class], labels[by_class])
    return rows[(np.arange(len(rows)) < most) | (ranks < _FEWEST_OF_A_CLASS)]


def _log_sizes(values: np.ndarray) -> np.ndarray:
    sizes = np.abs(values, dtype=np.float64)
    return np.log(sizes, out=np.full(values.shape, np.nan), where=sizes > 0)


def _mean(values: np.ndarray, axis: int, of_none: float) -> np.ndarray:
    counts = np.count_nonzero(values == values, axis)
    return np.divide(np.nansum(values, axis), counts, out=np.full(len(counts), of_none), where=counts > 0)


def _gauge(points: np.ndarray, false_alarms: float) -> np.ndarray:
    """A whitening, scaled so that about this share of held-out rows has no other row within 1."""
    held_out = []
    for fold in range(_FOLDS):
        is_held = np.arange(len(points)) % _FOLDS == fold
        whitening = _whitening(points[~is_held])
        held_out.append(_nearest(points[is_held], points, whitening, np.flatnonzero(is_held)))
    return _whitening(points) / max(_limit(np.concatenate(held_out), false_alarms), _LEAST_LIMIT)


def _whitening(points: np.ndarray) -> np.ndarray:
    centered = points - points.mean(0, np.float64)
    variances, axes = np.linalg.eigh(centered.T @ centered / len(points))
    floor = (_SHRINKAGE + points.shape[1] / len(points)) * (variances.mean() or 1)
    return (axes / np.sqrt(variances + floor)).astype(np.float32)


def _limit(distances: np.ndarray, false_alarms: float) -> float:
    """Where too few rows lie beyond it to place it, the tail is taken to fall exponentially."""
    seen = min(max(false_alarms, _TAIL_ROWS / len(distances)), 0.5)
    start = float(np.quantile(distances, 1 - seen))
    # Capped, so that one wild row does not move the limit.
    excess = np.minimum(np.sort(distances)[-math.ceil(seen * len(distances)) :] - start, start).mean()
    return start + _HEAVIER_TAIL * float(excess) * math.log(seen / false_alarms)


def _nearest(
    queries: np.ndarray, points: np.ndarray, gauge: np.ndarray, themselves: np.ndarray | None = None
) -> np.ndarray:
    """Each query's distance to the nearest point, but for the point that it is itself."""
    center = np.median(points[:100], 0)
    points, squares = (points - center) @ gauge, np.empty(len(queries), np.float32)
    halves = np.square(points).sum(1) / 2
    for start in range(0, len(queries), _QUERIES):
        rows = slice(start, start + _QUERIES)
        block = (queries[rows] - center) @ gauge
        closeness = block @ points.T
        closeness -= halves
        if themselves is not None:
            closeness[np.arange(len(block)), themselves[rows]] = -np.inf
        squares[rows] = np.square(block - points[closeness.argmax(1)]).sum(1)
    return np.sqrt(squares)
