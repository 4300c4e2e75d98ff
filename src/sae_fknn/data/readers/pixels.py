"""Picture files to 8-bit arrays of one shape, each as a viewer shows it."""

import logging
import struct
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence

from sae_fknn.data.dataset import ImageShape, Levels
from sae_fknn.data.readers.levels import Extent, as_bytes, extent_of, shared_levels
from sae_fknn.data.readers.limits import MAX_PICTURE_PIXELS, check_limit, check_size
from sae_fknn.errors import UserError
from sae_fknn.threads import thread_count

_log = logging.getLogger(__name__)
_LONGEST_AUTOMATIC_SIDE = 64
_PICTURES_SURVEYED = 500
_BATCH = 16
_GREY_MODES = {"1", "L", "LA"}
# Pillow opens other formats too, some by running outside programs.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF")
# Here, under the import lock, so that no thread meets a list of formats that another is still filling.
Image.init()


def load_pictures(
    paths: list[Path], wanted: tuple[int, ...] | None, trained: Levels | None = None
) -> tuple[np.ndarray, Levels]:
    """(pictures, channels, height, width), and the levels of deep ones. The pictures settle the rest."""
    height, width = wanted[-2:] if wanted else _usual_size(paths)
    channels = wanted[0] if wanted and len(wanted) == 3 else None
    shape = (channels or 3, height, width)
    check_size(paths[0].parent, len(paths), shape[0] * height * width)
    pictures = np.empty((len(paths), *shape), np.uint8)
    levels: Levels = {}
    extents: dict[int, Extent] = {}
    animations: list[Path] = []

    def load(index: int) -> None:
        with _opened(paths[index]) as image:
            if _is_animation(image, paths[index]):
                animations.append(paths[index])
            _stand_upright(image, max(height, width))
            if levels or not _is_deep(image):
                pictures[index] = _fitted(_in_bytes(image, levels), shape)
            else:
                extents[index] = extent_of(_deep_pixels(image))

    _in_threads(load, range(len(paths)))
    if animations:
        _log.warning(
            "Read only the first frame of %d animations, such as %s.", len(animations), min(animations)
        )
    if extents:  # deep pictures are read again, now that all of them have settled what is white
        levels = shared_levels({paths[index]: extent for index, extent in extents.items()}, trained or {})
        _in_threads(load, sorted(extents))
    if channels is None and all((picture == picture[:1]).all() for picture in pictures):
        pictures = pictures[:, :1].copy()
    return pictures, levels


def file_picture(path: Path, side: int, levels: Levels) -> Image.Image:
    """Grey or RGB, at its own size or at least twice `side`."""
    with _opened(path) as image:
        _stand_upright(image, side)
        if _is_deep(image):
            levels = shared_levels({path: extent_of(_deep_pixels(image))}, levels)
        return _in_bytes(image, levels).copy()


def array_picture(picture: np.ndarray) -> Image.Image:
    return Image.fromarray(picture[0] if len(picture) == 1 else picture.transpose(1, 2, 0))


def resize_array(picture: np.ndarray, shape: ImageShape) -> np.ndarray:
    return np.broadcast_to(_fitted(array_picture(picture), shape), shape)


def _stand_upright(image: Image.Image, side: int) -> None:
    image.draft(None, (2 * side, 2 * side))  # JPEG decodes several times faster at a fraction of its size
    ImageOps.exif_transpose(image, in_place=True)


def _is_deep(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def _in_bytes(image: Image.Image, levels: Levels) -> Image.Image:
    return Image.fromarray(as_bytes(_deep_pixels(image), levels)) if _is_deep(image) else _opaque(image)


def _in_threads(load: Callable[[int], None], indices: Sequence[int]) -> None:
    def load_batch(start: int) -> None:
        for index in indices[start : start + _BATCH]:
            load(index)

    with ThreadPoolExecutor(min(thread_count(), 8)) as pool:
        list(pool.map(load_batch, range(0, len(indices), _BATCH)))


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    if not path.is_file():
        raise UserError(f"{path} is not a regular file.")
    try:
        # Given a name, Pillow maps an uncompressed TIFF into memory, and garbles it if it lies on its side.
        with path.open("rb") as file, Image.open(file, formats=_FORMATS) as image:
            check_limit(path, image.width * image.height, MAX_PICTURE_PIXELS, "pixels")
            yield image
    except UserError:
        raise
    except Image.DecompressionBombError:
        raise UserError(f"{path} is too large: the limit is {MAX_PICTURE_PIXELS:,} pixels.") from None
    except (OSError, SyntaxError, ValueError, EOFError, TypeError, RuntimeError, struct.error) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, or in a format that is not supported"
        raise UserError(f"Cannot read the picture {path}: {cause}. Replace or remove it.") from None


def _usual_size(paths: list[Path]) -> tuple[int, int]:
    sizes: Counter[tuple[int, int]] = Counter()
    for path in paths[:: 1 + len(paths) // _PICTURES_SURVEYED]:
        with _opened(path) as image:
            # Only for a TIFF does Pillow give the upright size.
            on_its_side = image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation) in (
                5,
                6,
                7,
                8,
            )
            sizes[image.size if on_its_side else (image.height, image.width)] += 1
    # Among sizes that are equally common, the middle one.
    most = max(sizes.values())
    common = sorted(size for size, count in sizes.items() if count == most)
    height, width = common[len(common) // 2]
    shrink = min(1.0, _LONGEST_AUTOMATIC_SIDE / max(height, width))
    return max(1, round(height * shrink)), max(1, round(width * shrink))


def _is_animation(image: Image.Image, path: Path) -> bool:
    """The further frames of a camera's JPEG, and the smaller pages of a TIFF, are only previews."""
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return False
    if image.format != "TIFF":
        return True
    areas = [page.width * page.height for page in islice(ImageSequence.Iterator(image), 3)]
    if max(areas[1:]) >= areas[0]:
        raise UserError(f"{path} is a stack of several pictures. Save each in a file of its own.")
    image.seek(0)
    return False


def _deep_pixels(image: Image.Image) -> np.ndarray:
    pixels = np.asarray(image)
    # Pillow takes all 32-bit integers for signed ones. A TIFF's are unsigned unless it says otherwise.
    unsigned = getattr(image, "tag_v2", {}).get(ExifTags.Base.SampleFormat, (1,))[0] == 1
    return pixels.view(np.uint32) if image.mode == "I" and unsigned else pixels


def _opaque(image: Image.Image) -> Image.Image:
    """Grey or RGB, with white behind whatever is transparent."""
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
