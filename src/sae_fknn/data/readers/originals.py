"""Pictures as they came, one at a time, for a backbone that brings them to its own size."""

import numpy as np
from PIL import Image, ImageOps

from sae_fknn.data.readers.pixels import array_picture, file_picture
from sae_fknn.data.readers.samples import Samples
from sae_fknn.errors import UserError

_MOST_ELONGATED = 16  # of a longer strip only the middle is kept, since enlarging it takes so much memory


class Originals:
    def __init__(self, samples: Samples) -> None:
        if (shape := samples.schema.image_shape) is None:
            raise UserError("A `backbone` needs pictures. If the rows are pictures, give `image_shape`.")
        self._levels, self._gain = samples.schema.levels or {}, 1
        self._pictures = (
            samples.values.reshape(-1, *shape) if samples.originals is None else samples.originals
        )
        if isinstance(self._pictures, np.ndarray):
            low, high = float(self._pictures.min()), float(self._pictures.max())
            if not 0 <= low <= high <= 255:
                raise UserError(
                    f"A `backbone` needs pixels from 0 to 1 or to 255, not from {low:g} to {high:g}."
                )
            self._gain = 255 if high <= 1 else 1

    def picture(self, row: int, side: int) -> Image.Image:
        """In RGB. A large JPEG is decoded at no less than twice this side."""
        if isinstance(self._pictures, np.ndarray):
            image = array_picture(np.rint(self._pictures[row] * float(self._gain)).astype(np.uint8))
        else:
            image = file_picture(self._pictures[row], side, self._levels)
        kept = tuple(min(length, _MOST_ELONGATED * min(image.size)) for length in image.size)
        return (image if kept == image.size else ImageOps.fit(image, (kept[0], kept[1]))).convert("RGB")
