"""Columns that name the rows rather than describe them."""

import re

import numpy as np

from sae_fknn.data.readers.tables.cells import Cells
from sae_fknn.data.readers.tables.spelling import LABEL_NAMES, name_key
from sae_fknn.data.words import meaning

_ID_NAME = re.compile(r"(?i:|[gu]?u?id|unnamed: ?\d+|.*[ _.-]id|id[ _.-].*)|.*[a-z]I[dD]")
_COUNTER_NAME = re.compile(
    r"#|idx|index|key|n[or]\.?|row[ _.]?(id|names?|number)?", re.I
)  # or a measurement's
_MOST_GROUPS = 50


def is_named_as_id(cells: Cells, column: int) -> bool:
    name = cells.name(column)
    if cells.header is None or not (_ID_NAME.fullmatch(name) or _COUNTER_NAME.fullmatch(name)):
        return False
    return name_key(re.sub(r"(?i)id$", "", name)) not in LABEL_NAMES


def names_groups(cells: Cells, column: int) -> bool:
    """Whether it is surely named as an id, so that its numbers are names."""
    return (
        is_named_as_id(cells, column)
        and not _COUNTER_NAME.fullmatch(cells.name(column))
        and not has_fractions(cells, column)
    )


def is_id(cells: Cells, column: int) -> bool:
    """Whether it is named as one and has many values, or it counts the rows from 0 or 1."""
    if is_named_as_id(cells, column):
        most = min(cells.n_rows / 2, _MOST_GROUPS if names_groups(cells, column) else np.inf)
        return not has_fractions(cells, column) and n_distinct(cells, column) > max(1, most)
    if cells.lenient or (numbers := cells.numbers(column)) is None:
        return False
    return (
        numbers.min() in (0, 1) and np.ptp(numbers) == cells.n_rows - 1 and could_be_id(cells, column, False)
    )


def could_be_id(cells: Cells, column: int, is_first: bool) -> bool:
    """Whole numbers, all different, in enough rows and in enough order that chance is unlikely."""
    numbers, n_rows = cells.numbers(column), cells.n_rows
    if numbers is None or n_rows < (5 if is_first else 10):
        return False
    parts = (numbers[:30], numbers[:1000], numbers)
    if not all(np.all(part == np.floor(part)) and len(np.unique(part)) == len(part) for part in parts):
        return False
    rising = np.all(numbers[1:] > numbers[:-1])
    return bool(np.ptp(numbers) == n_rows - 1 or (n_rows >= 20 and (rising or is_first)))


def is_free_text(cells: Cells, column: int) -> bool:
    """Whether its words are too varied to be categories."""
    texts = cells.texts(column)
    n_filled = texts.counts()[[bool(text) for text in texts.distinct]].sum()
    most = max(8, n_filled / 2)
    return len(texts.distinct) > most and n_distinct(cells, column) > most


def n_distinct(cells: Cells, column: int) -> int:
    if (numbers := cells.numbers(column)) is not None:
        return len(np.unique(numbers[~np.isnan(numbers)]))
    distinct = set(cells.texts(column).distinct) - {""}
    return len(distinct) if len(distinct) > 10_000 else len({*map(meaning, distinct)})


def is_empty(cells: Cells, column: int) -> bool:
    if (numbers := cells.numbers(column)) is not None:
        return bool(numbers[0] != numbers[0] and np.isnan(numbers).all())
    return not any(cells.texts(column).distinct)


def has_fractions(cells: Cells, column: int) -> bool:
    numbers = cells.numbers(column)
    return numbers is not None and bool(np.any(numbers > np.floor(numbers)))
