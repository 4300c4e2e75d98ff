"""How a text table is laid out, judged from its first rows: separator, title, header and decimal mark."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, TextIO

from sae_fknn.data.readers.limits import MAX_FEATURES, MAX_LINE_CHARACTERS, MAX_ROWS, check_limit
from sae_fknn.data.readers.samples import Request
from sae_fknn.data.readers.tables.dates import DATE
from sae_fknn.data.readers.tables.spelling import (
    LABEL_NAMES,
    amount,
    is_number,
    listed,
    name_key,
    proven_decimals,
)
from sae_fknn.data.readers.tables.text import Text
from sae_fknn.data.words import GAPS_AMONG_NUMBERS
from sae_fknn.errors import UserError

_SEPARATORS = "\t;|, "  # the rarer inside a cell, the earlier
_SURVEY_LINES, _SURVEY_CHARACTERS = 200, 100_000


class Row(NamedTuple):
    line: int  # where it starts, counted from 1
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    separator: str
    decimal: str | None  # None if the first rows prove neither mark
    header: list[str] | None
    first_rows: list[Row]  # of the data, less the empty ones
    start: int  # the line at which the data begins
    width: int


def split_rows(
    lines: Iterable[str], separator: str, first_line: int = 1, strict: bool = False
) -> Iterator[Row]:
    """Every row, blank ones too."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(
        islice(lines, first_line - 1, None), delimiter=separator, skipinitialspace=True, strict=strict
    )
    line = first_line
    for cells in reader:
        yield Row(line, cells)
        line = first_line + reader.line_num


def find_layout(text: Text, request: Request) -> Layout:
    path, options = text.path, request.options
    with text.open() as file:
        lines = _first_lines(text, file, request)
        separator = text.separator or options.separator or _find_separator(lines)
        rows = _filled_rows(lines, separator)
    if not rows:
        raise UserError(f"{path} holds no rows of data.")
    check_limit(path, max(len(row.cells) for row in rows), MAX_FEATURES, "columns")
    n_titles = _count_titles(rows) if options.skip_rows is None else 0
    titles, rows = rows[:n_titles], rows[n_titles:]
    header, start = None, rows[0].line
    if _starts_with_header(text, rows, request) if options.header is None else options.header:
        header, rows = rows[0].cells, rows[1:]
        start = next((row.line for row in split_rows(lines, separator) if row.line > start), start)
    elif titles and options.header is None and _heads_all_but_row_names(titles[-1].cells, rows[0].cells):
        header = ["", *titles[-1].cells]
    elif titles and not titles[-1].cells[0].startswith("sep="):
        raise UserError(
            f"{path}, row {titles[-1].line} is shorter than the rows below it. "
            f"If it is a title, set the `skip_rows` option to {titles[-1].line}."
        )
    if not rows:
        raise UserError(f"{path} holds no rows of data.")
    width = max(len(header or ()), *(len(row.cells) for row in rows))
    votes = Counter(proven_decimals(cell for row in rows for cell in row.cells if is_number(cell)))
    decimal = options.decimal_mark or max(votes, key=votes.__getitem__, default=None)
    if options.thousands and options.thousands == decimal:
        raise UserError("The `decimal` and `thousands` options must differ.")
    return Layout(separator, decimal, header, rows, start, width)


def _first_lines(text: Text, file: TextIO, request: Request) -> list[str]:
    options, schema = request.options, request.schema
    names = schema.columns if schema and options.header is None else None
    lines: list[str] = []
    n_filled = n_characters = 0
    while line := file.readline(MAX_LINE_CHARACTERS + 1):
        if "\0" in line:
            raise UnicodeError
        check_limit(text.path, len(line), MAX_LINE_CHARACTERS, "characters in a line")
        check_limit(text.path, len(lines), MAX_ROWS, "rows or more")
        is_skipped = len(lines) < (options.skip_rows or 0)
        if is_skipped and names and {*names} <= {cell.strip(' "\n') for cell in re.split(r"[\t;|,]", line)}:
            raise UserError(
                f"{text.path}, row {len(lines) + 1} names the columns, but `skip_rows` skips it. Lower it."
            )
        lines.append("\n" if is_skipped else line)
        n_filled += bool(lines[-1].strip(_SEPARATORS + "\n"))
        n_characters += len(line)
        if n_filled >= _SURVEY_LINES or (n_filled >= 12 and n_characters > _SURVEY_CHARACTERS):
            break
    return lines


