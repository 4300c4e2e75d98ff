"""A vote that can be differentiated: a row picks another with probability ∝ exp(−distance).

Its loss is neighbourhood components analysis on the distance, not its square (Ye, Yin, Zhan and Chao 2024).
"""

from typing import Any

import torch
from torch import Tensor

_LEAST_SQUARE = 1e-3  # the root has no slope at 0
_FARTHEST = 60.0  # beyond the nearest; further off, products of chances are subnormal numbers, which are slow
_LEAST_CHANCE = 1e-4  # a row that is alone in its class, or hopeless, then pulls at nothing


def vote_loss(codes: Tensor, labels: Tensor) -> Tensor:
    """−log of each row's chance of picking its own class among the others. `codes` is (…, rows, code)."""
    return _VoteLoss.apply(codes, labels)


def distances(queries: Tensor, references: Tensor) -> Tensor:
    """(…, queries, references)"""
    squares = (queries @ references.mT).mul_(-2).add_(queries.square().sum(-1, keepdim=True))
    return squares.add_(references.square().sum(-1).unsqueeze(-2)).clamp_(min=_LEAST_SQUARE).sqrt_()


class _VoteLoss(torch.autograd.Function):
    """With its gradient written out, which takes a third of the passes over the pairs that autograd would."""

    @staticmethod
    def forward(context: Any, codes: Tensor, labels: Tensor) -> Tensor:
        codes, labels = codes - codes.mean(-2, keepdim=True), labels.float()
        apart = distances(codes, codes)
        apart.diagonal(0, -2, -1).fill_(torch.inf)
        chances = (apart.amin(-1, keepdim=True) - apart).clamp_(min=-_FARTHEST).softmax(-1)
        own = (labels.unsqueeze(-1) - labels.unsqueeze(-2)).eq_(0).mul_(chances)
        chance = own.sum(-1, keepdim=True)
        pulls = own.addcmul_(chances, chance, value=-1).div_(apart).div_(chance.add_(_LEAST_CHANCE))
        pulls = pulls + pulls.mT
        context.save_for_backward((pulls.sum(-1, keepdim=True) * codes - pulls @ codes) / labels.numel())
        return -chance.log_().mean()

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor, None]:
        return context.saved_tensors[0] * upstream, None
