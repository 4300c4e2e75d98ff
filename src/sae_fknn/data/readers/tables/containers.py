"""The files that tables come in. Each gives cells, which one set of rules then reads."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from sae_fknn.data.readers.formats import format_of
from sae_fknn.data.readers.limits import MAX_BYTES, check_limit, check_size
from sae_fknn.data.readers.samples import Request, Samples
from sae_fknn.data.readers.tables.cells import Cells, Texts, find_column
from sae_fknn.data.readers.tables.delimited import DelimitedCells
from sae_fknn.data.readers.tables.rows import samples_from_cells
from sae_fknn.data.readers.tables.spelling import listed, proven_decimals
from sae_fknn.data.readers.tables.text import Text
from sae_fknn.errors import UserError

# liac-arff knows no dates, and cuts the fractions off what is declared an integer.
_ARFF_TYPE = re.compile(
    r"""(\s*@attribute\s+(?:'.*?'|".*?"|\S+)\s+)(?:(date)\b.*|(?:integer|real|numeric)\b.*)""", re.I
)
# Nor does it know all that Weka allows outside quotes: comments, a comma at the end, and tabs between values.
_ARFF_EXTRAS = re.compile(r"""('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")|\s+%.*|,$|(,?\t[\t ]*,?)""")


def read_table(path: Path, test_path: Path | None, request: Request) -> Samples:
    """A test file beside it may tell which column is the label, by lacking it."""

    def test_header() -> list[str] | None:
        return _cells(test_path, request).header if test_path else None

    return samples_from_cells(_cells(path, request), request, test_header)


def _cells(path: Path, request: Request) -> Cells:
    readers = {"workbook": _workbook_cells, "Parquet": _parquet_cells, "ARFF": _arff_cells}
    if reader := readers.get(format_of(path)):
        return reader(path, request)
    return DelimitedCells(Text(path, request.options.encoding), request)


@contextmanager
def _library(module: str, package: str, path: Path) -> Iterator[Any]:
    try:
        library = import_module(module)
    except ImportError:
        raise UserError(
            f"Reading {path} needs {package}. Run: pip install {package} "
            '(or pip install ".[tables]" in a clone).'
        ) from None
    try:
        yield library
    except UserError, MemoryError, PermissionError:
        raise
    except Exception as error:  # these libraries have no one class for a damaged file
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise UserError(f"{path} is not a readable {format_of(path)} file: {cause}") from None


def _workbook_cells(path: Path, request: Request) -> Cells:
    """A sheet has titles and blank rows as a text table has, so it is read as one."""
    options = request.options
    with _library("python_calamine", "python-calamine", path):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_limit(
                    path, sum(part.file_size for part in archive.infolist()), MAX_BYTES, "bytes once unpacked"
                )
        with pd.ExcelFile(path, engine="calamine") as book:
            names = book.sheet_names
            if options.sheet is not None:
                if (position := find_column(names, len(names), options.sheet)) is None:
                    raise UserError(
                        f"{path} has no sheet {options.sheet!r}. The `sheet` option takes {listed(names)}."
                    )
                names = [names[position]]
            sheets = pd.read_excel(book, names, header=None, dtype=object, na_filter=False)
    tables = [name for name in names if min(sheets[name].shape) > 1] or [n for n in names if sheets[n].size]
    if len(tables) > 1:
        raise UserError(f"{path} has tables on the sheets {listed(tables)}. Set the `sheet` option to one.")
    rows = [row for name in tables for row in sheets[name].to_numpy().tolist()]
    # True numbers are written with the mark that numbers stored as text have.
    votes = Counter(proven_decimals(cell for row in rows for cell in row if isinstance(cell, str)))
    mark = options.decimal_mark or ("," if votes[","] > votes["."] else ".")
    content = io.StringIO()
    csv.writer(content, delimiter="\t").writerows(
        [repr(cell).replace(".", mark) if isinstance(cell, float) else cell for cell in row] for row in rows
    )
    return DelimitedCells(Text(path, "utf-8", content.getvalue(), "\t"), request)


def _parquet_cells(path: Path, request: Request) -> Cells:
    with _library("pyarrow.parquet", "pyarrow", path) as parquet, parquet.ParquetFile(path) as file:
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        check_limit(path, sum(group.total_byte_size for group in groups), MAX_BYTES, "bytes once unpacked")
        check_size(path, file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read().to_pandas(types_mapper=_whole_type)
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    return Cells(path, frame, [str(name).strip() for name in frame.columns], request.options)


def _whole_type(arrow_type: Any) -> Any:
    """Whole numbers with gaps among them stay whole, as labels and ids must."""
    return pd.ArrowDtype(arrow_type) if str(arrow_type).startswith(("int", "uint")) else None


def _arff_cells(path: Path, request: Request) -> Cells:
    text = Text(path, request.options.encoding)
    text.check_unpacked_size()
    with _library("arff", "liac-arff", path) as arff, text.open() as file:
        content = arff.load(_plain_arff(line.strip()) for line in file)
    names, types = zip(*content["attributes"], strict=True)
    frame = pd.DataFrame(content["data"], columns=range(len(names)))
    frame = frame.astype(
        {
            c: "category" if isinstance(kind, list) else float
            for c, kind in enumerate(types)
            if kind != "STRING"
        }
    )
    return _ArffCells(path, frame, list(names), request.options, usual_label="last")


def _plain_arff(line: str) -> str:
    if line.startswith("@"):
        line = re.sub(r"^(\S+ +(?:'.*?'|[^\s{]+))\{", r"\1 {", line.replace("\t", " "))
        line = _ARFF_TYPE.sub(lambda match: match[1] + ("string" if match[2] else "numeric"), line)
    elif line.startswith("{") or not ("\t" in line or "%" in line or line.endswith(",")):
        return line
    return _ARFF_EXTRAS.sub(lambda match: match[1] or ("," if match[2] else ""), line)


class _ArffCells(Cells):
    def written(self, column: int) -> Texts:
        """The library makes 1.0 of a label or an id that was written 1."""
        distinct, codes = texts = super().written(column)
        if self.numbers(column) is None:
            return texts
        return Texts([text.removesuffix(".0") for text in distinct], codes)
