"""Draw the rows of a class, or the views of a picture, together."""

import torch
from torch import Tensor

from sae_fknn.network.learner import Batch
from sae_fknn.network.soft_vote import vote_loss
from sae_fknn.spec.finetune import FinetuneSettings

_EXCLUDED = -1e30  # finite, so that a row with no partner still has finite gradients


def loss(batch: Batch, settings: FinetuneSettings) -> Tensor:
    if settings.distance == "plain":
        return vote_loss(batch.codes / settings.temperature, batch.kinship)
    return neighborhood_loss(batch.codes, batch.kinship, settings.temperature, settings.smoothing)


def neighborhood_loss(codes: Tensor, groups: Tensor, temperature: float, smoothing: float = 0.0) -> Tensor:
    """Neighbourhood components analysis within a batch.

    Each row picks another with probability ∝ exp(−distance² / temperature). The loss is −log of its chance of
    picking one of its own group. Rows that are alone in their group only serve as wrong picks.
    A share `smoothing` of the loss asks for equal chances instead, which keeps the groups from flying apart.
    """
    codes = codes - codes.mean(0).detach()
    # A row's own squared length is the same for all of its candidates, so it cancels.
    closeness = torch.addmm(
        codes.square().sum(1), codes, codes.T, beta=-1 / temperature, alpha=2 / temperature
    )
    partners = (groups[:, None] == groups).fill_diagonal_(False)
    log_chances = closeness.fill_diagonal_(_EXCLUDED).log_softmax(1)
    own_group = log_chances.masked_fill(~partners, _EXCLUDED)
    # Through log_softmax, since exp is slow on the huge negative numbers that logsumexp would give it.
    best = own_group.argmax(1, keepdim=True)
    losses = (own_group.log_softmax(1).gather(1, best) - own_group.gather(1, best))[:, 0]
    if smoothing:
        losses = losses.lerp(-log_chances.clone().fill_diagonal_(0).sum(1) / (len(codes) - 1), smoothing)
    has_partner = partners.any(1)
    return torch.where(has_partner, losses, 0).sum() / has_partner.sum().clamp(min=1)
