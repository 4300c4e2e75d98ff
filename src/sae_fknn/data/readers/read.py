"""Read any supported file or folder. A format's library is imported only when that format is met."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from sae_fknn.data.dataset import Schema
from sae_fknn.data.labels import label_positions
from sae_fknn.data.readers.cifar import cifar_splits
from sae_fknn.data.readers.folders import TABLE_SUFFIXES, entries
from sae_fknn.data.readers.idx import idx_splits
from sae_fknn.data.readers.images import PICTURE_SUFFIXES, image_splits
from sae_fknn.data.readers.limits import MAX_BYTES, check_limit
from sae_fknn.data.readers.npz import npz_splits
from sae_fknn.data.readers.samples import Reader, Request, Samples, Splits
from sae_fknn.errors import UserError
from sae_fknn.spec.data import ReadOptions

__all__ = ["Samples", "label_positions", "read_for_model", "read_labelled"]

_FORMATS = "a CSV or TSV table, an .npz file, or a folder of pictures, IDX files or CIFAR-10 batches"
_OTHER_FORMATS = {".xls", ".xlsx", ".ods", ".parquet", ".json", ".npy", ".pkl", ".zip", ".gz", ".tar", ".bin"}


def read_labelled(path: Path | str, options: ReadOptions) -> tuple[Samples, Samples | None]:
    """The training rows, and the test rows if the data has a test split of its own."""
    with _reading(path):
        splits = _splits(Path(path))
        if splits.train is None:
            raise UserError(f"{path} holds a test split but no training split.")
        train = splits.train(Request(options))
        return train, splits.test(Request(options, train.schema)) if splits.test else None


def read_for_model(path: Path | str, schema: Schema, options: ReadOptions, *, labelled: bool) -> Samples:
    """Rows in the form that a model was trained on: the test split if there is one, or else every row."""
    with _reading(path):
        splits = _splits(Path(path))
        reader = splits.test or splits.train
        assert reader is not None
        return reader(Request(options, schema, labelled))


@contextmanager
def _reading(path: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"Cannot read {error.filename or path}: {error.strerror or error}.") from None
    except MemoryError:
        raise UserError(f"{path} does not fit in memory.") from None


def _splits(path: Path) -> Splits:
    if path.is_dir():
        return _folder_splits(path)
    if not path.is_file():
        raise UserError(f"{path} is not a regular file." if path.exists() else f"{path} does not exist.")
    check_limit(path, path.stat().st_size, MAX_BYTES, "bytes")
    suffix = path.suffix.lower()
    if suffix == ".npz":
        return npz_splits(path)
    if suffix in PICTURE_SUFFIXES:
        return image_splits(path)
    if splits := idx_splits([path], beside=path.parent):
        return splits
    if suffix in _OTHER_FORMATS:
        raise UserError(f"{path}: {suffix} files are not supported. Give {_FORMATS}.")
    from sae_fknn.data.readers.table import read_table

    return Splits(partial(read_table, path))


def _folder_splits(folder: Path) -> Splits:
    paths = entries(folder)
    if splits := idx_splits(paths, beside=folder) or cifar_splits(paths):
        return splits
    if any(path.suffix.lower() in PICTURE_SUFFIXES for path in paths):
        return image_splits(folder)
    subfolders = [path for path in paths if path.is_dir()]
    files = [path for path in paths if path.suffix.lower() in {*TABLE_SUFFIXES, ".npz"} and path.is_file()]
    if len(subfolders) == 1 and not files and not subfolders[0].is_symlink():
        inside = entries(subfolders[0])
        if splits := idx_splits(inside, beside=subfolders[0]) or cifar_splits(inside):
            return splits
    # A table beside several folders lists or describes their pictures.
    if len(subfolders) > 1 or (subfolders and not files):
        return image_splits(folder)
    return _file_splits(folder, [path for path in files if path.suffix.lower() != ".txt"] or files)


def _file_splits(folder: Path, files: list[Path]) -> Splits:
    if not files:
        raise UserError(f"{folder} holds no data. Give {_FORMATS}.")
    if len(files) == 1:
        return _splits(files[0])
    train, test = ([path for path in files if word in path.stem.lower()] for word in ("train", "test"))
    if len(files) == 2 and len(train) == len(test) == 1 and train != test:
        return Splits(_only_reader(train[0]), _only_reader(test[0]))
    raise UserError(
        f"{folder} holds several data files ({', '.join(path.name for path in files[:5])}). "
        "Keep one, or two named train and test."
    )


def _only_reader(path: Path) -> Reader | None:
    splits = _splits(path)
    if splits.train and splits.test:
        raise UserError(f"{path} has both splits, so it cannot be one of a pair of train and test files.")
    return splits.train or splits.test