def _filled_rows(lines: list[str], separator: str) -> list[Row]:
    rows = (Row(line, [cell.strip() for cell in cells]) for line, cells in split_rows(lines, separator))
    return [row for row in rows if any(row.cells)]


def _find_separator(lines: list[str]) -> str:
    """One that splits every row alike, or else one that sets numbers apart in most of the last rows."""
    tables = {}
    for separator in filter("".join(lines).__contains__, _SEPARATORS):
        with suppress(csv.Error):  # a wrong separator can make one huge cell of a line
            tables[separator] = [row.cells for row in _filled_rows(lines, separator)]
    for separator, rows in tables.items():
        if separator != " " and len(widths := {*map(len, rows)}) == 1 and widths != {1}:
            return separator
    for separator, rows in tables.items():
        last = rows[-20:]
        split = [cells for cells in last if len(cells) > 1]
        if len(split) > len(last) / 2 and sum(any(map(is_number, cells)) for cells in split) >= len(last) / 3:
            return separator
    return max(",;\t|", key="".join(lines).count)


def _count_titles(rows: list[Row]) -> int:
    filled = [sum(map(bool, row.cells)) for row in rows]
    usual = max((count, n_cells) for n_cells, count in Counter(filled).items())[1]
    width = len(rows[filled.index(usual)].cells)
    for index, (_, cells) in enumerate(rows):
        short = len(cells) < width or filled[index] <= max(1, usual // 2)
        if filled[index] >= usual or not short or is_number(next(filter(None, cells))):
            return index
    return 0


def _heads_all_but_row_names(names: list[str], cells: list[str]) -> bool:
    """R gives its first column, the row names, no heading."""
    return len(names) == len(cells) - 1 > 1 and all(names) and not any(map(is_number, names))


def _starts_with_header(text: Text, rows: list[Row], request: Request) -> bool:
    first, schema = rows[0].cells, request.schema
    if schema and schema.columns and {*map(name_key, schema.columns)} <= {*map(name_key, first)}:
        return True
    # A copy of the first row tells nothing: it may be the header again.
    others = [cells for _, cells in rows[1:] if cells != first]
    below = {
        column: [cells[column] for cells in others if column < len(cells) and _is_filled(cells[column])]
        for column, cell in enumerate(first)
        if _is_filled(cell) and not is_number(cell)
    }
    usual = {
        column: Counter(map(_form, cells[:20])).most_common(1)[0][0]
        for column, cells in below.items()
        if cells
    }
    numbers = [
        cell
        for column, cell in enumerate(first)
        if is_number(cell) or _form(cell) == usual.get(column, "date") != "word"
    ]
    below = {column: cells for column, cells in below.items() if first[column] not in numbers}
    unique_words = [column for column, cells in below.items() if cells and first[column] not in cells]
    label_names = {*LABEL_NAMES, name_key(str(request.options.label or "label"))}
    if any(name_key(first[column]) in label_names for column in unique_words):
        return True
    over_numbers = [column for column in unique_words if usual[column] != "word"]
    categories = {column for column, cells in below.items() if len(set(cells)) < len(cells) / 5}
    odd_one_out = len(categories & {*unique_words}) > len(categories) / 2
    if not numbers:
        # In a table of words alone, a row of data is known by its words coming again.
        recurs = not odd_one_out if categories else len(unique_words) < len(usual) / 2
        like_training = schema and not schema.columns and schema.kinds and not categories
        return len(over_numbers) > len(first) / 2 or not (recurs or (like_training and not over_numbers))
    if len(over_numbers) > len(numbers):
        return True
    counts_up = len(numbers) > 2 and any(
        numbers == [str(start + step) for step in range(len(numbers))] for start in (0, 1)
    )
    if rows[1:] and (over_numbers or counts_up or (odd_one_out and schema is None)):
        raise UserError(
            f"{text.path}, row {rows[0].line} ({listed(first[:4])}, …) could be column names or data. "
            "Set the `header` option."
        )
    return False


def _form(cell: str) -> str:
    if DATE.fullmatch(cell):
        return "date"
    return f"number in {found.unit}" if (found := amount(cell)) else "word"


def _is_filled(cell: str) -> bool:
    return cell.lower() not in GAPS_AMONG_NUMBERS
