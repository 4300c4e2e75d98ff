"""Folders of pictures: class/picture.png, with or without train/ and test/ above, or a flat folder."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from sae_fknn.data.dataset import Schema
from sae_fknn.data.labels import labels_from_text
from sae_fknn.data.readers.folders import TABLE_SUFFIXES, entries, split_of
from sae_fknn.data.readers.picture_layout import Parts, Placed, placed_pictures
from sae_fknn.data.readers.samples import Request, Samples, Splits
from sae_fknn.errors import UserError
lazy from sae_fknn.data.readers.pixels import load_pictures

PICTURE_SUFFIXES = {
    *(".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif", ".heic"),
    *(".pbm", ".pgm", ".ppm", ".pnm"),
}
# Any other file is taken for a picture, so that none is left out in silence.
_SIDECAR_SUFFIXES = {*TABLE_SUFFIXES, ".json", ".xml", ".xmp", ".yaml", ".yml", ".html", ".log", ".aae"}


def image_splits(path: Path) -> Splits:
    if path.is_file():
        return Splits(partial(_read, path.parent, [Placed((path.name,))]))
    placed = placed_pictures(path, list(_pictures(path)))
    if not placed:
        raise UserError(f"{path} holds no pictures.")
    # With no test split, the validation split serves as one.
    held = "test" if any(picture.split == "test" for picture in placed) else "validation"
    train, test = (
        [picture for picture in placed if (picture.split == held) == side] for side in (False, True)
    )
    return Splits(*(partial(_read, path, part) if part else None for part in (train, test)))


def _read(base: Path, placed: list[Placed], request: Request) -> Samples:
    schema = request.schema
    if schema and (schema.image_shape is None or schema.label_column is not None):
        raise UserError(f"{base} holds pictures, but the model was not trained on picture files or arrays.")
    labels = _labels(base, placed) if request.labelled else None
    names = ["/".join(picture.parts) for picture in placed]
    wanted = schema.image_shape if schema else request.options.image_shape
    paths = [base / name for name in names]
    pictures, levels = load_pictures(paths, wanted, schema.levels if schema else None)
    schema = schema or Schema(pictures[0].size, image_shape=pictures.shape[1:], levels=levels or None)
    is_validation = np.array([picture.split == "validation" for picture in placed])
    values = pictures.reshape(len(names), -1)
    return Samples(values, labels, names, schema, {}, is_validation if is_validation.any() else None, paths)


def _labels(base: Path, placed: list[Placed]) -> np.ndarray:
    strays = [picture for picture in placed if picture.label is None]
    # A test split may well come without labels.
    if strays and (strays[0].split != "test" or any(picture.label for picture in placed)):
        stray = base.joinpath(*strays[0].parts)
        raise UserError(f"{stray} has no label. Put each picture in a folder named for its class.")
    _refuse_two_levels(base, placed)
    return labels_from_text([picture.label or "" for picture in placed])


def _refuse_two_levels(base: Path, placed: list[Placed]) -> None:
    """Classes that all hold the same folders may be splits under other names, such as fold1 and fold2."""
    inner: dict[str, set[str]] = defaultdict(set)
    for label, folder in {(picture.label, picture.parts[-2]) for picture in placed if picture.label}:
        inner[label] |= set() if folder == label or split_of(folder) else {folder}
    if len(inner) > 1 and len(shared := sorted(set.intersection(*inner.values()))) > 1:
        raise UserError(
            f"{base}: {' and '.join(sorted(inner)[:2])} both hold the folders {' and '.join(shared[:2])}, so "
            "either level could be the classes. Name splits train, val and test, or keep just one level."
        )


def _pictures(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Parts]:
    if (real := folder.resolve()) in above:
        raise UserError(f"{folder} is a link to a folder that holds it.")
    for entry in entries(folder):
        if entry.is_dir():
            yield from ((entry.name, *parts) for parts in _pictures(entry, (*above, real)))
        elif entry.suffix.lower() not in _SIDECAR_SUFFIXES:
            yield (entry.name,)
