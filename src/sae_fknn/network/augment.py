"""Random changes to a batch of pictures, in one resampling."""

import math
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn.functional import grid_sample

from sae_fknn.data.dataset import ImageShape
from sae_fknn.network.randomness import Randomness
from sae_fknn.spec.finetune import AugmentSettings

_BUMPS = 5  # along each side, for the elastic displacement


def augment(
    images: Tensor,
    shape: ImageShape,
    settings: AugmentSettings,
    randomness: Randomness,
    sides: Tensor | None = None,
) -> Tensor:
    """Flattened pictures in, flattened float32 pictures out. `flip` takes those whose side is negative."""
    n = len(images)
    basis = _basis(shape[1], shape[2], images.device)
    # The grid runs from −1 to 1, so a share of the side counts double.
    elastic = 2 * settings.elastic * randomness.normal(n, 2, _BUMPS**2)
    coefficients = torch.cat([_affine(n, shape, settings, randomness, sides), elastic], 2)
    grid = (coefficients @ basis).transpose(1, 2).reshape(n, *shape[1:], 2)
    mode = "nearest" if settings.whole_pixels else "bilinear"
    warped = grid_sample(images.float().unflatten(1, shape), grid, mode, "border", align_corners=False)
    if settings.color:
        grey = warped.mean(1, keepdim=True)
        noise = settings.color * (2 * randomness.uniform(n, shape[0] + 1, 1, 1) - 1)
        warped = torch.lerp(grey, warped, 1 + noise[:, :1]) * (1 + noise[:, 1:] / 2)
    if settings.light:
        # Each of gain and offset is a random plane: a level, and a slope in some direction.
        gain, offset = (settings.light * randomness.normal(2, n, 3) @ basis[:3]).view(2, n, 1, *shape[1:])
        spread = warped.std((1, 2, 3), keepdim=True)
        warped = torch.addcmul(offset * spread, warped, gain.exp())
    return warped.flatten(1)


def _affine(
    n: int, shape: ImageShape, settings: AugmentSettings, randomness: Randomness, sides: Tensor | None
) -> Tensor:
    """(n, 2, 3) maps from a pixel's place in the result to its place in the source."""
    turn, shear, crop, mirror, *pairs = 2 * randomness.uniform(10, n) - 1
    stretch, shift, slide = torch.stack(pairs).view(3, 2, n)
    kept = 1 - settings.crop * crop.abs()
    across, down = kept * (1 + settings.stretch * stretch)
    if settings.flip:
        across = across.copysign(mirror if sides is None else sides)
    angle, slant = math.radians(settings.rotation) * turn, settings.shear * shear
    cos, sin, aspect = angle.cos(), angle.sin(), shape[1] / shape[2]
    x, y = 2 * settings.shift * shift + (1 - kept) * slide
    first_row = [across * cos, down * (slant * cos - sin) * aspect, x]
    second_row = [across * sin / aspect, down * (slant * sin + cos), y]
    return torch.stack(first_row + second_row, 1).view(n, 2, 3)


@lru_cache(maxsize=4)
def _basis(height: int, width: int, device: torch.device) -> Tensor:
    """(3 + bumps², pixels): x, y, a constant, and Gaussian bumps whose squares sum to one at each pixel."""
    down, across = ((torch.arange(n, dtype=torch.float32) * 2 + 1) / n - 1 for n in (height, width))
    y, x = torch.cartesian_prod(down, across).T
    centers = torch.linspace(-1, 1, _BUMPS, dtype=torch.float32)[:, None]
    bumps = torch.kron(
        *(torch.exp(-((side - centers) ** 2) * (_BUMPS - 1) ** 2 / 4) for side in (down, across))
    )
    return torch.cat([torch.stack([x, y, torch.ones_like(x)]), bumps / bumps.norm(dim=0)]).to(device)
