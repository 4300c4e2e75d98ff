"""A convolution and a max-pooling. Its output is a picture again, so these layers stack."""

import math
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import batch_norm, conv2d, linear, max_pool2d, pad

from sae_fknn.data.dataset import ImageShape
from sae_fknn.errors import UserError
from sae_fknn.network.contrastive import train_rbm
from sae_fknn.network.epochs import Log, Run
from sae_fknn.network.layer import Below, Layer, Pretrained, Role, Trainable
from sae_fknn.network.randomness import Randomness
from sae_fknn.network.windows import random_patches, windows
from sae_fknn.spec.layers import ConvSettings, Units, side_after

_MOST_PATCHES, _MOST_PATCH_VALUES = 100_000, 1 << 25
_VARIANCE_FLOOR = 1e-5
_WHITENING_FLOOR = 5e-4  # as a share of the patches' mean variance
_RBM_FLOOR = 0.1  # likewise; an RBM would spend its units on the noise that a lower floor blows up
_RESPONSES = {"cpu": 1 << 22, "cuda": 1 << 26}  # bytes computed at a time, to stay in a processor's cache


@dataclass(frozen=True)
class Conv(Layer):
    """Its output rows hold each pixel's channels together, the order in which convolutions are fastest."""

    kind = "conv"
    weight: Tensor  # (hidden, size, size, channels)
    bias: Tensor
    image_shape: ImageShape  # of its input
    channels_last: bool  # whether its input is in that order too
    stride: int
    pool: int
    fixed: bool

    @classmethod
    def pretrain(cls, inputs: Tensor, below: Below, settings: ConvSettings, run: Run) -> Pretrained:
        shape, randomness = (
            _checked_shape(below.image_shape, settings, run.name),
            run.randomness(0, 1, below.depth),
        )
        inputs = inputs.to(run.compute.device)
        weight = _identity_start(settings.hidden, settings.size, shape[0], randomness)
        bias, is_on_conv = weight.new_zeros(settings.hidden), below.units is not None
        layer = cls("gelu", weight, bias, shape, is_on_conv, settings.stride, settings.pool, settings.fixed)
        log: Log = []
        if settings.pretraining != "none":
            count = min(_MOST_PATCHES, _MOST_PATCH_VALUES // weight[0].numel())
            patches = random_patches(layer.pictures(inputs), settings.size, count, randomness)
            patches = patches.permute(0, 2, 3, 1).flatten(1).float()
            mean = patches.mean(0)
            if settings.pretraining == "whitening":
                axes = _whitened_axes(patches, _WHITENING_FLOOR)[0]
                # Each axis comes with its negative, so that the activation loses nothing.
                filters = torch.stack([axes.T, -axes.T], 1).flatten(0, 1)[: settings.hidden]
            else:
                scaled, axes = _whitened_axes(patches, _RBM_FLOOR)
                whitening = scaled @ axes.T
                rbm_run = replace(run, seed=run.seed * 1000 + below.depth)
                machine, log = train_rbm((patches - mean) @ whitening, settings, rbm_run)
                filters = (whitening @ machine.weight).T
            layer = replace(layer, weight=filters.reshape(weight.shape).contiguous(), bias=-filters @ mean)
        if settings.pretraining != "whitening":
            # As batch normalisation will, so that the next layer learns from what it will be given.
            layer = layer.standardized(*layer.moments(inputs))
        return Pretrained(layer, None, log)

    def __call__(self, values: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        return _rows(self.pooled(values, self.bias, dtype))

    def pictures(self, rows: Tensor) -> Tensor:
        """A view of its input as (rows, channels, height, width)."""
        channels, *sides = self.image_shape
        if self.channels_last:
            return rows.unflatten(1, (*sides, channels)).permute(0, 3, 1, 2)
        return rows.unflatten(1, self.image_shape)

    def pooled(self, rows: Tensor, bias: Tensor | None, dtype: torch.dtype) -> Tensor:
        weight, bias = self.weight.to(dtype), bias if bias is None else bias.to(dtype)
        most = _RESPONSES[rows.device.type] // dtype.itemsize
        count = math.ceil(len(rows) * self.widths[-1] * self.pool**2 / most)
        parts = [self._pooled(part.to(dtype), weight, bias) for part in rows.chunk(max(count, 1))]
        return torch.cat(parts) if len(parts) > 1 else parts[0]

    def _pooled(self, rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        pictures, size = self.pictures(rows), weight.shape[1]
        margin = (size - 1) // 2
        if pictures.is_cpu:
            # Unlike `contiguous`, `to` marks a single channel as last too.
            pictures = pictures.to(memory_format=torch.channels_last)
            responses = conv2d(pictures, weight.permute(0, 3, 1, 2), bias, self.stride, margin)
        else:
            # Only global flags keep cuDNN from rounding float32 to 10 bits, and from summing in any order.
            patches = windows(pad(pictures, [margin] * 4), size, self.stride).permute(0, 1, 2, 4, 5, 3)
            responses = linear(patches.flatten(3), weight.flatten(1), bias).permute(0, 3, 1, 2)
        return max_pool2d(responses, self.pool) if self.pool > 1 else responses

    def moments(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Each output channel's mean and variance."""
        responses = self(rows).view(-1, len(self.bias))
        mean = responses.mean(0)
        return mean, responses.sub_(mean).square_().mean(0)

    def standardized(self, mean: Tensor, variance: Tensor) -> Self:
        # The factor is positive, so it passes through the pooling.
        factor = (variance + _VARIANCE_FLOOR).rsqrt()
        return replace(self, weight=self.weight * factor.view(-1, 1, 1, 1), bias=(self.bias - mean) * factor)

    @property
    def output_shape(self) -> ImageShape:
        geometry = self.weight.shape[1], self.stride, self.pool
        height, width = (side_after(side, *geometry) for side in self.image_shape[1:])
        return len(self.bias), height, width

    @property
    def widths(self) -> tuple[int, ...]:
        return math.prod(self.image_shape), math.prod(self.output_shape)

    @property
    def outline(self) -> tuple[str]:
        return (f"conv{len(self.bias)}",)

    def trainable(self, sample: Tensor, role: Role) -> Trainable:
        return _TrainableConv(self, sample, role)

    def randomized(self, input_units: Units, randomness: Randomness) -> Self:
        if self.fixed:
            return self
        weight = _identity_start(len(self.bias), self.weight.shape[1], self.image_shape[0], randomness)
        return replace(self, weight=weight, bias=torch.zeros_like(self.bias))

    def filters(self) -> Tensor:
        return self.weight.permute(0, 3, 1, 2).flatten(1)


class _TrainableConv(Trainable):
    """Batch normalisation follows the pooling, where it is cheaper, and has a shift but no gain."""

    def __init__(self, conv: Conv, sample: Tensor, role: Role) -> None:
        self._dropout = role.dropout
        self.weights, self.offsets, self.statistics = [], [], []
        if conv.fixed:
            self._conv = conv
        elif role.normalized:
            weight = conv.weight * math.sqrt(len(conv.bias)) / conv.weight.norm()
            self._conv = replace(conv, weight=weight, bias=torch.zeros_like(conv.bias))
            self.kernels, self.offsets = [weight], [torch.zeros_like(conv.bias)]
            self.statistics = list(self._conv.moments(sample))
        else:
            self._conv = replace(conv, weight=conv.weight.clone(), bias=conv.bias.clone())
            self.weights, self.offsets = [self._conv.weight], [self._conv.bias]

    def __call__(self, values: Tensor, randomness: Randomness) -> Tensor:
        if self._dropout:
            values = values * randomness.dropout_like(values, self._dropout)
        pictures = self._conv.pooled(values, None if self.statistics else self._conv.bias, values.dtype)
        if self.statistics:
            (mean, variance), (shift,) = self.statistics, self.offsets
            pictures = batch_norm(
                pictures, mean, variance, torch.ones_like(shift), shift, True, 0.3, _VARIANCE_FLOOR
            )
        return _rows(pictures)

    def folded(self) -> Conv:
        conv = replace(self._conv, weight=self._conv.weight.detach(), bias=self._conv.bias.detach())
        if not self.statistics:
            return conv
        conv = conv.standardized(*self.statistics)
        return replace(conv, bias=conv.bias + self.offsets[0].detach())


def _rows(pictures: Tensor) -> Tensor:
    return pictures.permute(0, 2, 3, 1).flatten(1)


def _checked_shape(shape: ImageShape | None, settings: ConvSettings, name: str) -> ImageShape:
    if shape is None:
        raise UserError(f"{name}: a conv layer needs pictures. If the rows are pictures, give `image_shape`.")
    side = min(shape[1:])
    lacks_patches = side < settings.size and settings.pretraining != "none"
    if lacks_patches or not side_after(side, settings.size, settings.stride, settings.pool):
        raise UserError(
            f"{name}: its input of {shape[1]}×{shape[2]} pixels is too small for size {settings.size} "
            f"and pool {settings.pool}. Lower one of them, or pool less in the layers below."
        )
    most = 2 * shape[0] * settings.size**2
    if settings.pretraining == "whitening" and settings.hidden > most:
        raise UserError(f"{name}: whitening gives at most {most} channels here. Lower hidden, or raise size.")
    return shape


def _identity_start(hidden: int, size: int, channels: int, randomness: Randomness) -> Tensor:
    """Random kernels, but the first each pass one channel on, so a deep stack starts as a shallow one."""
    weight = randomness.normal(hidden, size, size, channels) / math.sqrt(3 * size**2 * channels)
    passed = weight[:channels].zero_()
    passed[:, size // 2, size // 2].fill_diagonal_(1)
    return weight


def _whitened_axes(patches: Tensor, floor: float) -> tuple[Tensor, Tensor]:
    """The principal axes as columns, strongest first: divided by their spreads, and at unit length."""
    variances, axes = (
        part.flip(-1) for part in torch.linalg.eigh(torch.atleast_2d(patches.T.cov()).double())
    )
    spreads = (variances.clamp(min=0) + floor * (variances.mean().item() or 1.0)).sqrt()
    return (axes / spreads).float(), axes.float()


KIND = Conv
