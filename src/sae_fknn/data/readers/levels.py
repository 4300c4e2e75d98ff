"""What is black and what is white in pictures of more than 8 bits, whose files do not say."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from sae_fknn.data.dataset import Levels
from sae_fknn.errors import UserError

_USUAL_WHITES = (1.0, 255.0, 1023.0, 4095.0, 16383.0, 65535.0)
_OVERSHOOT = 1.1  # as resampling and sharpening leave
_STRAY_SHARE = 0.001  # of a picture's pixels, which may be hot or dead
_LEAST_SHARE_USED = 1 / 16  # of a usual range; a narrower one is stretched


class Extent(NamedTuple):
    kind: str
    low: float
    high: float


def extent_of(pixels: np.ndarray) -> Extent:
    known = pixels[np.isfinite(pixels)]
    if known.size == 0:
        return Extent(_kind(pixels), 0.0, 0.0)
    strays = min(int(_STRAY_SHARE * known.size) + 1, (known.size - 1) // 2)
    low, high = np.partition(known, [strays, -1 - strays])[[strays, -1 - strays]]
    if low == high:  # a few dots are the whole picture
        low, high = known.min(), known.max()
    return Extent(_kind(pixels), float(low), float(high))


def shared_levels(extents: list[Extent], trained: Levels, example: Path) -> Levels:
    """One black and one white for all pictures of a kind: those of training, unless they are far too dark."""
    levels = {}
    for kind in sorted({extent.kind for extent in extents}):
        lows, highs = np.array([extent[1:] for extent in extents if extent.kind == kind]).T
        if kind not in trained or np.median(highs) > 8 * max(map(abs, trained[kind])):
            levels[kind] = _covering(kind, float(lows.min()), float(highs.max()))
        elif kind == "float" and trained[kind][1] >= 255 and 0.5 < highs.max() <= _OVERSHOOT:
            raise UserError(
                f"The pixels of {example} lie between 0 and 1, but those of the training pictures reach "
                f"{trained[kind][1]:g}. Bring them to the same range."
            )
        else:
            levels[kind] = trained[kind]
    return levels


def as_bytes(pixels: np.ndarray, levels: Levels) -> np.ndarray:
    black, white = levels[_kind(pixels)]
    shares = np.nan_to_num((pixels.astype(np.float64) - black) / (white - black))
    return (255 * shares.clip(0, 1)).round().astype(np.uint8)


def _kind(pixels: np.ndarray) -> str:
    return "float" if pixels.dtype.kind == "f" else "integer"


def _covering(kind: str, low: float, high: float) -> list[float]:
    white = next((white for white in _USUAL_WHITES if high <= _OVERSHOOT * white), high)
    is_signed = low < (1 - _OVERSHOOT) * white
    is_narrow = high - low < _LEAST_SHARE_USED * white and (kind == "float" or white > 255)
    return [low, high] if low < high and (is_signed or is_narrow) else [0.0, white]
