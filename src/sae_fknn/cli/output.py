"""What the commands print: error rates, and CSV that is safe to open in a spreadsheet."""

import re
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from sae_fknn.csv_text import not_a_formula
from study.comparison import error_figures

# Spreadsheets in many languages split at semicolons, so those are quoted too.
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')
_CELLS_AT_A_TIME = 1 << 18


class Column(NamedTuple):
    name: str
    values: np.ndarray  # numbers, or the result of `text_cells`
    pattern: str = "%s"


def describe_error(predicted: np.ndarray, truth: np.ndarray) -> str:
    return "{error_pct:.2f}% ({errors:,} of {n_test:,} rows)".format(**error_figures(predicted, truth))


def text_cells(values: Iterable[Any]) -> np.ndarray:
    return np.array([_cell(str(value)) for value in values], dtype=object)


def _cell(text: str) -> str:
    text = not_a_formula(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def picture_columns(names: list[str] | None) -> list[Column]:
    return [] if names is None else [Column("picture", text_cells(names))]


def print_csv(columns: list[Column]) -> None:
    print(",".join(text_cells(column.name for column in columns)))
    line = ",".join(column.pattern for column in columns) + "\n"
    step = 1 + _CELLS_AT_A_TIME // len(columns)
    for start in range(0, len(columns[0].values), step):
        rows = zip(*(column.values[start : start + step].tolist() for column in columns), strict=True)
        sys.stdout.write("".join([line % row for row in rows]))
