"""AdamW with a short warm-up and a linear decay to zero."""

import torch
from torch import Tensor

_WARM_UP = 0.05


class ScheduledAdamW:
    """Calls the fused kernel behind torch.optim.AdamW, whose import alone takes a second."""

    def __init__(
        self, weights: list[Tensor], offsets: list[Tensor], rate: float, decay: float, steps: int
    ) -> None:
        self._parameters = weights + offsets
        self._groups = [(slice(0, len(weights)), decay), (slice(len(weights), None), 0.0)]
        self._rate, self._steps = rate, steps
        self._means = [torch.zeros_like(parameter) for parameter in self._parameters]
        self._squares = [torch.zeros_like(parameter) for parameter in self._parameters]

    @property
    def state(self) -> list[Tensor]:
        return self._parameters + self._means + self._squares

    def minimize(self, loss: Tensor, step: int) -> None:
        """Take step number `step`, counted from 1."""
        gradients = [gradient.contiguous() for gradient in torch.autograd.grad(loss, self._parameters)]
        share = min(
            step / (_WARM_UP * self._steps), (self._steps + 1 - step) / ((1 - _WARM_UP) * self._steps), 1
        )
        counts = [torch.full((), float(step), device=loss.device)] * len(gradients)
        with torch.no_grad():
            for group, decay in self._groups:
                torch._fused_adamw_(
                    self._parameters[group], gradients[group], self._means[group], self._squares[group], [],
                    counts[group], lr=self._rate * share, beta1=0.9, beta2=0.99, weight_decay=decay, eps=1e-8,
                    amsgrad=False, maximize=False,
                )  # fmt: skip
