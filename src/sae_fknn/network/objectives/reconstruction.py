"""Rebuild each row from its code. The error is summed over the row."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from sae_fknn.errors import UserError
from sae_fknn.network.layer import activate
from sae_fknn.network.learner import Batch
from sae_fknn.spec.finetune import FinetuneSettings


def loss(batch: Batch, settings: FinetuneSettings) -> Tensor:
    target = batch.original()
    drive, units = batch.learner.decode(batch.codes.to(target.dtype), batch.randomness)
    if units == "binary" and settings.loss != "squared_error":
        return binary_cross_entropy_with_logits(drive, target, reduction="sum").float() / len(drive)
    if settings.loss == "cross_entropy":
        raise UserError(
            f"cross_entropy needs binary visible units in the first layer, and these are {units}. "
            "Set loss to squared_error."
        )
    return (activate(drive, units) - target).square().sum(dtype=torch.float32) / len(drive)
