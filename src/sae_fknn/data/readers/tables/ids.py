"""Columns that name the rows rather than describe them."""

import re

import numpy as np

from sae_fknn.data.labels import meaning
from sae_fknn.data.readers.tables.cells import Cells
from sae_fknn.data.readers.tables.spelling import LABEL_NAMES, name_key

_ID_NAME = re.compile(
    r"(?i:|#|id|idx|index|key|[gu]u?id|no\.?|nr\.?|row[ _.]?(id|names?|number)?|unnamed: ?\d+"
    r"|.*[ _.-]id|id[ _.-].*)|.*[a-z]I[dD]"
)


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name)) and name_key(re.sub(r"(?i)id$", "", name)) not in LABEL_NAMES


def is_named_as_id(cells: Cells, column: int) -> bool:
    return cells.header is not None and is_id_name(cells.name(column))


def is_id(cells: Cells, column: int) -> bool:
    """Whether it is named as one and its cells mostly differ, or it counts the rows from 0 or 1."""
    numbers = cells.numbers(column)
    if is_named_as_id(cells, column):
        if numbers is None:
            return n_distinct(cells, column) > cells.n_rows / 2
        filled = numbers[~np.isnan(numbers)]
        return is_whole(filled) and len(np.unique(filled)) > max(1, cells.n_rows / 2)
    if cells.lenient or numbers is None or not could_be_id(cells, column, is_first=False):
        return False
    return bool(numbers.min() in (0, 1) and np.ptp(numbers) == cells.n_rows - 1)


def could_be_id(cells: Cells, column: int, is_first: bool) -> bool:
    """Whole numbers, all different, in enough rows and in enough order that chance is unlikely."""
    numbers, n_rows = cells.numbers(column), cells.n_rows
    if numbers is None or n_rows < (5 if is_first else 10):
        return False
    if not all(is_whole(part) and len(np.unique(part)) == len(part) for part in (numbers[:300], numbers)):
        return False
    rising = np.all(numbers[1:] > numbers[:-1])
    return bool(np.ptp(numbers) == n_rows - 1 or (n_rows >= 20 and (rising or is_first)))


def is_free_text(cells: Cells, column: int) -> bool:
    """Whether its words are too varied to be categories."""
    texts = cells.texts(column)
    n_filled = texts.counts()[[bool(text) for text in texts.distinct]].sum()
    return n_distinct(cells, column) > max(8, n_filled / 2)


def n_distinct(cells: Cells, column: int) -> int:
    if (numbers := cells.numbers(column)) is not None:
        return len(np.unique(numbers[~np.isnan(numbers)]))
    distinct = set(cells.texts(column).distinct) - {""}
    return len(distinct) if len(distinct) > 10_000 else len({*map(meaning, distinct)})


def is_whole(numbers: np.ndarray) -> bool:
    return bool(np.isfinite(numbers).all() and (numbers == numbers.round()).all())
