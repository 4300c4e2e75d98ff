"""Sheets of small pictures: samples, filters, reconstructions and mistakes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.transforms import IdentityTransform
from PIL import Image

from study.predictions import Predictions
from study.reporting.canvas import BLUE, GREEN, GREY, RED, drawing
from study.reporting.exhibit import Exhibit

_SIDE = 64
_PATCH_SIDE = 36
_LETTER = 9  # pixels, generously


@dataclass(frozen=True)
class _Sheet:
    """Places count pixels from the top left."""

    figure: Figure

    def paste(self, picture: np.ndarray, x: int, y: int) -> None:
        self.figure.figimage(picture, x, int(self.figure.bbox.height) - y - len(picture))

    def write(self, text: str, x: float, y: float, **style: Any) -> None:
        self.figure.text(
            x, self.figure.bbox.height - y, text, transform=IdentityTransform(), va="center", **style
        )


@contextmanager
def _sheet(path: Path, width: int, height: int) -> Iterator[_Sheet]:
    with drawing(path, width, height, is_chart=False) as figure:
        yield _Sheet(figure)


def draw_lines(
    path: Path, lines: Sequence[np.ndarray], captions: Sequence[str] = (), side: int = _SIDE
) -> None:
    """Lines of pictures, each with a caption on its left."""
    tiles = [[_resized(picture, side) for picture in line] for line in lines]
    height, width = (length + 3 for length in tiles[0][0].shape[:2])
    mosaic = np.full((len(tiles) * height, len(tiles[0]) * width, 3), 255, np.uint8)
    for row, line in enumerate(tiles):
        for column, tile in enumerate(line):
            mosaic[row * height :, column * width :][: height - 3, : width - 3] = tile
    margin = 12 + _LETTER * max(map(len, captions)) if captions else 3
    with _sheet(path, margin + mosaic.shape[1], 3 + len(mosaic)) as sheet:
        sheet.paste(mosaic, margin, 3)
        for row, caption in enumerate(captions):
            sheet.write(caption, margin - 8, 2 + (row + 0.5) * height, ha="right")


def draw_filters(path: Path, filters: np.ndarray) -> None:
    columns, side = (20, _PATCH_SIDE) if len(filters) > 48 else (12, _SIDE)
    draw_lines(
        path, [filters[start : start + columns] for start in range(0, len(filters), columns)], side=side
    )


def draw_mistakes(
    path: Path, pictures: np.ndarray, exhibit: Exhibit, predictions: Predictions, names: Sequence[str]
) -> None:
    longest = max(map(len, names))
    pitch, line_height = max(84, 7 * longest + 10), _SIDE + 42
    bars = pitch * pictures.shape[1] + 30 + _LETTER * longest
    with _sheet(path, bars + 160, 28 + line_height * len(pictures)) as sheet:
        for title, x in (("Test row", 10), ("Neighbours", 30 + pitch), ("Memberships", bars)):
            sheet.write(title, x, 13, weight="bold")
        for i, row in enumerate(exhibit.mistake_rows):
            top, truth, answer = 28 + i * line_height, predictions.test_truth[row], predictions.test[row]
            labels = [truth, *exhibit.neighbor_labels[i]]
            notes = [f"no. {row + 1}", *(f"{weight:.2f}" for weight in exhibit.neighbor_weights[i])]
            colors = {truth: GREEN, answer: RED}
            for column, (picture, label, note) in enumerate(zip(pictures[i], labels, notes, strict=True)):
                tile, x = _resized(picture, _SIDE), 10 + column * pitch + (20 if column else 0)
                sheet.paste(tile, x, top)
                sheet.write(names[label], x, top + len(tile) + 10, color=colors.get(label, BLUE), size=8)
                sheet.write(note, x, top + len(tile) + 24, color=GREY, size=8)
            for rank, (label, share) in enumerate(leading_memberships(exhibit.mistake_memberships[i])):
                y, length, color = top + 10 + 20 * rank, max(1, round(110 * share)), colors.get(label, BLUE)
                sheet.write(names[label], bars - 6, y, ha="right", color=color)
                sheet.paste(np.asarray(Image.new("RGB", (length, 12), color)), bars, y - 7)
                sheet.write(f"{share:.2f}", bars + length + 5, y)


def leading_memberships(memberships: np.ndarray) -> list[tuple[int, float]]:
    leading = np.argsort(-memberships, kind="stable")[:3]
    return [(int(label), float(memberships[label])) for label in leading if memberships[label] >= 0.005]


def _resized(picture: np.ndarray, side: int) -> np.ndarray:
    """Enlarged by a whole factor, which keeps pixels square and the file small, or else shrunk to fit."""
    if factor := side // max(picture.shape[:2]):
        return picture.repeat(factor, axis=0).repeat(factor, axis=1)
    image = Image.fromarray(picture)
    image.thumbnail((side, side))
    return np.asarray(image)
