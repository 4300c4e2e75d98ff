"""Named arrays and a JSON description in one safetensors file: atomic, byte-stable and checksummed."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from sae_fknn.errors import UserError

# safetensors writes metadata keys in random order, so everything goes under one.
_KEY = "sae_fknn"


class Bundle(NamedTuple):
    arrays: dict[str, np.ndarray]
    meta: dict[str, Any]
    digest: str


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only once it is whole. A file there keeps its permissions."""
    path = Path(os.path.realpath(path))  # a link keeps leading to the file
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        scratch.touch()
        wanted = (path if path.exists() else scratch).stat()
        scratch.chmod(0o600)
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        for owner in (wanted.st_uid, -1) if hasattr(os, "chown") else ():
            with suppress(OSError):  # only root may give a file away
                os.chown(scratch, owner, wanted.st_gid)
        scratch.chmod(wanted.st_mode)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def digest_of(arrays: Mapping[str, np.ndarray], meta: Mapping[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(meta, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype.str}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def weights_digest(folder: Path) -> str:
    """What `sha256sum` gives for a backbone's weights: for their file, or for its parts joined."""
    digest = hashlib.sha256()
    for path in sorted(folder.glob("model-*-of-*.safetensors")) or [folder / "model.safetensors"]:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def save_bundle(path: Path, arrays: Mapping[str, np.ndarray], meta: Mapping[str, Any]) -> str:
    """Write the file and return the digest of its contents."""
    digest = digest_of(arrays, meta)
    header = json.dumps({"meta": meta, "sha256": digest}, sort_keys=True)
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    try:
        with atomic_path(path) as scratch:
            save_file(contiguous, scratch, {_KEY: header})
    except SafetensorError as error:
        raise UserError(f"Cannot write {path}: {error}.") from None
    return digest


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, dict[str, Any]]]:
    if not path.is_file():
        raise UserError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    path.open("rb").close()  # safetensors calls a file that may not be read a missing one
    try:
        with safe_open(path, framework="numpy") as file:
            yield file, json.loads(file.metadata()[_KEY])
    except SafetensorError, KeyError, TypeError, ValueError:
        raise UserError(f"{path} is damaged, or was not written by sae-fknn.") from None


def read_meta(path: Path) -> dict[str, Any]:
    with _opened(path) as (_, header):
        return header["meta"]


def load_bundle(path: Path) -> Bundle:
    with _opened(path) as (file, header):
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not iterable)
        bundle = Bundle(arrays, header["meta"], header["sha256"])
    if digest_of(arrays, bundle.meta) != bundle.digest:
        raise UserError(f"{path} is damaged: its contents do not match its checksum.")
    return bundle


def with_prefix(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def under_prefix(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    start = f"{prefix}."
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}


def pack_texts(texts: list[str]) -> np.ndarray:
    """For lists too long for the header, whose size safetensors limits."""
    return np.frombuffer(json.dumps(texts).encode(), np.uint8)


def unpack_texts(array: np.ndarray) -> list[str]:
    return json.loads(array.tobytes())
