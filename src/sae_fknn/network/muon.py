"""Muon (Jordan and others, 2024), for kernels whose scale batch normalisation makes irrelevant."""

import math

import torch
from torch import Tensor

_MOMENTUM = 0.6
_ROUNDS = 3
_POLYNOMIAL = 3.4445, -4.775, 2.0315


class Muon:
    """Each step moves equally far in all of the gradient's directions. `dtype` is that of its products."""

    def __init__(self, kernels: list[Tensor], rate: float, dtype: torch.dtype) -> None:
        self.kernels, self._rate, self._dtype = kernels, rate, dtype
        self._means = [torch.zeros_like(kernel) for kernel in kernels]
        self.state = kernels + self._means

    def step(self, gradients: list[Tensor], share: float) -> None:
        """With `share` of the peak rate."""
        for kernel, gradient, mean in zip(self.kernels, gradients, self._means, strict=True):
            # At a constant length the rate is a share of the kernel, and no weight decay is needed.
            kernel *= math.sqrt(len(kernel)) / kernel.norm()
            ahead = gradient.lerp(mean.lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)
            direction = _orthogonalized(ahead.flatten(1).to(self._dtype))
            kernel.sub_(direction.reshape(kernel.shape), alpha=self._rate * share)


def _orthogonalized(matrix: Tensor) -> Tensor:
    """Newton–Schulz rounds, which bring the singular values near 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalized(matrix.T).T
    a, b, c = _POLYNOMIAL
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(_ROUNDS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
