"""A table's cells, parsed by pandas' C reader, with the means to say where a bad one lies."""

import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from sae_fknn.data.readers.limits import MAX_ROWS, check_limit, check_size
from sae_fknn.data.readers.table_layout import EMPTY_WORDS, Layout, Row, is_number, open_text, split_rows
from sae_fknn.errors import UserError
from sae_fknn.spec.data import ReadOptions


class Cells:
    """Rows and columns are counted from 0, over the rows of data that are not blank."""

    def __init__(self, path: Path, layout: Layout, options: ReadOptions, as_text: set[int]) -> None:
        self.path, self.layout, self.options = path, layout, options
        self._as_text = as_text
        self._texts: dict[int, list[str]] = {}
        self._numbers: dict[int, np.ndarray] = {}
        frame = self._parse(as_text)
        check_limit(path, len(frame), MAX_ROWS, "rows or more")
        self._filled = self._filled_rows(frame)
        self._frame = frame if self._filled.all() else frame[self._filled]
        self.n_rows = len(self._frame)
        check_size(path, self.n_rows, layout.width)
        # A short row ends in empty cells, and a long one fills the last column alone.
        if self.empty(layout.width - 1).any():
            self._check_row_lengths()

    def texts(self, column: int) -> list[str]:
        """The cells as they were written, less spaces around them."""
        if column not in self._texts:
            cells = (
                self._frame[column]
                if column in self._as_text
                else self._parse({column})[column][self._filled]
            )
            self._texts[column] = [cell.strip() if isinstance(cell, str) else "" for cell in cells.tolist()]
        return self._texts[column]

    def empty(self, column: int) -> np.ndarray:
        if self._frame[column].dtype.kind in "iuf":
            return np.isnan(self.numbers(column))
        return np.array([not text for text in self.texts(column)])

    def numbers(self, column: int) -> np.ndarray:
        """NaN wherever a cell is not a number."""
        if column not in self._numbers:
            cells = self._frame[column]
            if cells.dtype.kind not in "iuf":
                codes, distinct = pd.factorize(cells.astype(str).fillna(""))
                cells = pd.to_numeric(self._plain_numbers(distinct.tolist()), errors="coerce")[codes]
            self._numbers[column] = np.asarray(cells)
        return self._numbers[column]

    def feature(self, column: int) -> np.ndarray:
        numbers = self.numbers(column)
        if numbers.dtype.kind != "f" or np.isfinite(numbers).all():
            return numbers
        texts, fill = self.texts(column), self.options.fill_empty
        if {text.lower() for text in texts} <= {"true", "false"}:
            return np.array([text.lower() == "true" for text in texts])
        for row in np.flatnonzero(~np.isfinite(numbers)).tolist():
            if fill is None or texts[row].lower() not in EMPTY_WORDS:
                raise self.error(row, column, _complaint(texts[row]))
        return np.where(np.isfinite(numbers), numbers, fill or 0.0)

    def name(self, column: int) -> str:
        header = self.layout.header or []
        return header[column] if column < len(header) else ""

    def describe(self, column: int) -> str:
        return f"column {column + 1}" + (f" ({self.name(column)!r})" if self.name(column) else "")

    def error(self, row: int, column: int, message: str) -> UserError:
        line = next((found.line for found in islice(self._rows(), row, None)), row + 1)
        return UserError(f"{self.path}, row {line}, {self.describe(column)}: {message}")

    def _parse(self, as_text: set[int]) -> pd.DataFrame:
        layout = self.layout
        with open_text(self.path, self.options) as file, warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)
            for _ in range(layout.first_rows[0].line - 1):
                file.readline()
            try:
                return pd.read_csv(
                    file,
                    sep=r"\s+" if layout.separator == " " else layout.separator,
                    decimal=layout.decimal,
                    thousands=self.options.thousands,
                    names=range(layout.width),
                    index_col=False,
                    dtype=dict.fromkeys(as_text, object),
                    keep_default_na=False,
                    na_values=[""],
                    skipinitialspace=True,
                    nrows=MAX_ROWS + 1,
                )
            except (pd.errors.ParserError, pd.errors.ParserWarning, OverflowError) as error:
                self._check_row_lengths()
                raise UserError(
                    f"{self.path} is not a well-formed table: {' '.join(str(error).split())}"
                ) from None

    @staticmethod
    def _filled_rows(frame: pd.DataFrame) -> np.ndarray:
        blank = np.arange(len(frame))
        for column in frame:
            cells = frame[column].iloc[blank]
            empty = (
                cells.isna() if cells.dtype.kind in "biuf" else cells.fillna("").astype(str).str.strip() == ""
            )
            if not (blank := blank[empty.to_numpy()]).size:
                break
        return ~np.isin(np.arange(len(frame)), blank)

    def _plain_numbers(self, texts: list[str]) -> np.ndarray:
        # With decimal commas, a point must fail rather than pass for a decimal point.
        marks = {".": "!", self.layout.decimal: ".", "−": "-"}
        if thousands := self.options.thousands:
            marks |= dict.fromkeys(" \xa0\u202f" if thousands == " " else thousands, "")
        table = {ord(mark): plain for mark, plain in marks.items()}
        return np.array([text.strip().translate(table) for text in texts], object)

    def _rows(self) -> Iterator[Row]:
        with open_text(self.path, self.options) as file:
            yield from split_rows(file, self.layout.separator, self.layout.first_rows[0].line)

    def _check_row_lengths(self) -> None:
        model = self.layout.header or self.layout.first_rows[0].cells
        needed = max(column for column, cell in enumerate(model, 1) if cell)
        for line, cells in self._rows():
            if len(cells) < needed or any(cells[len(model) :]) or len(cells) > self.layout.width:
                raise UserError(
                    f"{self.path}, row {line} has {len(cells)} cells where the first row has {len(model)}. "
                    "Correct or delete it, or set the `separator` or the `skip_rows` option."
                )


def _complaint(text: str) -> str:
    if text.lower() in EMPTY_WORDS:
        found = f"the value is missing ({text!r})" if text else "the cell is empty"
        return f"{found}. Fill it in, or set the `fill_empty` or the `ignore` option."
    if is_number(text):
        return f"{text!r} cannot be read as a finite number. Set the `decimal` or the `thousands` option."
    return (
        f"{text[:40]!r} is not a finite number. Correct it, or leave the column out with the `ignore` option."
    )
