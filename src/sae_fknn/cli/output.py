"""Where results go: CSV that is safe to open in a spreadsheet, and files that lie apart from the data."""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sae_fknn.csv_text import not_a_formula
from sae_fknn.data.readers.samples import Samples
from sae_fknn.errors import UserError

# Spreadsheets in many languages split at semicolons, so those are quoted too.
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')
_CELLS_AT_A_TIME = 1 << 18


class Column(NamedTuple):
    name: str
    values: np.ndarray  # numbers, or the result of `text_cells`
    pattern: str = "%s"


def text_cells(values: Iterable[Any]) -> np.ndarray:
    return np.array([_cell(str(value)) for value in values], dtype=object)


def _cell(text: str) -> str:
    text = not_a_formula(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def naming_columns(samples: Samples, rows: np.ndarray | slice = slice(None)) -> list[Column]:
    """What tells the input's rows apart: their ids, or the pictures' files."""
    names = samples.ids if samples.names is None else {"picture": samples.names}
    return [Column(name or "id", text_cells(cells)[rows]) for name, cells in names.items()]


def check_apart(flag: str, path: Path, data: Path) -> None:
    if Path(os.path.realpath(path)).is_relative_to(os.path.realpath(data)):
        raise UserError(f"{flag} {path} is the data, or lies inside it. Write it elsewhere.")


def print_csv(columns: list[Column]) -> None:
    print(",".join(text_cells(column.name for column in columns)))
    line = ",".join(column.pattern for column in columns) + "\n"
    step = 1 + _CELLS_AT_A_TIME // len(columns)
    for start in range(0, len(columns[0].values), step):
        rows = zip(*(column.values[start : start + step].tolist() for column in columns), strict=True)
        sys.stdout.write("".join([line % row for row in rows]))
