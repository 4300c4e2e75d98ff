"""A downloadable data set's addresses, and the digests of what its archives hold."""

from pathlib import Path
from typing import Annotated

from pydantic import Field
from ruamel.yaml import YAML, YAMLError

from sae_fknn.errors import UserError
from sae_fknn.spec.base import Settings

FileName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")]


class Content(Settings):
    size: int = Field(ge=0)
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")


Contents = dict[str, Content]


class Manifest(Settings):
    name: FileName  # its folder in a mirror
    credit: str
    addresses: list[str] = Field(min_length=1)  # folders, best first
    # Mirrors repack archives, so only what is inside has a digest.
    archives: dict[FileName, dict[FileName, Content]] = Field(min_length=1)


def read_manifest(path: Path) -> Manifest:
    try:
        values = YAML(typ="safe", pure=True).load(path)
    except (OSError, YAMLError) as error:
        raise UserError(f"Cannot read {path}: {' '.join(str(error).split())}") from None
    return Manifest.parse(values, str(path))
