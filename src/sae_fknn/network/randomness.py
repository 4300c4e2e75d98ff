"""Seeded random draws that leave the global generators alone."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor


class Randomness:
    """One stream for each tuple of seeds. Each epoch takes its own, so a resumed run needs no state."""

    def __init__(self, device: torch.device, *seeds: int) -> None:
        self.device = device
        self._host = np.random.default_rng(seeds)
        self._generator = torch.Generator(device).manual_seed(int(self._host.integers(1 << 62)))
        self._pools: dict[object, Tensor] = {}
        self._lender: Randomness | None = None

    def borrow_pools(self, lender: Randomness) -> None:
        """Take dropout from the pools of a stream that outlives this one, to spare short epochs a draw."""
        self._pools, self._lender = lender._pools, lender

    def uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self._generator, dtype=torch.float32, device=self.device)

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self._generator, dtype=torch.float32, device=self.device)

    def integers(self, below: int, *shape: int) -> Tensor:
        return torch.randint(below, shape, generator=self._generator, device=self.device)

    def order(self, n_rows: int) -> Tensor:
        return torch.randperm(n_rows, generator=self._generator, device=self.device)

    def batches(self, n_rows: int, batch_size: int) -> Sequence[Tensor]:
        """Shuffled row numbers, shared out evenly so that no batch is left with a few rows."""
        return self.order(n_rows).tensor_split(count_batches(n_rows, batch_size))

    def uniform_like(self, values: Tensor) -> Tensor:
        def draw(size: int) -> Tensor:
            noise = self.uniform(size)
            if values.dtype != torch.bfloat16:
                return noise
            # Rounded down, so that `noise < p` holds just as often as in float32, for any bfloat16 p.
            return (noise.view(torch.int32) >> 16).short().view(torch.bfloat16)

        return self._window("uniform", values, draw)

    def normal_like(self, values: Tensor) -> Tensor:
        return self._window("normal", values, self.normal)

    def dropout_like(self, values: Tensor, rate: float) -> Tensor:
        uniform = (self._lender or self).uniform
        return self._window(rate, values, lambda n: (uniform(n).ge_(rate) / (1 - rate)).to(values.dtype))

    def _window(self, kind: object, like: Tensor, draw: Callable[[int], Tensor]) -> Tensor:
        # Fresh noise for each batch costs as much as a matrix product. A random window on a pool is free.
        size = like.numel()
        pool = self._pools.get(kind)
        if pool is None or len(pool) < 2 * size:
            pool = self._pools[kind] = draw(4 * size + (1 << 14))
        start = int(self._host.integers(len(pool) - size + 1))
        return pool[start : start + size].view(like.shape)


def count_batches(n_rows: int, batch_size: int) -> int:
    return math.ceil(n_rows / batch_size)
