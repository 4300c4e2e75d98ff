"""A table's cells, whatever held them, with the means to say where a bad one lies."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from sae_fknn.data.readers.limits import check_size
from sae_fknn.data.readers.tables.spelling import listed, name_key, proven_decimals
from sae_fknn.data.words import GAPS, GAPS_AMONG_NUMBERS, meaning
from sae_fknn.errors import UserError
from sae_fknn.spec.data import Column, ReadOptions

_log = logging.getLogger(__name__)


class Texts(NamedTuple):
    """A column as its distinct spellings, so that each is looked at once."""

    distinct: list[str]
    codes: np.ndarray  # (rows,) positions in `distinct`

    @classmethod
    def of(cls, cells: pd.Series) -> Texts:
        try:
            codes, distinct = pd.factorize(cells)
        except TypeError:  # cells such as lists cannot be hashed
            codes, distinct = pd.factorize(cells.map(str, na_action="ignore"))
        spelt = distinct.astype(str).tolist() if distinct.dtype.kind == "M" else distinct.tolist()
        texts = [
            text.decode(errors="backslashreplace") if isinstance(text, bytes) else text for text in spelt
        ]
        return cls([*(str(text).strip() for text in texts), ""], np.where(codes < 0, len(texts), codes))

    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.distinct))

    def tolist(self) -> list[str]:
        return np.array(self.distinct, object)[self.codes].tolist()


class Cells:
    """Rows and columns are counted from 0. A lenient table has no options to settle doubts with."""

    def __init__(
        self,
        source: Path | str,
        frame: pd.DataFrame,
        header: list[str] | None,
        options: ReadOptions,
        *,
        lenient: bool = False,
        usual_label: Column | None = None,
    ) -> None:
        self.source, self.frame, self.header, self.options = source, frame, header, options
        self.lenient, self.usual_label = lenient, usual_label
        self.n_rows, self.width = frame.shape
        check_size(source, self.n_rows, self.width)
        self._dtypes = frame.dtypes.tolist()
        self._texts: dict[int, Texts] = {}
        self._missing = {meaning(cell) for cell in options.missing}
        self._missing_numbers = [float(cell) for cell in self._missing if not isinstance(cell, str)]

    def name(self, column: int) -> str:
        return self.header[column] if self.header and column < len(self.header) else ""

    def describe(self, column: int) -> str:
        return f"column {column + 1}" + (f" ({self.name(column)!r})" if self.name(column) else "")

    def line(self, row: int) -> int:
        return row + 1

    def error(self, row: int, column: int, message: str) -> UserError:
        return UserError(f"{self.source}, row {self.line(row)}, {self.describe(column)}: {message}")

    def doubt(self, column: int, texts: Texts, text: str, problem: str) -> None:
        """Refuse a cell that can be read in two ways, if an option could settle it."""
        if not self.lenient:
            row = int(np.argmax(texts.codes == texts.distinct.index(text)))
            raise self.error(row, column, f"{text!r} {problem}.")

    def spread(
        self, column: int, texts: Texts, values: list[float | None], problem: str, option: str
    ) -> np.ndarray:
        """Each row's value, from each spelling's. One that has none is refused, or if lenient is a gap."""
        numbers = np.array(values, float)
        strays = (np.array([bool(text) for text in texts.distinct]) & ~np.isfinite(numbers))[texts.codes]
        if strays.any():
            row = int(strays.argmax())
            problem = f"{texts.distinct[texts.codes[row]][:40]!r} {problem}"
            if not self.lenient:
                advice = f"Correct it, or set the `{option}` option (in training, also `words` or `ignore`)."
                raise self.error(row, column, f"{problem}. {advice}")
            self.note(
                f"in {self.describe(column)}, {problem}. Such cells ({strays.sum():,}) are taken as gaps."
            )
        return np.where(strays, np.nan, numbers[texts.codes])

    def note(self, message: str) -> None:
        _log.warning("%s: %s", self.source, message)

    def find(self, wanted: Column) -> int | None:
        return find_column(self.header, self.width, wanted)

    def chosen(self, wanted: Column, option: str) -> int:
        if (column := self.find(wanted)) is None:
            names = f" or a name ({listed(self.header)})" if self.header else ""
            raise UserError(
                f"{self.source} has no column {wanted!r}. "
                f"The `{option}` option takes a position from 1 to {self.width}{names}."
            )
        return column

    def by_name(self, columns: list[int], names: list[str]) -> list[int]:
        exact = defaultdict(list)
        for column in columns:
            exact[self.name(column)].append(column)
        loose = defaultdict(list)
        for column in columns if any(name not in exact for name in names) else []:
            loose[name_key(self.name(column))].append(column)
        matches = [exact.get(name) or loose[name_key(name)] for name in names]
        if missing := [name for name, match in zip(names, matches, strict=True) if not match]:
            advice = "" if self.lenient else ", or check the `header` option"
            raise UserError(
                f"{self.source} lacks the training data's column {listed(missing)}. Add or rename it{advice}."
            )
        found = [column for match in matches for column in match]
        if len(found) != len(names) or len(set(found)) != len(found):
            twice = next(match[0] for match in matches if len(match) > 1 or found.count(match[0]) > 1)
            raise UserError(
                f"{self.source}: the name of {self.describe(twice)} fits more than one column. "
                "Rename one, or give its position to the `ignore` option."
            )
        return found

    def is_categorical(self, column: int) -> bool:
        return isinstance(self._dtypes[column], pd.CategoricalDtype)

    def numbers(self, column: int) -> np.ndarray | None:
        """The cells, if the container holds them as numbers."""
        kind = self._dtypes[column].kind
        if kind == "m":
            return (self.frame.iloc[:, column] / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)
        if kind not in "iuf":
            return None
        if self._wide_block is not None:
            numbers = self._wide_block[column]
        else:
            numbers = self.frame.iloc[:, column].to_numpy(float, na_value=np.nan)
        if self._missing_numbers:
            return np.where(np.isin(numbers, self._missing_numbers), np.nan, numbers)
        return numbers

    def texts(self, column: int) -> Texts:
        """With "" for every gap."""
        if column not in self._texts:
            cells = self.frame.iloc[:, column]
            is_rounded = cells.dtype.kind == "f" and (cells.abs() >= 2.0**53).any()
            self._texts[column] = self._blanked(self.written(column) if is_rounded else Texts.of(cells), GAPS)
        return self._texts[column]

    def value_texts(self, column: int) -> Texts:
        """With "" also for the words that are gaps only among numbers and dates."""
        return self._blanked(self.texts(column), GAPS_AMONG_NUMBERS)

    def written(self, column: int) -> Texts:
        """As the container spells them, with `NA` and leading zeros."""
        return Texts.of(self.frame.iloc[:, column])

    def _blanked(self, texts: Texts, gaps: Collection[str]) -> Texts:
        missing = self._missing
        is_gap = (text.lower() in gaps or (missing and meaning(text) in missing) for text in texts.distinct)
        return Texts(
            ["" if gap else text for text, gap in zip(texts.distinct, is_gap, strict=True)], texts.codes
        )

    @cached_property
    def decimal(self) -> str | None:
        """The mark that most numbers prove, for the columns that prove none themselves."""
        columns = [column for column, dtype in enumerate(self._dtypes) if dtype.kind == "O"]
        votes = Counter(
            mark for column in columns for mark in islice(proven_decimals(self.texts(column).distinct), 100)
        )
        return max(votes, key=votes.__getitem__, default=None)

    @property
    def point_is_usual(self) -> bool:
        """Whether 1.234, with nothing else to go by, is a little over one."""
        return True

    @cached_property
    def _wide_block(self) -> dict[int, np.ndarray] | None:
        """Taking thousands of short columns from pandas one by one is slow."""
        if self.width < max(100, self.n_rows / 10):
            return None
        columns = [column for column, dtype in enumerate(self._dtypes) if dtype.kind in "iuf"]
        frame = self.frame if len(columns) == self.width else self.frame.iloc[:, columns]
        return dict(zip(columns, frame.to_numpy(float, na_value=np.nan).T, strict=True))


def find_column(header: list[str] | None, width: int, wanted: Column) -> int | None:
    """A name wins over a position."""
    text = str(wanted).strip()
    for spelling in (str, name_key):
        if spelling(text) in (spelt := [spelling(name) for name in header or []]):
            return spelt.index(spelling(text))
    position = {"first": "1", "last": "-1"}.get(text.lower(), text)
    if re.fullmatch(r"-?\d{1,9}", position) and 1 <= abs(int(position)) <= width:
        return int(position) - 1 if int(position) > 0 else width + int(position)
    return None
