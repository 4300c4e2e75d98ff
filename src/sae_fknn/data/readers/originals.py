"""Pictures as they came, one at a time, for a backbone that brings them to its own size."""

import numpy as np
from PIL import Image, ImageOps

from sae_fknn.data.readers.pixels import array_picture, file_picture
from sae_fknn.data.readers.samples import Samples
from sae_fknn.errors import UserError

_WHITES, _OVERSHOOT = (1.0, 255.0, 1023.0, 4095.0, 16383.0, 65535.0), 1.25
_MOST_ELONGATED = 16  # of a longer strip only the middle is kept, since enlarging it takes so much memory


class Originals:
    def __init__(self, samples: Samples, white: float | None = None) -> None:
        """`white` is that of arrays. Without it, the pixels tell."""
        if (shape := samples.schema.image_shape) is None:
            raise UserError("A `backbone` needs pictures. If the rows are pictures, give `image_shape`.")
        self._levels, self.white = samples.schema.levels or {}, white or 255.0
        self._pictures = (
            samples.values.reshape(-1, *shape) if samples.originals is None else samples.originals
        )
        if isinstance(pixels := self._pictures, np.ndarray):
            low, high = float(pixels.min()), float(pixels.max())
            self.white = white or next((level for level in _WHITES if high <= _OVERSHOOT * level), high)
            is_faint = pixels.dtype.kind == "f" and 0 < high < self.white / 200
            if (
                is_faint
                or high > _OVERSHOOT * self.white
                or low < (1 - _OVERSHOOT) * self.white
                or low < -high / 4
            ):
                raise UserError(
                    f"These pixels run from {low:g} to {high:g}, and the `backbone` needs them from 0 to "
                    f"{self.white:g}. Bring them to that range."
                )

    def picture(self, row: int, side: int) -> Image.Image:
        """In RGB. A large JPEG is decoded at no less than twice this side."""
        if isinstance(self._pictures, np.ndarray):
            image = array_picture(
                np.rint(self._pictures[row] * (255 / self.white)).clip(0, 255).astype(np.uint8)
            )
        else:
            image = file_picture(self._pictures[row], side, self._levels)
        kept = tuple(min(length, _MOST_ELONGATED * min(image.size)) for length in image.size)
        return (image if kept == image.size else ImageOps.fit(image, (kept[0], kept[1]))).convert("RGB")
