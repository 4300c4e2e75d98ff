"""IDX files as MNIST names them, gzipped or not."""

import gzip
import math
import re
import struct
import zlib
from functools import partial
from pathlib import Path

import numpy as np

from sae_fknn.data.readers.arrays import samples_from_arrays
from sae_fknn.data.readers.limits import MAX_BYTES, check_limit
from sae_fknn.data.readers.samples import Reader, Request, Samples, Splits
from sae_fknn.errors import UserError

_IMAGES_NAME = re.compile(r"(.*)images[-._]idx\d[-._]\w+(\.gz)?", re.I)
_DTYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def idx_splits(paths: list[Path], beside: Path) -> Splits | None:
    """None unless `paths` has IDX images. Their labels are looked for in the folder `beside`."""
    images: dict[str, Path] = {}
    for path in paths:  # sorted, so an unpacked file wins over its .gz
        if (match := _IMAGES_NAME.fullmatch(path.name)) and path.is_file():
            images.setdefault(match[1].lower(), path)
    if not images:
        return None
    readers: dict[bool, Reader] = {}
    for prefix, path in images.items():
        is_test = "test" in prefix or "t10k" in prefix
        if is_test in readers:
            raise UserError(f"{beside} holds several IDX data sets. Keep one train and one test pair.")
        labels = [
            other
            for other in sorted(beside.iterdir())
            if other.name.lower().startswith(f"{prefix}labels") and other.is_file()
        ]
        readers[is_test] = partial(_read, path, labels[0] if labels else None, is_test)
    return Splits(readers.get(False), readers.get(True))


def _read(images_path: Path, labels_path: Path | None, is_test: bool, request: Request) -> Samples:
    if request.labelled and labels_path is None and not is_test:
        raise UserError(f"{images_path} has no labels file beside it, such as train-labels-idx1-ubyte.")
    values, labels = _load(images_path, (2, 3)), None
    if request.labelled:
        labels = _load(labels_path, (1,)) if labels_path else np.full(len(values), None)
    return samples_from_arrays(images_path, values, labels, request)


def _load(path: Path, dimensions: tuple[int, ...]) -> np.ndarray:
    with path.open("rb") as raw:
        # Browsers unpack a download and keep its name, so the content decides.
        file = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
        try:
            zero, kind, ndim = struct.unpack(">HBB", file.read(4))
            if zero or kind not in _DTYPES or ndim not in dimensions:
                raise UserError(f"{path} is not the kind of IDX file that its name says.")
            shape, dtype = struct.unpack(f">{ndim}I", file.read(4 * ndim)), np.dtype(_DTYPES[kind])
            check_limit(path, math.prod(max(side, 1) for side in shape) * dtype.itemsize, MAX_BYTES, "bytes")
            array = np.empty(shape, dtype)
            if file.readinto(array.reshape(-1).view(np.uint8).data) != array.nbytes or file.read(1):
                raise UserError(f"{path} is damaged: its length does not match the shape {shape}.")
        except struct.error, EOFError, zlib.error, gzip.BadGzipFile:
            raise UserError(f"{path} is damaged or cut short.") from None
    return array
