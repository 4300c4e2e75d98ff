"""The formats by their files' names, and the reading options that each has a use for."""

from collections.abc import Collection
from pathlib import Path

from sae_fknn.data.readers.folders import TABLE_SUFFIXES
from sae_fknn.errors import UserError
from sae_fknn.spec.data import ReadOptions

_PACKED = {".gz", ".bz2", ".xz", ".zip"}
_BY_SUFFIX = {
    **dict.fromkeys(TABLE_SUFFIXES, "text table"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook"),
    **dict.fromkeys((".parquet", ".pq"), "Parquet"),
    ".arff": "ARFF",
    ".npz": "NumPy",
    **dict.fromkeys((".json", ".jsonl", ".npy", ".pkl", ".tar", ".tgz", ".bin", ".h5", ".mat"), "other"),
    **dict.fromkeys((".feather", ".zst", ".7z", ".rar", ".sav", ".dta", ".sqlite"), "other"),
}
_PICTURE_OPTIONS = {"image_shape", "label_case", "unlabeled"}
_CELL_OPTIONS = set(ReadOptions.model_fields) - {"header", "skip_rows", "separator", "encoding", "sheet"}
_OPTIONS = {
    "text table": _CELL_OPTIONS | {"header", "skip_rows", "separator", "encoding"},
    "workbook": _CELL_OPTIONS | {"header", "skip_rows", "sheet"},
    "Parquet": _CELL_OPTIONS,
    "ARFF": _CELL_OPTIONS | {"encoding"},
    "NumPy": _PICTURE_OPTIONS | {"fill_empty"},
    "picture": _PICTURE_OPTIONS,
}


def format_of(path: Path) -> str:
    """A key of `_OPTIONS`, "other" for data that cannot be read, or "" if the name does not tell."""
    if path.suffix.lower() not in _PACKED:
        return _BY_SUFFIX.get(path.suffix.lower(), "")
    inner = _BY_SUFFIX.get(Path(path.stem).suffix.lower(), "")
    return inner if inner in ("", "text table", "ARFF") else "other"


def check_options(
    path: Path, formats: Collection[str], options: ReadOptions, inherited: Collection[str]
) -> None:
    """Refuse an option that would have no effect, unless it is only remembered from the training data."""
    for name, field in ReadOptions.model_fields.items():
        given = getattr(options, name) != field.default and name not in inherited
        if given and not any(name in _OPTIONS[format_] for format_ in formats):
            raise UserError(
                f"{path}: the `{name}` option has no effect on {' or '.join(formats)} files. Leave it out."
            )
