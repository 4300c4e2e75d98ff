"""What a picture is like, whatever it shows: its shades and colours, its layout, and its edges."""

from collections.abc import Iterator

import numpy as np

_SHADES = np.linspace(-2, 2, 9, dtype=np.float32)
_RANKS = np.array([0, 0.01, 0.1, 0.5, 0.9, 0.99, 1])
_STEPS = np.array([0.01, 0.04, 0.16, 0.64], np.float32)
_SIZES, _BANDS = 3, 7
_FLOOR = 0.01


def textures(pictures: np.ndarray) -> np.ndarray:
    """(pictures, about 80), of (pictures, channels, height, width) that deviate by about 1 from 0."""
    grey = pictures.mean(1)
    colours = (pictures - grey[:, None]).swapaxes(0, 1) if pictures.shape[1] > 1 else ()
    return np.stack([*_shades(grey), *map(_size, colours), *_edges(grey)], 1)


def _shades(grey: np.ndarray) -> Iterator[np.ndarray]:
    ranked = np.sort(grey.reshape(len(grey), -1))
    yield from ranked[:, (_RANKS * (ranked.shape[1] - 1)).astype(int)].T
    yield from (_share(grey < shade) for shade in _SHADES)
    for end in (ranked[:, 0], ranked[:, -1]):
        yield from (_share(np.abs(grey - end[:, None, None]) < step) for step in _STEPS[1:3])
    yield from (band.mean((1, 2)) for band in _bands(grey))


def _edges(grey: np.ndarray) -> Iterator[np.ndarray]:
    for halvings in range(_SIZES):
        if min(grey.shape[1:]) < 3:
            return
        corner, right, below, across = grey[:, :-1, :-1], grey[:, :-1, 1:], grey[:, 1:, :-1], grey[:, 1:, 1:]
        edges = (
            right - corner,
            below - corner,
            across - corner,
            right - below,
            corner + across - right - below,
        )
        steepest = np.maximum(np.abs(edges[0]), np.abs(edges[1]))
        yield from map(_size, edges)
        yield from (_share(steepest < step) for step in _STEPS)
        yield from () if halvings else map(_size, _bands(steepest))
        grey = (corner + right + below + across)[:, ::2, ::2] / 4


def _bands(grey: np.ndarray) -> list[np.ndarray]:
    return [band for axis in (1, 2) for band in np.array_split(grey, min(_BANDS, grey.shape[axis]), axis)]


def _size(values: np.ndarray) -> np.ndarray:
    return np.log(np.abs(values).mean((1, 2)) + _FLOOR)


def _share(is_counted: np.ndarray) -> np.ndarray:
    """On a scale where shares near 0 and 1 differ as clearly as those between."""
    return 2 * np.arcsin(np.sqrt(is_counted.mean((1, 2), np.float32)))
