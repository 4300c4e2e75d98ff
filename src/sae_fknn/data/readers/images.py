"""Folders of pictures: class/picture.png, with or without train/ and test/ above, or a flat folder."""

from functools import partial
from pathlib import Path

from sae_fknn.data.dataset import Schema
from sae_fknn.data.labels import labels_from_text
from sae_fknn.data.readers.folders import TABLE_SUFFIXES, entries
from sae_fknn.data.readers.samples import Request, Samples, Splits
from sae_fknn.errors import UserError

PICTURE_SUFFIXES = {
    *(".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif", ".heic"),
    *(".pbm", ".pgm", ".ppm", ".pnm"),
}
# Any other file is taken for a picture, so that none is left out in silence.
_SIDECAR_SUFFIXES = {*TABLE_SUFFIXES, ".json", ".xml", ".xmp", ".yaml", ".yml", ".html", ".log", ".aae"}
_TRAIN, _TEST, _VALIDATION = {"train", "training"}, {"test", "testing"}, {"val", "valid", "validation"}


def image_splits(path: Path) -> Splits:
    if path.is_file():
        return Splits(partial(_read, path.parent, [path]))
    folders = [entry for entry in entries(path) if entry.is_dir()]
    train, test, validation = (
        [folder for folder in folders if folder.name.lower() in names]
        for names in (_TRAIN, _TEST, _VALIDATION)
    )
    others = [folder for folder in folders if folder not in train + test + validation]
    # A class may be called "train" too, but then it holds pictures and no folders.
    if not any(entry.is_dir() for folder in train + test for entry in entries(folder)):
        return Splits(partial(_read, path, [path]))
    if others:
        raise UserError(f"{others[0]} lies beside the train and test folders. Move it into one, or away.")
    train, test = (train + validation, test) if test else (train, validation)
    return Splits(*(partial(_read, path, roots) if roots else None for roots in (train, test)))


def _read(base: Path, roots: list[Path], request: Request) -> Samples:
    schema = request.schema
    if schema and (schema.image_shape is None or schema.label_column is not None):
        raise UserError(
            f"{roots[0]} holds pictures, but the model was not trained on picture files or arrays."
        )
    found = [(root, path) for root in roots for path in (_pictures(root) if root.is_dir() else [root])]
    if not found:
        raise UserError(f"{roots[0]} holds no pictures.")
    labels = labels_from_text([_class_of(root, path) for root, path in found]) if request.labelled else None
    from sae_fknn.data.readers.pixels import load_pictures

    paths = [path for _, path in found]
    pictures = load_pictures(paths, schema.image_shape if schema else request.options.image_shape)
    schema = schema or Schema(pictures[0].size, image_shape=pictures.shape[1:])
    names = [path.relative_to(base).as_posix() for path in paths]
    return Samples(pictures.reshape(len(paths), -1), labels, names, schema)


def _pictures(folder: Path, above: tuple[Path, ...] = ()) -> list[Path]:
    if (real := folder.resolve()) in above:
        raise UserError(f"{folder} is a link to a folder that holds it.")
    pictures = []
    for entry in entries(folder):
        if entry.is_dir():
            pictures += _pictures(entry, (*above, real))
        elif entry.suffix.lower() not in _SIDECAR_SUFFIXES:
            pictures.append(entry)
    return pictures


def _class_of(root: Path, picture: Path) -> str:
    parts = picture.parts[len(root.parts) :]
    if len(parts) < 2:
        raise UserError(f"{picture} has no label. Put each picture in a folder named for its class.")
    return parts[0]
