"""CIFAR-10's binary batches: each record is a label byte, then 3 × 32 × 32 pixels."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from sae_fknn.data.readers.arrays import samples_from_arrays
from sae_fknn.data.readers.limits import MAX_BYTES, check_limit
from sae_fknn.data.readers.samples import Request, Samples, Splits
from sae_fknn.errors import UserError

_SHAPE = (3, 32, 32)
_RECORD_BYTES = 1 + 3 * 32 * 32
CLASSES = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")


def cifar_splits(paths: list[Path]) -> Splits | None:
    """None unless `paths` has CIFAR-10 batches."""
    if any(path.name == "data_batch_1" for path in paths):
        raise UserError(f"{paths[0].parent} is CIFAR-10's pickled Python version. Use its binary version.")
    train = [path for path in paths if re.fullmatch(r"data_batch_\d+\.bin", path.name)]
    test = [path for path in paths if path.name == "test_batch.bin"]
    splits = Splits(*(partial(_read, batches) if batches else None for batches in (train, test)))
    return splits if any(splits) else None


def _read(batches: list[Path], request: Request) -> Samples:
    folder = batches[0].parent
    check_limit(folder, sum(path.stat().st_size for path in batches), MAX_BYTES, "bytes")
    records = [_records(path) for path in batches]
    pictures = np.concatenate([batch[:, 1:] for batch in records]).reshape(-1, *_SHAPE)
    labels = np.array(CLASSES)[np.concatenate([batch[:, 0] for batch in records])]
    return samples_from_arrays(folder, pictures, labels if request.labelled else None, request)


def _records(path: Path) -> np.ndarray:
    content = np.fromfile(path, np.uint8)
    if content.size == 0 or content.size % _RECORD_BYTES or content[::_RECORD_BYTES].max() >= len(CLASSES):
        raise UserError(f"{path} is damaged, or is not a CIFAR-10 batch.")
    return content.reshape(-1, _RECORD_BYTES)
