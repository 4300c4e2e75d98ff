"""A network in the form that trains fastest, and the way back to plain layers."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import batch_norm

from sae_fknn.network.compute import product
from sae_fknn.network.machine import activate
from sae_fknn.network.network import Dense, Network, forward, to_unit_length
from sae_fknn.network.randomness import Randomness
from sae_fknn.spec.finetune import FinetuneSettings

_VARIANCE_FLOOR = 1e-5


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


class _Layer:
    """A dense layer with centred input and, if asked for, batch normalisation."""

    def __init__(self, dense: Dense, sample: Tensor, dropout: float, *, normalized: bool) -> None:
        self.input_units, self.dropout = dense.input_units, dropout
        inputs = activate(sample, dense.input_units)
        # Logistic units are all positive. Uncentred, their common mean would dominate every gradient.
        self.center = inputs.mean(0) if dense.input_units == "binary" or not normalized else None
        self.weight, self.bias = (
            dense.weight.to(sample.device, copy=True),
            dense.bias.to(sample.device, copy=True),
        )
        if self.center is not None:
            self.bias += self.center @ self.weight
        self.norm: list[Tensor] = []  # running mean, running variance, gain, shift
        if normalized:
            variance, mean = torch.var_mean(forward((dense,), sample), 0, correction=0)
            # The gain and shift start by undoing the normalisation, so pretraining is kept whole.
            self.norm = [mean, variance, (variance + _VARIANCE_FLOOR).sqrt(), mean.clone()]

    def __call__(self, values: Tensor, randomness: Randomness) -> Tensor:
        values = activate(values, self.input_units)
        if self.center is not None:
            values = values - self.center.to(values.dtype)
        if self.dropout:
            values = values * randomness.dropout_like(values, self.dropout)
        values = _Affine.apply(values, self.weight, self.bias)
        if self.norm:
            mean, variance, gain, shift = self.norm
            values = batch_norm(values, mean, variance, gain, shift, training=True, eps=_VARIANCE_FLOOR)
        return values

    @torch.no_grad()
    def folded(self) -> Dense:
        """The same function with fixed statistics, so that a row's code never depends on other rows."""
        weight = self.weight.detach()
        bias = self.bias.detach() if self.center is None else self.bias - self.center @ weight
        if self.norm:
            mean, variance, gain, shift = self.norm
            factor = gain * (variance + _VARIANCE_FLOOR).rsqrt()
            weight, bias = weight * factor, (bias - mean) * factor + shift
        return Dense(self.input_units, weight, bias)


class Learner:
    def __init__(self, network: Network, sample: Tensor, settings: FinetuneSettings) -> None:
        """`sample` is some float32 rows of the first dense layer's input."""
        self._start = replace(network, unit_length=settings.unit_length)
        self._encoder: list[_Layer] = []
        self._decoder: list[_Layer] = []
        for depth, dense in enumerate(network.encoder, 1):
            dropout = settings.input_dropout if depth == 1 else settings.dropout
            normalized = settings.batch_norm and depth < len(network.encoder)
            self._encoder.append(_Layer(dense, sample, dropout, normalized=normalized))
            sample = forward((self._encoder[-1].folded(),), sample)
        sample = to_unit_length(sample) if settings.unit_length else sample
        for dense in network.decoder if settings.reconstruction else ():
            self._decoder.append(_Layer(dense, sample, 0.0, normalized=False))
            sample = forward((dense,), sample)
        layers = self._encoder + self._decoder
        self.weights = [layer.weight.requires_grad_() for layer in layers]
        self.offsets = [
            tensor.requires_grad_() for layer in layers for tensor in (layer.bias, *layer.norm[2:])
        ]
        self.statistics = [tensor for layer in layers for tensor in layer.norm[:2]]

    def encode(self, values: Tensor, randomness: Randomness) -> Tensor:
        for layer in self._encoder:
            values = layer(values, randomness)
        return to_unit_length(values.float()) if self._start.unit_length else values.float()

    def decode(self, values: Tensor, randomness: Randomness) -> Tensor:
        for layer in self._decoder:
            values = layer(values, randomness)
        return values

    def network(self) -> Network:
        encoder, decoder = (
            tuple(layer.folded() for layer in part) for part in (self._encoder, self._decoder)
        )
        return replace(self._start, encoder=encoder, decoder=decoder)
