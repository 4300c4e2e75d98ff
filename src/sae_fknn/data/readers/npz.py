"""NumPy .npz files with `X` and `y`, and optionally `X_test` and `y_test`. Nothing is unpickled."""

import zipfile
import zlib
from functools import partial
from pathlib import Path

import numpy as np

from sae_fknn.data.readers.arrays import samples_from_arrays
from sae_fknn.data.readers.limits import MAX_BYTES, check_limit
from sae_fknn.data.readers.samples import Reader, Request, Samples, Splits
from sae_fknn.errors import UserError

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def npz_splits(path: Path) -> Splits:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except _DAMAGE:
        raise UserError(f"{path} is damaged, or is not an .npz file.") from None
    check_limit(path, sum(member.file_size for member in members), MAX_BYTES, "bytes once unpacked")
    names = {member.filename.removesuffix(".npy").lower(): member.filename for member in members}

    def reader(ending: str) -> Reader | None:
        values = names.get(f"x{ending}")
        return partial(_read, path, values, names.get(f"y{ending}")) if values else None

    splits = Splits(reader("_train") or reader(""), reader("_test"))
    if not any(splits):
        raise UserError(
            f"{path} has no array named X (it has {', '.join(names) or 'none'}). "
            "Save it with numpy.savez(file, X=values, y=labels)."
        )
    return splits


def _read(path: Path, values_member: str, labels_member: str | None, request: Request) -> Samples:
    labels = None
    if request.labelled:
        if labels_member is None:
            missing = "y" + values_member[1:].removesuffix(".npy")
            raise UserError(f"{path} has no labels: it needs an array named {missing}.")
        labels = _checked_labels(path, _load(path, labels_member))
    return samples_from_arrays(path, _checked_values(path, _load(path, values_member)), labels, request)


def _load(path: Path, member: str) -> np.ndarray:
    try:
        with zipfile.ZipFile(path) as archive, archive.open(member) as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    except _DAMAGE as error:
        pickled = "allow_pickle" in str(error)
        cause = (
            "holds Python objects; convert it with .astype(float) or .astype(str)"
            if pickled
            else "is damaged"
        )
        raise UserError(f"{path}: the array {member.removesuffix('.npy')} {cause}.") from None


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
    if not (finite := np.isfinite(labels)).all():
        raise UserError(f"{path}, row {finite.argmin() + 1}: the label is {labels[finite.argmin()]}.")
    return labels.astype(str).astype(np.float64)  # a float32 0.1 stays 0.1
