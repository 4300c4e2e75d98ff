"""Picture files to 8-bit arrays of one shape, each as a viewer shows it."""

import os
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from sae_fknn.data.dataset import ImageShape
from sae_fknn.data.readers.limits import MAX_PICTURE_PIXELS, check_limit, check_size
from sae_fknn.errors import UserError

_LONGEST_AUTOMATIC_SIDE = 64
_PICTURES_SURVEYED = 500
_BATCH = 16
_GREY_MODES = {"1", "L", "LA", "I", "F"}
# Pillow opens other formats too, some by running outside programs.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF")


def load_pictures(paths: list[Path], wanted: tuple[int, ...] | None) -> np.ndarray:
    """(pictures, channels, height, width). The pictures decide what `wanted` leaves open."""
    height, width = wanted[-2:] if wanted else _usual_size(paths)
    channels = wanted[0] if wanted and len(wanted) == 3 else None
    shape = (channels or 3, height, width)
    check_size(paths[0].parent, len(paths), shape[0] * height * width)
    pictures = np.empty((len(paths), *shape), np.uint8)

    def load_batch(start: int) -> None:
        for index, path in enumerate(paths[start : start + _BATCH], start):
            with _opened(path) as image:
                # JPEG decodes several times faster at a fraction of its size.
                image.draft(None, (2 * max(height, width),) * 2)
                pictures[index] = _fitted(_as_shown(image), shape)

    with ThreadPoolExecutor(_n_threads()) as pool:
        list(pool.map(load_batch, range(0, len(paths), _BATCH)))
    if channels is None and all((picture == picture[:1]).all() for picture in pictures):
        return pictures[:, :1].copy()
    return pictures


def resize_array(picture: np.ndarray, shape: ImageShape) -> np.ndarray:
    image = Image.fromarray(picture[0] if len(picture) == 1 else picture.transpose(1, 2, 0))
    return np.broadcast_to(_fitted(image, shape), shape)


def _n_threads() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, 8)


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    if not path.is_file():
        raise UserError(f"{path} is not a regular file.")
    try:
        if "TIFF" not in Image.OPEN:
            Image.init()
        with Image.open(path, formats=[name for name in _FORMATS if name in Image.OPEN]) as image:
            check_limit(path, image.width * image.height, MAX_PICTURE_PIXELS, "pixels")
            yield image
    except UserError:
        raise
    except Image.DecompressionBombError:
        raise UserError(f"{path} is too large: the limit is {MAX_PICTURE_PIXELS:,} pixels.") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, or in a format that is not supported"
        raise UserError(f"Cannot read the picture {path}: {cause}. Replace or remove it.") from None


def _usual_size(paths: list[Path]) -> tuple[int, int]:
    sizes: Counter[tuple[int, int]] = Counter()
    for path in paths[:: 1 + len(paths) // _PICTURES_SURVEYED]:
        with _opened(path) as image:
            on_its_side = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
            sizes[image.size if on_its_side else (image.height, image.width)] += 1
    # Among sizes that are equally common, the middle one.
    most = max(sizes.values())
    common = sorted(size for size, count in sizes.items() if count == most)
    height, width = common[len(common) // 2]
    shrink = min(1.0, _LONGEST_AUTOMATIC_SIDE / max(height, width))
    return max(1, round(height * shrink)), max(1, round(width * shrink))


def _as_shown(image: Image.Image) -> Image.Image:
    """Upright, 8-bit grey or RGB, with white behind whatever is transparent."""
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        # Pillow's own conversion clips deep pixels at 255 instead of scaling them.
        white = 1.0 if image.mode == "F" else 65535.0
        levels = np.nan_to_num(np.asarray(image, np.float32)).clip(0, white) * (255 / white)
        return Image.fromarray(levels.round().astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    mode = "L" if image.mode in _GREY_MODES else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _fitted(image: Image.Image, shape: ImageShape) -> np.ndarray:
    """(channels, height, width), where a grey picture keeps its one channel."""
    channels, height, width = shape
    if channels == 1 and image.mode != "L":
        image = image.convert("L")
    if image.size != (width, height):
        image = image.resize((width, height), Image.Resampling.BICUBIC)
    return np.atleast_3d(np.asarray(image)).transpose(2, 0, 1)
