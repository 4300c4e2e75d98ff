"""Tables of separated text, parsed by pandas' C reader."""

import csv
import warnings
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import islice, pairwise

import numpy as np
import pandas as pd

from sae_fknn.data.dataset import Schema
from sae_fknn.data.readers.limits import MAX_ROWS, MAX_VALUES, check_limit
from sae_fknn.data.readers.samples import Request
from sae_fknn.data.readers.tables.cells import Cells, Texts, find_column
from sae_fknn.data.readers.tables.layout import Row, find_layout, split_rows
from sae_fknn.data.readers.tables.spelling import LABEL_NAMES, is_number, name_key
from sae_fknn.data.readers.tables.text import Text
from sae_fknn.data.words import GAPS_AMONG_NUMBERS
from sae_fknn.errors import UserError

_USUAL_GAPS = ["", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"]
_NO_MARK = "\x01"


class DelimitedCells(Cells):
    """The parser makes numbers only of columns that hold nothing else. Every other column stays text."""

    def __init__(self, text: Text, request: Request) -> None:
        self._text, self._layout = text, find_layout(text, request)
        text.check_unpacked_size()
        layout, self.options = self._layout, request.options
        self._as_text = self._columns_of_text(request)
        frame = self._parse(range(layout.width), self._as_text)
        # The parser works in blocks, and gives numbers for some and text for others.
        if mixed := [
            c for c, dtype in enumerate(frame.dtypes) if dtype.kind not in "iuf" and c not in self._as_text
        ]:
            frame = frame.drop(columns=mixed)
            frame = pd.concat([frame, self._parse(mixed, mixed)], axis=1).sort_index(axis=1)
            self._as_text.update(mixed)
        self._kept = self._rows_to_keep(frame, keep_empty=not request.labelled)
        width = self._used_width(frame, request.schema)
        frame = frame.iloc[:, :width] if self._kept.all() else frame.iloc[self._kept, :width]
        super().__init__(text.path, frame, layout.header, request.options)
        if any("\n" in "".join(self.texts(column).distinct) for column in self._as_text if column < width):
            self._refuse_stray_quotes()

    def line(self, row: int) -> int:
        position = int(np.flatnonzero(self._kept)[row])
        return next((found.line for found in islice(self._rows(), position, None)), row + 1)

    def written(self, column: int) -> Texts:
        if column in self._as_text:
            return super().written(column)
        return Texts.of(self._parse([column], [column])[column][self._kept])

    @cached_property
    def decimal(self) -> str | None:
        decimal = self._layout.decimal or super().decimal
        # Quoted cells with decimal commas prove nothing about the cells that needed no quotes.
        return None if decimal == self._layout.separator else decimal

    @property
    def point_is_usual(self) -> bool:
        return self._layout.separator != ";" and self._layout.decimal != ","

    def _columns_of_text(self, request: Request) -> set[int]:
        """Those with words, and the likely label. Any other that is needed as text costs a second pass."""
        layout, schema = self._layout, request.schema
        label = request.options.label or (schema.label_column if schema else None)
        labels = [find_column(layout.header, layout.width, label)] if label and request.labelled else []
        labels += [
            c for c, name in enumerate(layout.header or []) if not label and name_key(name) in LABEL_NAMES
        ]
        words = {
            column
            for _, cells in layout.first_rows[:3]
            for column, cell in enumerate(cells)
            if not cell.isdigit() and not is_number(cell) and cell.lower() not in GAPS_AMONG_NUMBERS
        }
        return words | {column for column in labels if column is not None}

    def _parse(self, columns: Collection[int], as_text: Collection[int]) -> pd.DataFrame:
        layout, path = self._layout, self._text.path
        most_rows = min(MAX_ROWS, MAX_VALUES // layout.width)
        # The parser can pass over columns only if its first row has them all.
        starts_full = (layout.first_rows[0].line, len(layout.first_rows[0].cells)) == (
            layout.start,
            layout.width,
        )
        with self._text.open() as file, warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)
            for _ in range(layout.start - 1):
                file.readline()
            try:
                frame = pd.read_csv(
                    file,
                    sep=r"\s+" if layout.separator == " " else layout.separator,
                    # While the mark is open, numbers that have one stay text, for the whole column to decide.
                    decimal=layout.decimal or ("." if layout.separator == "," else _NO_MARK),
                    names=range(layout.width),
                    usecols=columns if len(columns) < layout.width and starts_full else None,
                    index_col=False,
                    dtype=dict.fromkeys(as_text, object),
                    keep_default_na=False,
                    na_values=dict.fromkeys(columns, _USUAL_GAPS) | {column: [""] for column in as_text},
                    skipinitialspace=True,
                    skip_blank_lines=layout.width > 1,
                    nrows=most_rows + 1,
                )
            except (pd.errors.ParserError, pd.errors.ParserWarning, OverflowError) as error:
                self._empty_rows()
                raise UserError(
                    f"{path} is not a well-formed table: {' '.join(str(error).split())}"
                ) from None
        check_limit(path, len(frame), most_rows, "rows or more")
        return frame if len(columns) == frame.shape[1] else frame[list(columns)]

    def _used_width(self, frame: pd.DataFrame, schema: Schema | None) -> int:
        """Less the separators at the ends of lines. For a model, a column without a name may hold gaps."""
        header, width = self._layout.header, self._layout.width
        least = schema.n_features + len(schema.skipped or []) + 1 if schema and not header else 1
        while (
            width > least and not any((header or [])[width - 1 : width]) and _is_empty(frame[width - 1]).all()
        ):
            width -= 1
        return width

    def _rows_to_keep(self, frame: pd.DataFrame, keep_empty: bool) -> np.ndarray:
        """Empty rows at the end are padding. Between others, they may have to keep their places."""
        kept = np.ones(len(frame), bool)
        # An empty row and a short one end in an empty cell, and a long one fills the last column alone.
        if _is_empty(frame[self._layout.width - 1]).any():
            empty = self._empty_rows()
            if len(empty) != len(frame):
                raise UserError(f"{self._text.path} is not a well-formed table: check its quotation marks.")
            kept = np.logical_or.accumulate(~empty[::-1])[::-1] if keep_empty else ~empty
        return kept

    def _rows(self) -> Iterator[Row]:
        """The rows that the parser gives. In a table of one column, a blank line is an empty cell."""
        layout = self._layout
        with self._text.open() as file:
            for row in split_rows(file, layout.separator, layout.start):
                if layout.width == 1 or len(row.cells) > 1 or "".join(row.cells).strip(" \t"):
                    yield row

    def _refuse_stray_quotes(self) -> None:
        """Two of them make one cell of all the rows between."""
        layout = self._layout
        with self._text.open() as file:
            lines = file.readlines()
            starts = [row.line - 1 for row in split_rows(lines, layout.separator, layout.start)]
        for start, stop in pairwise([*starts, len(lines)]):
            try:
                if stop - start > 1:
                    next(split_rows(lines[start:stop], layout.separator, strict=True))
            except csv.Error:
                raise UserError(
                    f"{self._text.path}, row {start + 1} opens a quotation that runs on to row {stop}. "
                    "Remove the mark, or quote the whole cell and double the marks inside it."
                ) from None

    def _empty_rows(self) -> np.ndarray:
        """Which rows are empty. One that is too short or too long is refused."""
        layout = self._layout
        model = layout.header or layout.first_rows[0].cells
        needed = max(column for column, cell in enumerate(model, 1) if cell)
        empty = []
        for line, cells in self._rows():
            empty.append(not any(map(str.strip, cells)))
            too_long = len(cells) > layout.width or any(map(str.strip, cells[len(model) :]))
            if too_long or (len(cells) < needed and not empty[-1]):
                raise UserError(
                    f"{self._text.path}, row {line} has {len(cells)} cells "
                    f"where the first row has {len(model)}. Correct or delete it, "
                    "or set the `separator` or the `skip_rows` option."
                )
        return np.array(empty, bool)


def _is_empty(cells: pd.Series) -> np.ndarray:
    if cells.dtype.kind in "iuf":
        return cells.isna().to_numpy()
    distinct, codes = Texts.of(cells)
    return np.array([not text for text in distinct])[codes]
