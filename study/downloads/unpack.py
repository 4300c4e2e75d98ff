"""Take verified files out of an archive. No path inside the archive is ever written to."""

import gzip
import hashlib
import tarfile
import zlib
from contextlib import ExitStack
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from typing import IO

from sae_fknn.storage import atomic_path
from study.downloads.manifest import Content, Contents

_CHUNK_BYTES = 1 << 20


class BadArchiveError(Exception):
    """The archive does not hold what the manifest says."""


def most_bytes(contents: Contents) -> int:
    """More than any packing of these contents needs."""
    return 2 * sum(content.size for content in contents.values()) + (1 << 20)


def unpack(archive: Path, contents: Contents, destination: Path) -> None:
    """Write all of `contents` into `destination`, or none of it."""
    with archive.open("rb") as raw, ExitStack() as pending:
        targets = {name: pending.enter_context(atomic_path(destination / name)) for name in contents}
        # Servers and browsers may undo the gzip, so the content decides.
        stream = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
        try:
            if len(contents) == 1 and not {".tar", ".tgz"} & set(archive.suffixes):
                [(name, content)] = contents.items()
                _copy_verified(stream, name, content, targets[name])
            else:
                _copy_members(stream, contents, targets)
        except tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError:
            raise BadArchiveError("damaged or cut short") from None


def _copy_members(stream: BufferedIOBase, contents: Contents, targets: dict[str, Path]) -> None:
    missing = set(contents)
    with tarfile.open(fileobj=stream, mode="r:") as tar:
        for member in tar:
            if member.offset_data + member.size > most_bytes(contents):
                break
            name = PurePosixPath(member.name).name
            if name in missing and member.isfile() and (file := tar.extractfile(member)):
                _copy_verified(file, name, contents[name], targets[name])
                missing.remove(name)
    if missing:
        raise BadArchiveError(f"lacks {min(missing)}")


def _copy_verified(source: IO[bytes] | BufferedIOBase, name: str, content: Content, target: Path) -> None:
    digest = hashlib.sha256()
    with target.open("wb") as file:
        while file.tell() <= content.size and (chunk := source.read(_CHUNK_BYTES)):
            digest.update(chunk)
            file.write(chunk)
    if digest.hexdigest() != content.sha256:
        raise BadArchiveError(f"wrong SHA-256 for {name}")
