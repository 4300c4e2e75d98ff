"""NumPy .npz files of values and labels, with or without validation and test parts. Nothing is unpickled."""

import zipfile
import zlib
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from sae_fknn.data.readers.arrays import samples_from_arrays
from sae_fknn.data.readers.limits import MAX_BYTES, check_limit
from sae_fknn.data.readers.npz_names import Part, named_parts
from sae_fknn.data.readers.samples import Request, Samples, Splits
from sae_fknn.errors import UserError

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def npz_splits(path: Path) -> Splits:
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
            check_limit(path, sum(member.file_size for member in members), MAX_BYTES, "bytes once unpacked")
            shapes = {member.filename.removesuffix(".npy"): _shape(archive, member) for member in members}
    except UserError:
        raise
    except _DAMAGE:
        raise UserError(f"{path} is damaged, or is not an .npz file.") from None
    parts = named_parts(path, shapes)
    train, validation, test = parts.get("train"), parts.get("validation"), parts.get("test")
    if train is None:
        return Splits(None, partial(_read, path, test or parts["validation"]))
    return Splits(partial(_read_training, path, train, validation), test and partial(_read, path, test))


def _shape(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> tuple[int, ...]:
    with archive.open(member) as file:
        is_short = np.lib.format.read_magic(file) == (1, 0)
        return (np.lib.format.read_array_header_1_0 if is_short else np.lib.format.read_array_header_2_0)(
            file
        )[0]


def _read_training(path: Path, train: Part, validation: Part | None, request: Request) -> Samples:
    for part in (train, validation):
        if request.labelled and part and part.labels is None:
            raise UserError(
                f"{path} has no labels for {part.values}: it needs an array named y, y_train or y_val."
            )
    first = _read(path, train, request)
    if validation is None:
        return first
    second = _read(path, validation, request._replace(schema=first.schema))
    values, labels = np.concatenate([first.values, second.values]), None
    if first.labels is not None and second.labels is not None:
        labels = np.concatenate([first.labels, second.labels])
    return replace(
        first, values=values, labels=labels, is_validation=np.arange(len(values)) >= len(first.values)
    )


def _read(path: Path, part: Part, request: Request) -> Samples:
    values, labels = _checked_values(path, _load(path, part.values)), None
    if request.labelled:
        labels = (
            _checked_labels(path, _load(path, part.labels)) if part.labels else np.full(len(values), None)
        )
    return samples_from_arrays(path, values, labels, request)


def _load(path: Path, name: str) -> np.ndarray:
    try:
        with zipfile.ZipFile(path) as archive, archive.open(f"{name}.npy") as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    except _DAMAGE as error:
        pickled = "allow_pickle" in str(error)
        cause = (
            "holds Python objects; convert it with .astype(float) or .astype(str)"
            if pickled
            else "is damaged"
        )
        raise UserError(f"{path}: the array {name} {cause}.") from None


def _checked_values(path: Path, values: np.ndarray) -> np.ndarray:
    if values.dtype.kind not in "biuf":
        raise UserError(f"{path}: X must hold real numbers, not {values.dtype}.")
    if values.ndim == 2:
        return values
    if values.ndim == 3:
        return values[:, None]
    if values.ndim == 4 and values.shape[3] in (1, 3):
        return values.transpose(0, 3, 1, 2)
    if values.ndim == 4 and values.shape[1] in (1, 3):
        return values
    raise UserError(
        f"{path}: X has the shape {values.shape}. It must be (rows, features), (rows, height, width) "
        "or (rows, height, width, channels) with 1 or 3 channels."
    )


def _checked_labels(path: Path, labels: np.ndarray) -> np.ndarray:
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1 or labels.dtype.kind not in "biufSU":
        raise UserError(
            f"{path}: y must hold one number or string for each row, not {labels.dtype} in the shape "
            f"{labels.shape}. For one-hot labels, save y.argmax(axis=1)."
        )
    if labels.dtype.kind == "S":
        return np.char.decode(labels, "utf-8", "backslashreplace")
    if labels.dtype.kind != "f":
        return labels
    if (infinite := np.isinf(labels)).any():
        raise UserError(f"{path}, row {infinite.argmax() + 1}: the label is {labels[infinite.argmax()]}.")
    labels = labels.astype(str).astype(np.float64)  # a float32 0.1 stays 0.1
    return np.where(np.isnan(labels), np.array(None), labels) if np.isnan(labels).any() else labels
