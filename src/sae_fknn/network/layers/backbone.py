"""A frozen network that others trained. `network/embedder.py` runs it, and this layer takes its features."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from sae_fknn.network.epochs import Run
from sae_fknn.network.layer import Below, Layer, Pretrained
from sae_fknn.spec.layers import BackboneSettings


@dataclass(frozen=True)
class Backbone(Layer):
    kind = "backbone"
    name: str
    digest: str
    white: float
    probe: tuple[float, ...]
    center: Tensor  # (features,)

    @classmethod
    def pretrain(cls, inputs: Tensor, below: Below, settings: BackboneSettings, run: Run) -> Pretrained:
        record = settings.model_dump(exclude={"kind"})
        return Pretrained(cls("gaussian", center=inputs.mean(0), **record), None, [])

    def __call__(self, values: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        """Centred, and all of one length, since a backbone says what it sees by direction."""
        directions = torch.nn.functional.normalize(values - self.center, dim=1)
        return (directions * math.sqrt(len(self.center))).to(dtype)

    @property
    def widths(self) -> tuple[int, ...]:
        return len(self.center), len(self.center)


KIND = Backbone
