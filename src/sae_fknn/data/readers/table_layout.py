"""How a text table is laid out, judged from its first rows: separator, title, header and decimal mark."""

import codecs
import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from sae_fknn.data.readers.limits import MAX_FEATURES, MAX_LINE_CHARACTERS, check_limit
from sae_fknn.data.readers.samples import Request
from sae_fknn.errors import UserError
from sae_fknn.spec.data import ReadOptions

LABEL_NAMES = {"label", "labels", "class", "target", "category", "species", "digit", "diagnosis", "outcome"}
EMPTY_WORDS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-"}
_SEPARATORS = "\t;|, "  # the rarer inside a cell, the earlier
_SURVEY_LINES, _SURVEY_CHARACTERS = 200, 100_000
_NUMBER = re.compile(r"[-+−]?(\d+([.,' \xa0\u202f]\d+)*\.?|[.,]\d+)([eE][-+]?\d+)?")
_COULD_BE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}([.,]\d{3})+")


class Row(NamedTuple):
    line: int  # where it starts, counted from 1
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    separator: str
    decimal: str
    header: list[str] | None
    first_rows: list[Row]  # of the data
    width: int


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def name_key(name: str) -> str:
    """Names that differ only in letter case or spacing have one key."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()


@contextmanager
def open_text(path: Path, options: ReadOptions) -> Iterator[TextIO]:
    encoding = "utf-8-sig" if codecs.lookup(options.encoding).name == "utf-8" else options.encoding
    try:
        with path.open(encoding=encoding) as file:
            yield file
    except UnicodeError:
        raise UserError(
            f"{path} is not {options.encoding} text. Save it as UTF-8, "
            "or set the `encoding` option (cp1252 and utf-16 are common)."
        ) from None
    except csv.Error as error:
        raise UserError(
            f"{path} is not a table, or has a quotation mark that never closes: {error}."
        ) from None


def split_rows(lines: Iterable[str], separator: str, first_line: int = 1) -> Iterator[Row]:
    """The rows that are not blank."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(islice(lines, first_line - 1, None), delimiter=separator, skipinitialspace=True)
    line = first_line
    for raw in reader:
        if any(cells := [cell.strip() for cell in raw]):
            yield Row(line, cells)
        line = first_line + reader.line_num


def find_layout(path: Path, request: Request) -> Layout:
    options = request.options
    lines = _first_lines(path, options)
    with open_text(path, options):  # for its wording of parsing errors
        separator = options.separator or _find_separator(lines)
        rows = list(split_rows(lines, separator, 1 + (options.skip_rows or 0)))
    if not rows:
        raise UserError(f"{path} holds no rows of data.")
    check_limit(path, max(len(row.cells) for row in rows), MAX_FEATURES, "columns")
    n_titles = _count_titles(rows) if options.skip_rows is None else 0
    titles, rows = rows[:n_titles], rows[n_titles:]
    header = None
    if _starts_with_header(path, rows, request) if options.header is None else options.header:
        header, rows = rows[0].cells, rows[1:]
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
    decimal = options.decimal or _find_decimal(path, rows, separator, options)
    if options.thousands == decimal:
        raise UserError("The `decimal` and `thousands` options must differ.")
    return Layout(separator, decimal, header, rows, width)


def _first_lines(path: Path, options: ReadOptions) -> list[str]:
    lines: list[str] = []
    n_filled = n_characters = 0
    with open_text(path, options) as file:
        while line := file.readline(MAX_LINE_CHARACTERS + 1):
            if "\0" in line:
                raise UnicodeError
            check_limit(path, len(line), MAX_LINE_CHARACTERS, "characters in a line")
            lines.append(line if len(lines) >= (options.skip_rows or 0) else "\n")
            n_filled += bool(lines[-1].strip(_SEPARATORS + "\n"))
            n_characters += len(line)
            if n_filled >= _SURVEY_LINES or (n_filled >= 12 and n_characters > _SURVEY_CHARACTERS):
                break
    return lines


def _find_separator(lines: list[str]) -> str:
    filled = [line for line in lines if line.strip()][-20:]
    for separator in _SEPARATORS:
        if sum(separator in line for line in filled) > len(filled) / 2:
            rows = [row.cells for row in split_rows(filled, separator)]
            if sum(len(cells) > 1 and any(map(is_number, cells)) for cells in rows) >= len(rows) / 3:
                return separator
    return max(",;\t|", key="".join(filled).count)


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


def _starts_with_header(path: Path, rows: list[Row], request: Request) -> bool:
    first, below = rows[0].cells, [row.cells for row in rows[1:]]
    numbers = [cell for cell in first if is_number(cell)]
    known = request.schema.columns if request.schema else None
    if not numbers or (known and {*map(name_key, known)} <= {*map(name_key, first)}):
        return True
    words = {
        column: [cells[column] for cells in below if column < len(cells) and cells[column]]
        for column, cell in enumerate(first)
        if not is_number(cell) and cell.lower() not in EMPTY_WORDS
    }
    unique_words = [column for column, cells in words.items() if cells and first[column] not in cells]
    label_names = {*LABEL_NAMES, name_key(str(request.options.label or "label"))}
    if any(name_key(first[column]) in label_names for column in unique_words):
        return True
    over_numbers = [column for column in unique_words if all(map(is_number, words[column]))]
    if len(over_numbers) > len(numbers):
        return True
    counts_up = len(numbers) > 2 and any(
        numbers == [str(start + step) for step in range(len(numbers))] for start in (0, 1)
    )
    odd_one_out = request.schema is None and any(
        len(set(words[column])) < len(words[column]) / 5 for column in unique_words
    )
    if below and (over_numbers or counts_up or odd_one_out):
        raise UserError(
            f"{path}, row {rows[0].line} ({', '.join(first[:4])}, …) could be column names or data. "
            "Set the `header` option."
        )
    return False


def _find_decimal(path: Path, rows: list[Row], separator: str, options: ReadOptions) -> str:
    if options.thousands in (".", ","):
        return "," if options.thousands == "." else "."
    marked = [
        (line, column, cell)
        for line, cells in rows
        for column, cell in enumerate(cells, 1)
        if ("," in cell or "." in cell) and is_number(cell)
    ]
    votes = Counter(
        max(".,", key=cell.rfind) for _, _, cell in marked if not _COULD_BE_THOUSANDS.fullmatch(cell)
    )
    if votes:
        return votes.most_common(1)[0][0]
    for line, column, cell in marked:
        if "," in cell or separator == ";":
            raise UserError(
                f"{path}, row {line}, column {column}: the mark in {cell!r} could be decimal or "
                "between thousands. Set the `decimal` or the `thousands` option."
            )
    return "."
