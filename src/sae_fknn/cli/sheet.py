"""The most doubtful pictures of an audit, each beside its neighbours."""

import os
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps
from PIL.PngImagePlugin import PngInfo

from sae_fknn.cli.output import check_apart
from sae_fknn.data.dataset import Dataset, Schema
from sae_fknn.data.readers.samples import Samples
from sae_fknn.errors import UserError
from sae_fknn.storage import atomic_path
lazy from sae_fknn.model.audit import Audit

_LINES, _SIDE, _GAP, _TEXT_WIDTH, _FONT_SIZE = 20, 96, 24, 260, 13
_MARK = "sae-fknn audit"  # in the file, so that a sheet replaces no other picture


def check_sheet(path: Path, data: Path, schema: Schema) -> None:
    """Before the training, so that none is wasted."""
    if schema.image_shape is None:
        raise UserError("--sheet needs pictures. If the rows are pictures, give `image_shape`.")
    if not os.access(path.parent, os.W_OK):
        raise UserError(f"--sheet {path} must lie in a folder that can be written.")
    check_apart("--sheet", path, data)
    if path.exists() and not _is_sheet(path):
        raise UserError(f"{path} exists and is not a sheet. Choose another name, or remove it.")


def draw_sheet(path: Path, samples: Samples, dataset: Dataset, found: Audit) -> None:
    shown = np.c_[found.rows, found.neighbors][:_LINES]
    step, font = _SIDE + _GAP, ImageFont.load_default(_FONT_SIZE)
    sheet = Image.new("RGB", (_TEXT_WIDTH + step * shown.shape[1] + _GAP, step * len(shown) + _GAP), "white")
    draw, tiles = ImageDraw.Draw(sheet), _pictures(samples, samples.rows_of(dataset.origins[shown.ravel()]))

    def write(x: int, y: int, text: object, width: int) -> None:
        line = " ".join(str(text).split())[-100:]
        while font.getlength(line) > width:  # a path's end says most
            line = "…" + line[2:]
        draw.text((x, y), line, "black", font)

    write(_TEXT_WIDTH, 4, "Doubtful", step)
    write(_TEXT_WIDTH + step + _GAP, 4, "Its nearest neighbours", 2 * step)
    for line, (rows, pictures) in enumerate(zip(shown, np.split(tiles, len(shown)), strict=True)):
        top, suggested = _GAP + line * step, dataset.classes[found.suggested[line]]
        facts = (
            *dataset.origins[rows[:1]].texts(),
            f"suggested: {suggested}",
            f"doubt: {found.doubt[line]:.3f}",
        )
        for number, fact in enumerate(facts):
            write(8, top + 20 * (number + 1), fact, _TEXT_WIDTH - 16)
        for column, (row, picture) in enumerate(zip(rows, pictures, strict=True)):
            left = _TEXT_WIDTH + column * step + _GAP * (column > 0)
            sheet.paste(ImageOps.contain(Image.fromarray(picture), (_SIDE, _SIDE)), (left, top))
            write(left, top + _SIDE + 2, dataset.classes[dataset.labels[row]], step - 6)
    notes = PngInfo()
    notes.add_text("Software", _MARK)
    with atomic_path(path) as scratch:
        sheet.save(scratch, "PNG", pnginfo=notes)


def _pictures(samples: Samples, rows: np.ndarray) -> np.ndarray:
    """(rows, height, width, 3) bytes. Other than three channels are shown as their mean."""
    assert samples.schema.image_shape
    values = np.nan_to_num(samples.values[rows].reshape(-1, *samples.schema.image_shape).astype(float))
    values = 255 * (values - values.min()) / (np.ptp(values) or 1)
    if values.shape[1] != 3:
        values = values.mean(1, keepdims=True).repeat(3, 1)
    return np.moveaxis(values, 1, -1).round().astype(np.uint8)


def _is_sheet(path: Path) -> bool:
    try:
        with Image.open(path) as picture:
            return picture.info.get("Software") == _MARK
    except OSError:
        return False
