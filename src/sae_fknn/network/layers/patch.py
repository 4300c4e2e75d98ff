"""A first layer for pictures: one small RBM shared over all positions, then pooled."""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from sae_fknn.data.dataset import ImageShape
from sae_fknn.errors import UserError
from sae_fknn.network.compute import product
from sae_fknn.network.contrastive import train_rbm
from sae_fknn.network.epochs import Run
from sae_fknn.network.layer import Below, Layer, Pretrained
from sae_fknn.network.windows import random_patches, windows
from sae_fknn.spec.layers import PatchGeometry, PatchSettings, Units

# Responses computed at a time: few enough to stay in a processor's cache, or enough to fill a GPU.
_RESPONSES = {"cpu": 1 << 22, "cuda": 1 << 28}
_SCALING_ROWS = 2000


@dataclass(frozen=True)
class Patch(Layer):
    kind = "patch"
    weight: Tensor  # (channels · size², hidden), with the whitening multiplied in
    bias: Tensor
    offset: Tensor  # (pool² · hidden,); with `scale`, standardises the pooled features
    scale: Tensor
    image_shape: ImageShape
    size: int
    stride: int
    pool: int
    variance_floor: float
    hidden_units: Units  # of the responses; the pooled features pass on unchanged

    @classmethod
    def pretrain(cls, inputs: Tensor, below: Below, settings: PatchSettings, run: Run) -> Pretrained:
        patch = settings.patch
        image_shape = _checked_shape(below.image_shape, patch, run.name)
        images = inputs.to(run.compute.device)
        randomness = run.randomness(0, 1)
        some_images = images[randomness.batches(len(images), _SCALING_ROWS)[0]].float()
        variance_floor = patch.contrast_floor * (some_images.var().item() or 1.0)
        patches = random_patches(images.unflatten(1, image_shape), patch.size, patch.samples, randomness)
        patches = patches.flatten(1).float()
        _normalize_columns(patches.T, variance_floor)
        mean = patches.mean(0)
        variances, axes = torch.linalg.eigh(patches.T.cov().double())
        whitening = ((axes * (variances + patch.whitening_floor).rsqrt()) @ axes.T).float()
        rbm_settings = settings.model_copy(update={"visible_units": "gaussian"})
        machine, log = train_rbm(product(patches - mean, whitening), rbm_settings, run)

        weight = whitening @ machine.weight
        zeros = weight.new_zeros(patch.pool**2 * settings.hidden)
        layer = cls(
            "gaussian", weight, machine.hidden_bias - mean @ weight, zeros, zeros + 1,
            image_shape, patch.size, patch.stride, patch.pool, variance_floor, machine.hidden_units,
        )  # fmt: skip
        pooled = layer(some_images)
        variance = pooled.var(0)
        # The floor keeps a feature that almost never fires from being blown up.
        scale = (variance + 0.1 * variance.mean() + 1e-12).sqrt()
        return Pretrained(replace(layer, offset=pooled.mean(0), scale=scale), None, log)

    def __call__(self, images: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        """Flattened pictures to standardised pooled responses."""
        device, offset, scale = images.device, self.offset, self.scale
        filters = torch.cat([self.weight.T, self.bias[:, None]], 1).to(dtype)  # (hidden, patch + 1)
        positions = [(side - self.size) // self.stride + 1 for side in self.image_shape[1:]]
        pooling = torch.kron(*(_pooling(n, self.pool, device) for n in positions))
        pooling = pooling.T.contiguous().to(dtype)  # (positions, regions)
        features = images.new_empty((len(images), len(offset)), dtype=dtype)
        step = max(1, _RESPONSES[device.type] // (len(pooling) * len(filters)))
        for chunk, out in zip(images.split(step), features.split(step), strict=True):
            # One column for each patch, so that every pass runs along long rows. The last row meets the bias.
            every = windows(chunk.unflatten(1, self.image_shape), self.size, self.stride)
            every = every.permute(3, 4, 5, 0, 1, 2)
            patches = offset.new_ones(filters.shape[1], len(chunk) * len(pooling))
            patches[:-1].view(every.shape).copy_(every)
            _normalize_columns(patches[:-1], self.variance_floor)
            responses = product(filters, patches.to(dtype))
            responses = responses.relu_() if self.hidden_units == "rectified" else responses.sigmoid_()
            pooled = product(responses.view(-1, len(pooling)), pooling).view(len(filters), len(chunk), -1)
            out.copy_(pooled.permute(1, 2, 0).flatten(1).float().sqrt_().sub_(offset).div_(scale))
        return features

    @property
    def widths(self) -> tuple[int, ...]:
        return math.prod(self.image_shape), len(self.offset)

    def filters(self) -> Tensor:
        return self.weight.T


def _checked_shape(shape: ImageShape | None, patch: PatchGeometry, name: str) -> ImageShape:
    if shape is None:
        raise UserError(
            f"{name}: a patch layer needs pictures. If the rows are pictures, give `image_shape`."
        )
    if (min(shape[1:]) - patch.size) // patch.stride + 1 < patch.pool:
        raise UserError(
            f"{name}: pictures of {shape[1]}×{shape[2]} are too small for {patch.pool} regions of patches of "
            f"size {patch.size} at stride {patch.stride}. Lower the patch's size, stride or pool."
        )
    return shape


def _normalize_columns(patches: Tensor, variance_floor: float) -> None:
    patches -= patches.mean(0)
    patches *= (patches.square().mean(0) + variance_floor).rsqrt_()


def _pooling(positions: int, regions: int, device: torch.device) -> Tensor:
    """(regions, positions) weights along one side. Regions overlap, so a small shift changes little."""
    place = (torch.arange(positions, dtype=torch.float32, device=device) + 0.5) * regions / positions - 0.5
    weights = (1 - (place - torch.arange(regions, device=device)[:, None]).abs()).clamp(min=0)
    return weights / weights.sum(1, keepdim=True)


KIND = Patch
