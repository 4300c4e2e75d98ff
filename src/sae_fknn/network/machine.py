"""An RBM's parameters and the probabilities that they define."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, softplus

from sae_fknn.network.compute import Compute, product
from sae_fknn.network.layer import activate
from sae_fknn.network.randomness import Randomness
from sae_fknn.spec.layers import Units


def sample(mean: Tensor, units: Units, randomness: Randomness) -> Tensor:
    if units == "binary":
        return torch.lt(randomness.uniform_like(mean), mean, out=torch.empty_like(mean))
    noisy = (mean + randomness.normal_like(mean)).to(mean.dtype)
    # A rectified unit's noise fades as it turns off.
    return noisy.relu_().mul_(mean.sign()) if units == "rectified" else noisy


@dataclass(frozen=True)
class Machine:
    weight: Tensor  # (visible, hidden)
    visible_bias: Tensor
    hidden_bias: Tensor
    visible_units: Units
    hidden_units: Units

    @property
    def tensors(self) -> dict[str, Tensor]:
        return {"weight": self.weight, "visible_bias": self.visible_bias, "hidden_bias": self.hidden_bias}

    def to(self, compute: Compute) -> Machine:
        weight, visible_bias, hidden_bias = (
            t.to(compute.device, compute.dtype) for t in self.tensors.values()
        )
        return replace(self, weight=weight, visible_bias=visible_bias, hidden_bias=hidden_bias)

    def hidden_mean(self, visible: Tensor) -> Tensor:
        return activate(product(visible, self.weight, self.hidden_bias), self.hidden_units)

    def visible_mean(self, hidden: Tensor) -> Tensor:
        return activate(product(hidden, self.weight.T, self.visible_bias), self.visible_units)

    def gibbs_step(self, visible: Tensor, randomness: Randomness) -> Tensor:
        hidden = sample(self.hidden_mean(visible), self.hidden_units, randomness)
        return sample(self.visible_mean(hidden), self.visible_units, randomness)

    def free_energy(self, visible: Tensor) -> Tensor:
        """−log of each row's probability, up to a constant. Rectified units count as truncated Gaussians."""
        drive = product(visible, self.weight, self.hidden_bias)
        if self.hidden_units == "binary":
            hidden_term = softplus(drive)
        else:
            hidden_term = drive.square() / 2
            if self.hidden_units == "rectified":
                hidden_term += torch.special.log_ndtr(drive)
        if self.visible_units == "binary":
            return -(visible @ self.visible_bias) - hidden_term.sum(1)
        return (visible - self.visible_bias).square().sum(1) / 2 - hidden_term.sum(1)

    def pseudo_likelihood(self, visible: Tensor, flipped_unit: Tensor) -> Tensor:
        """Each row's log pseudo-likelihood, estimated from one flipped unit. For binary visible units."""
        rows = torch.arange(len(visible), device=visible.device)
        flipped = visible.clone()
        flipped[rows, flipped_unit] = 1 - visible[rows, flipped_unit]
        return visible.shape[1] * logsigmoid(self.free_energy(flipped) - self.free_energy(visible))
