"""AdamW, and Muon for kernels, with a short warm-up and a linear decay to zero."""

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from sae_fknn.network.muon import Muon

_WARM_UP = 0.05


class Optimizer:
    """Calls the function behind torch.optim.AdamW, since making that class takes a second of imports."""

    def __init__(
        self, weights: list[Tensor], offsets: list[Tensor], rate: float, decay: float, steps: int, muon: Muon
    ) -> None:
        self._parameters = weights + offsets
        self._groups = [(slice(0, len(weights)), decay), (slice(len(weights), None), 0.0)]
        self._rate, self._steps, self._muon = rate, steps, muon
        self._means = [torch.zeros_like(parameter) for parameter in self._parameters]
        self._squares = [torch.zeros_like(parameter) for parameter in self._parameters]
        self._counts = [parameter.new_zeros(()) for parameter in self._parameters]

    @property
    def state(self) -> list[Tensor]:
        return self._parameters + self._means + self._squares + self._counts + self._muon.state

    def minimize(self, loss: Tensor, step: int) -> None:
        """Take step number `step`, counted from 1."""
        found = [
            part.contiguous() for part in torch.autograd.grad(loss, self._parameters + self._muon.kernels)
        ]
        gradients = found[: len(self._parameters)]
        share = min(
            step / (_WARM_UP * self._steps), (self._steps + 1 - step) / ((1 - _WARM_UP) * self._steps), 1
        )
        with torch.no_grad():
            self._muon.step(found[len(gradients) :], share)
            for group, decay in self._groups:
                adamw(
                    self._parameters[group], gradients[group], self._means[group], self._squares[group], [],
                    self._counts[group], fused=True, lr=self._rate * share, beta1=0.9, beta2=0.99,
                    weight_decay=decay, eps=1e-8, amsgrad=False, maximize=False,
                )  # fmt: skip
