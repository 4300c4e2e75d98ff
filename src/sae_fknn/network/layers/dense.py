"""A fully connected layer, pretrained as an RBM."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn.functional import batch_norm

from sae_fknn.network.chunks import in_chunks
from sae_fknn.network.compute import product
from sae_fknn.network.contrastive import clip_outliers, train_rbm
from sae_fknn.network.epochs import Run
from sae_fknn.network.layer import Below, Layer, Pretrained, Role, Trainable
from sae_fknn.network.randomness import Randomness
from sae_fknn.spec.layers import DenseSettings, Units

_VARIANCE_FLOOR = 1e-5


@dataclass(frozen=True)
class Dense(Layer):
    kind = "dense"
    weight: Tensor  # (inputs, outputs)
    bias: Tensor

    @classmethod
    def pretrain(cls, inputs: Tensor, below: Below, settings: DenseSettings, run: Run) -> Pretrained:
        if below.units is None:
            inputs = in_chunks(
                lambda rows: clip_outliers(rows.to(run.compute.device, run.compute.dtype)), inputs
            )
        elif settings.visible_units == "auto":
            units = "rectified" if below.units == "gelu" else below.units
            settings = settings.model_copy(update={"visible_units": units})
        # Each depth draws its own random numbers.
        machine, log = train_rbm(inputs, settings, replace(run, seed=run.seed * 1000 + below.depth))
        mirrored = machine.weight.T.clone(memory_format=torch.contiguous_format)
        return Pretrained(
            cls(machine.hidden_units, machine.weight, machine.hidden_bias),
            cls(machine.visible_units, mirrored, machine.visible_bias),
            log,
        )

    def __call__(self, values: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        return product(values.to(dtype), self.weight.to(dtype), self.bias.to(dtype))

    @property
    def widths(self) -> tuple[int, ...]:
        return tuple(self.weight.shape)

    def trainable(self, sample: Tensor, role: Role) -> Trainable:
        return _CenteredDense(self, sample, role)

    def randomized(self, input_units: Units, randomness: Randomness) -> Self:
        # Each gain makes up for the spread that its activation takes away.
        gain = {"binary": 4.0, "gaussian": 1.0}.get(input_units, math.sqrt(2))
        weight = randomness.normal(*self.weight.shape) * gain / math.sqrt(len(self.weight))
        bias = -weight.sum(0) / 2 if input_units == "binary" else torch.zeros_like(weight[0])
        return replace(self, weight=weight, bias=bias)

    def filters(self) -> Tensor:
        return self.weight.T


class _Affine(torch.autograd.Function):
    """Products in the input's precision, for float32 parameters."""

    @staticmethod
    def forward(context: Any, values: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        weight = weight.to(values.dtype)
        context.save_for_backward(values, weight)
        return product(values, weight, bias.to(values.dtype))

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor | None, Tensor, Tensor]:
        values, weight = context.saved_tensors
        downstream = product(upstream, weight.T) if context.needs_input_grad[0] else None
        return downstream, product(values.T, upstream), upstream.sum(0)


class _CenteredDense(Trainable):
    """With centred input and, if asked for, batch normalisation."""

    def __init__(self, dense: Dense, sample: Tensor, role: Role) -> None:
        self._units, self._dropout = dense.units, role.dropout
        # Logistic units are all positive. Uncentred, their common mean would dominate every gradient.
        self._center = sample.mean(0) if role.input_units == "binary" or not role.normalized else None
        bias = dense.bias.clone() if self._center is None else dense.bias + self._center @ dense.weight
        self.weights, self.offsets, self.statistics = [dense.weight.clone()], [bias], []
        if role.normalized:
            variance, mean = torch.var_mean(dense(sample), 0, correction=0)
            self.statistics = [mean, variance]
            # The gain and shift start by undoing the normalisation, so pretraining is kept whole.
            self.offsets += [(variance + _VARIANCE_FLOOR).sqrt(), mean.clone()]

    def __call__(self, values: Tensor, randomness: Randomness) -> Tensor:
        if self._center is not None:
            values = values - self._center.to(values.dtype)
        if self._dropout:
            values = values * randomness.dropout_like(values, self._dropout)
        values = _Affine.apply(values, self.weights[0], self.offsets[0])
        if self.statistics:
            (mean, variance), (_, gain, shift) = self.statistics, self.offsets
            values = batch_norm(values, mean, variance, gain, shift, training=True, eps=_VARIANCE_FLOOR)
        return values

    def folded(self) -> Dense:
        weight, bias, *norm = (tensor.detach() for tensor in (*self.weights, *self.offsets, *self.statistics))
        if self._center is not None:
            bias = bias - self._center @ weight
        if norm:
            gain, shift, mean, variance = norm
            factor = gain * (variance + _VARIANCE_FLOOR).rsqrt()
            weight, bias = weight * factor, (bias - mean) * factor + shift
        return Dense(self._units, weight, bias)


KIND = Dense
