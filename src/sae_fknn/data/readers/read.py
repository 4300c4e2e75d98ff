"""Read any supported file or folder. A format's library is imported only when that format is met."""

import logging
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from sae_fknn.data.dataset import Schema
from sae_fknn.data.labels import as_meant, is_missing
from sae_fknn.data.readers.cifar import cifar_splits
from sae_fknn.data.readers.folders import SplitName, entries, split_of
from sae_fknn.data.readers.formats import check_options, format_of
from sae_fknn.data.readers.idx import idx_splits
from sae_fknn.data.readers.images import PICTURE_SUFFIXES, image_splits
from sae_fknn.data.readers.limits import MAX_BYTES, check_limit
from sae_fknn.data.readers.npz import npz_splits
from sae_fknn.data.readers.samples import Reader, Request, Samples, Splits, with_validation
from sae_fknn.errors import UserError
from sae_fknn.spec.data import ReadOptions
lazy from sae_fknn.data.readers.tables.containers import read_table

__all__ = ["Samples", "read_for_model", "read_labelled"]

_log = logging.getLogger(__name__)
_FORMATS = (
    "a table (CSV, TSV, Excel, Parquet or ARFF), an .npz file, "
    "or a folder of pictures, IDX files or CIFAR-10 batches"
)
_SUBMISSION = re.compile(r"submission", re.I)
_Found = tuple[Splits, set[str]]  # with the formats of the files


def read_labelled(path: Path | str, options: ReadOptions) -> tuple[Samples, Samples | None]:
    """The training rows, and the test rows if the data has a labelled test split of its own."""
    with _opened(Path(path), options, ()) as splits:
        if splits.train is None:
            raise UserError(f"{path} holds a test split but no training split.")
        train = _read(splits.train, Request(options))
        test = _read(splits.test, Request(options, train.schema)) if splits.test else None
    if test and not _has_labels(test):
        _log.warning("%s: the test split has no labels, so it serves only for prediction.", path)
        return train, None
    return train, test


def read_for_model(
    path: Path | str,
    schema: Schema,
    options: ReadOptions,
    *,
    labelled: bool,
    inherited: Collection[str] = (),
    to_learn: bool = False,
) -> Samples:
    """Rows in the form that a model was trained on: the test split if there is one, or else every row.

    Rows `to_learn` are never those of a test split. `inherited` names the options that come from the model,
    which this format need not have a use for.
    """
    shape = None if "image_shape" in inherited else options.image_shape
    if shape and shape != (schema.image_shape or ())[-len(shape) :]:
        raise UserError("The model has its own `image_shape`, or none. Leave the option out.")
    with _opened(Path(path), options, inherited) as splits:
        reader = splits.train if to_learn else splits.test or splits.train
        if reader is None:
            raise UserError(f"{path} holds a test split but no training split.")
        samples = _read(reader, Request(options, schema, labelled))
    if labelled and not _has_labels(samples):
        name = options.label or schema.label_column
        column = f": the column {name!r} is absent, empty or a feature. Add it, or set the `label` option"
        subject = f"The test split of {path}" if reader is splits.test else path
        raise UserError(f"{subject} has no labels{column if name else ''}.")
    return samples


def _read(reader: Reader, request: Request) -> Samples:
    samples = reader(request)
    if samples.labels is None:
        return samples
    return replace(samples, labels=as_meant(samples.labels, request.options))


def _has_labels(samples: Samples) -> bool:
    return samples.labels is not None and not is_missing(samples.labels).all()


@contextmanager
def _opened(path: Path, options: ReadOptions, inherited: Collection[str]) -> Iterator[Splits]:
    try:
        splits, formats = _folder_splits(path) if path.is_dir() else _file_splits(path)
        check_options(path, formats, options, inherited)
        yield splits
    except OSError as error:
        raise UserError(f"Cannot read {error.filename or path}: {error.strerror or error}.") from None
    except MemoryError:
        raise UserError(f"{path} does not fit in memory.") from None


def _file_splits(path: Path, test_path: Path | None = None) -> _Found:
    if not path.is_file():
        raise UserError(f"{path} is not a regular file." if path.exists() else f"{path} does not exist.")
    check_limit(path, path.stat().st_size, MAX_BYTES, "bytes")
    format_ = format_of(path)
    if format_ == "NumPy":
        return npz_splits(path), {format_}
    if path.suffix.lower() in PICTURE_SUFFIXES:
        return image_splits(path), {"picture"}
    if splits := idx_splits([path], beside=path.parent):
        return splits, {"NumPy"}
    if format_ == "other":
        raise UserError(f"{path}: such files are not supported. Give {_FORMATS}.")
    test_table = test_path if test_path and format_of(test_path) != "NumPy" else None
    return Splits(partial(read_table, path, test_table)), {format_ or "text table"}


def _folder_splits(folder: Path) -> _Found:
    paths = entries(folder)
    subfolders = [path for path in paths if path.is_dir()]
    files = [path for path in paths if format_of(path) not in ("", "other") and path.is_file()]
    splits = idx_splits(paths, beside=folder) or cifar_splits(paths)
    if not splits and len(subfolders) == 1 and not files and not subfolders[0].is_symlink():
        inside = entries(subfolders[0])
        splits = idx_splits(inside, beside=subfolders[0]) or cifar_splits(inside)
    if splits:
        _note_unread(folder, [path for path in files if path.suffix.lower() != ".txt"])
        return splits, {"NumPy"}
    # A table beside pictures, or beside several folders of them, lists or describes them.
    has_training_file = any(split_of(path.name) == "train" for path in files)
    pictures = not has_training_file and any(path.suffix.lower() in PICTURE_SUFFIXES for path in paths)
    if pictures or len(subfolders) > 1 or (subfolders and not files):
        _note_unread(folder, files)
        return image_splits(folder), {"picture"}
    parts = _parts(folder, files)
    _note_unread(folder, [path for path in paths if path not in parts.values()])
    if len(parts) == 1:
        return _file_splits(*parts.values())
    readers, formats = {}, set[str]()
    for part, path in parts.items():
        splits, format_ = _file_splits(path, parts.get("test") if part == "train" else None)
        if splits.train and splits.test:
            raise UserError(f"{path} has both splits, so it cannot be one of a pair of train and test files.")
        readers[part], formats = splits.train or splits.test, formats | format_
    train, validation, test = readers["train"], readers.get("validation"), readers.get("test")
    if train and validation and test:
        return Splits(partial(with_validation, train, validation), test), formats
    return Splits(train, test or validation), formats


def _parts(folder: Path, files: list[Path]) -> dict[SplitName | None, Path]:
    """The folder's one data file, or its files by the split that each is named for."""
    files = [path for path in files if not _SUBMISSION.search(path.name)] or files
    files = [path for path in files if path.suffix.lower() != ".txt" or split_of(path.name)] or files
    if not files:
        raise UserError(f"{folder} holds no data. Give {_FORMATS}.")
    parts = {split_of(path.name): path for path in files}
    if len(files) > 1 and (len(parts) < len(files) or None in parts or "train" not in parts):
        raise UserError(
            f"{folder} holds several data files ({', '.join(path.name for path in files[:5])}). "
            "Give one of them, or keep only those named train, test and val."
        )
    return parts


def _note_unread(folder: Path, paths: list[Path]) -> None:
    if paths:
        more = f" and {len(paths) - 5:,} more" if len(paths) > 5 else ""
        _log.warning("%s: not reading %s%s.", folder, ", ".join(path.name for path in paths[:5]), more)
