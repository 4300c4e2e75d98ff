"""What is black and what is white in pictures of more than 8 bits, whose files do not say."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from sae_fknn.data.dataset import Levels
from sae_fknn.errors import UserError

_USUAL_WHITES = (1.0, 255.0, 1023.0, 4095.0, 16383.0, 65535.0)
_OVERSHOOT = 1.1  # as resampling and sharpening leave
_FAR_BRIGHTER = 8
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


def shared_levels(extents: dict[Path, Extent], trained: Levels) -> Levels:
    """One black and one white for all pictures of a kind: those of training, unless most are far brighter."""
    levels = {}
    for kind in sorted({extent.kind for extent in extents.values()}):
        paths = sorted(path for path in extents if extents[path].kind == kind)
        lows, highs = np.array([extents[path][1:] for path in paths]).T
        fits = kind in trained and np.median(highs) <= _FAR_BRIGHTER * max(map(abs, trained[kind]))
        black, white = levels[kind] = trained[kind] if fits else _covering(kind, lows.min(), highs.max())
        # A few may just be dark pictures.
        are_shares = (kind == "float" and white >= 255) & (highs > 0.5) & (highs <= _OVERSHOOT)
        odd = are_shares if are_shares.mean() > 0.05 else highs > _FAR_BRIGHTER * max(abs(black), abs(white))
        if odd.any():
            raise UserError(
                f"The pixels of {paths[odd.argmax()]} reach {highs[odd.argmax()]:g}, where other pictures of "
                f"this data or its model run from {black:g} to {white:g}. Bring them to the same range."
            )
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
    return [float(end) for end in ((low, high) if low < high and (is_signed or is_narrow) else (0, white))]
