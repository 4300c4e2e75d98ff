"""The text of a table: a plain file, a compressed one, or a sheet that was written out."""

import bz2
import codecs
import csv
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any, TextIO

from sae_fknn.data.readers.limits import MAX_BYTES, check_limit
from sae_fknn.errors import UserError


def _open_only_member(path: Path, _: str) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        files = [member for member in archive.infolist() if not member.is_dir()]
        files = [member for member in files if not PurePosixPath(member.filename).name.startswith(".")]
        if len(files) != 1 or files[0].flag_bits & 1:
            raise UserError(f"{path} must hold one table, with no password. Unpack it, and give the folder.")
        check_limit(path, files[0].file_size, MAX_BYTES, "bytes once unpacked")
        return archive.open(files[0])


_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _open_only_member}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile, NotImplementedError)


@dataclass(frozen=True)
class Text:
    path: Path
    encoding: str
    content: str | None = None  # in place of the file's own
    separator: str | None = None  # if it is known

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        encoding = "utf-8-sig" if codecs.lookup(self.encoding).name == "utf-8" else self.encoding
        try:
            if self.content is not None:
                yield io.StringIO(self.content, newline=None)
                return
            with self._bytes() as packed, io.TextIOWrapper(packed, encoding) as file:
                yield file
        except UnicodeError:
            raise UserError(
                f"{self.path} is not {self.encoding} text. Save it as UTF-8, "
                "or set the `encoding` option (cp1252 and utf-16 are common)."
            ) from None
        except csv.Error as error:
            raise UserError(
                f"{self.path} is not a table, or has a quotation mark that never closes: {error}."
            ) from None

    def check_unpacked_size(self) -> None:
        if self.path.suffix.lower() in _OPENERS:
            with self._bytes() as file:
                check_limit(self.path, file.seek(MAX_BYTES + 1), MAX_BYTES, "bytes or more once unpacked")

    @contextmanager
    def _bytes(self) -> Iterator[IO[bytes]]:
        try:
            with _OPENERS.get(self.path.suffix.lower(), open)(self.path, "rb") as file:
                yield file
        except _DAMAGE as error:
            raise UserError(f"{self.path} is damaged, or not packed as its name says: {error}.") from None
