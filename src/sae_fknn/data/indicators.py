"""A table's inputs beside its numbers: one for each word, flags for gaps, and cycles of dates."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sae_fknn.data.moments import chunks

_MOST_WORDS, _FEWEST_WORDS = 256, 8  # for one column
_MOST_WORD_CELLS = 200_000_000  # rows × inputs; a large table keeps fewer words, so that it fits in memory
_YEAR, _WEEK, _DAY, _SHORTEST_MONTH = 365.2425, 7.0, 1.0, 28.0


def _no_columns() -> np.ndarray:
    return np.zeros(0, np.int64)


@dataclass(frozen=True)
class Indicators:
    """In order: 1 where a column holds a word, 1 where it has a gap, then cosines and sines of dates."""

    word_sources: np.ndarray = field(default_factory=_no_columns)  # ascending
    words: np.ndarray = field(default_factory=lambda: np.zeros(0))
    gap_sources: np.ndarray = field(default_factory=_no_columns)
    cycle_sources: np.ndarray = field(default_factory=_no_columns)
    periods: np.ndarray = field(default_factory=lambda: np.zeros(0))  # in days
    word_columns: np.ndarray = field(default_factory=_no_columns)  # also those that held only gaps

    @property
    def sources(self) -> np.ndarray:
        return np.concatenate([self.word_sources, self.gap_sources, self.cycle_sources, self.cycle_sources])

    def write(self, values: np.ndarray, inputs: np.ndarray) -> None:
        words, gaps, cosines, sines = self._parts(inputs)
        words[:] = values[:, self.word_sources] == self.words
        gaps[:] = np.isnan(values[:, self.gap_sources])
        if len(self.periods):
            angles = 2 * np.pi * (values[:, self.cycle_sources] / self.periods % 1)
            cosines[:], sines[:] = np.nan_to_num(np.cos(angles)), np.nan_to_num(np.sin(angles))

    def read(self, inputs: np.ndarray, values: np.ndarray) -> None:
        """Put the strongest words, and the gaps, into `values`."""
        words, gaps, _, _ = self._parts(inputs)
        for column in np.unique(self.word_sources):
            own = slice(*np.searchsorted(self.word_sources, [column, column + 1]))
            values[:, column] = self.words[own][words[:, own].argmax(axis=1)]
        values[:, self.gap_sources] = np.where(gaps > 0.5, np.nan, values[:, self.gap_sources])

    def _parts(self, inputs: np.ndarray) -> list[np.ndarray]:
        return np.split(
            inputs, np.cumsum([len(self.words), len(self.gap_sources), len(self.periods)]), axis=1
        )


def fit_indicators(values: np.ndarray, kinds: Sequence[str]) -> Indicators:
    word_columns, date_columns = (np.flatnonzero(np.array(kinds) == kind) for kind in ("word", "date"))
    room = _MOST_WORD_CELLS // max(1, len(values) * len(word_columns))
    limit = min(max(room, _FEWEST_WORDS), _MOST_WORDS)
    words = [_commonest(values[:, column], limit) for column in word_columns]
    periods = [_periods(values[:, column]) for column in date_columns]
    has_gap = np.any([np.isnan(values[rows]).any(axis=0) for rows in chunks(values)], axis=0)
    return Indicators(
        word_sources=np.repeat(word_columns, [len(own) for own in words]),
        words=np.concatenate([np.zeros(0), *words]),
        gap_sources=np.array(
            [c for c in np.flatnonzero(has_gap) if not np.isnan(values[:, c]).all()], np.int64
        ),
        cycle_sources=np.repeat(date_columns, [len(own) for own in periods]),
        periods=np.concatenate([np.zeros(0), *periods]),
        word_columns=word_columns,
    )


def _commonest(cells: np.ndarray, limit: int) -> np.ndarray:
    words, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    # A column with no word keeps one input, always 0, so that no table is left without any.
    return words[np.argsort(-counts, kind="stable")[:limit]] if len(words) else np.array([np.nan])


def _periods(cells: np.ndarray) -> list[float]:
    """The cycles that the dates go through more than once, and not always at one point."""
    days = np.unique(cells[~np.isnan(cells)]).astype(np.float64)
    if len(days) < 2:
        return []
    # The first of each month falls on any weekday, which means nothing.
    periods = (_YEAR, _WEEK, _DAY) if np.diff(days).min() < _SHORTEST_MONTH else (_YEAR, _DAY)
    return [
        period
        for period in periods
        if np.ptp(days) > period and abs(np.exp(2j * np.pi * days / period).mean()) < 0.999
    ]
