"""Bring a manifest's files from the first place that has them right."""

import hashlib
import os
from pathlib import Path

from sae_fknn.errors import UserError
from study.downloads.fetch import FetchError, fetch
from study.downloads.manifest import Contents, read_manifest
from study.downloads.unpack import BadArchiveError, most_bytes, unpack

MIRROR_VARIABLE = "SAE_FKNN_MIRROR"


def download(manifest_path: Path, destination: Path, scratch: Path) -> None:
    """Put the verified, unpacked files in `destination`.

    Archives, whole or partial, stay in `scratch`/<name>, which is also where users put them by hand.
    """
    manifest = read_manifest(manifest_path)
    cache = scratch / manifest.name
    folders, addresses = [cache], manifest.addresses
    if mirror := os.environ.get(MIRROR_VARIABLE):
        addresses = []
        if mirror.lower().startswith(("http://", "https://")):
            addresses.append(f"{mirror.rstrip('/')}/{manifest.name}")
        else:
            folders.append(Path(mirror).expanduser() / manifest.name)

    try:
        cache.mkdir(parents=True, exist_ok=True)
        for index, (name, contents) in enumerate(manifest.archives.items()):
            failures: list[str] = []
            if not (
                _from_folders(folders, name, contents, destination, failures)
                or _from_addresses(addresses, cache / name, contents, destination, failures)
            ):
                later = [
                    other for other in list(manifest.archives)[index + 1 :] if not (cache / other).exists()
                ]
                raise UserError(
                    f"Cannot get {name} ({'; '.join(failures)}). Put {', '.join([name, *later])} from "
                    f"{manifest.addresses[0]} in {cache} and run again, or set {MIRROR_VARIABLE} "
                    f"to a folder or URL that holds {manifest.name}/{name}."
                )
    except OSError as error:
        raise UserError(f"Cannot store {manifest.name}: {error}.") from None


def _from_folders(
    folders: list[Path], name: str, contents: Contents, destination: Path, failures: list[str]
) -> bool:
    for folder in folders:
        found = [
            path for path in sorted({folder / name, folder / name.removesuffix(".gz")}) if path.is_file()
        ]
        if not found and folder != folders[0]:
            failures.append(f"{folder / name}: no such file")
        for path in found:
            try:
                unpack(path, contents, destination)
                return True
            except BadArchiveError as error:
                failures.append(f"{path}: {error}")
    return False


def _from_addresses(
    addresses: list[str], archive: Path, contents: Contents, destination: Path, failures: list[str]
) -> bool:
    for address in addresses:
        try:
            _from_url(f"{address.rstrip('/')}/{archive.name}", archive, contents, destination)
            return True
        except (FetchError, BadArchiveError) as error:
            failures.append(f"{address}: {error}")
    return False


def _from_url(url: str, archive: Path, contents: Contents, destination: Path) -> None:
    # Each address may pack the archive its own way, so a part resumes only from where it came.
    partial = archive.with_name(f"{archive.name}.{hashlib.sha256(url.encode()).hexdigest()[:8]}.part")
    resumed = partial.exists()
    fetch(url, partial, most_bytes(contents))
    try:
        unpack(partial, contents, destination)
    except BadArchiveError:
        partial.unlink()
        if not resumed:
            raise
        return _from_url(url, archive, contents, destination)  # the old part may be what was wrong
    partial.replace(archive)
    for stale in archive.parent.glob(f"{archive.name}.*.part"):
        stale.unlink()
