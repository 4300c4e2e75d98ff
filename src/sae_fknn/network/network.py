"""A stack unrolled into an encoder and a decoder, as it is stored and applied."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sae_fknn.data.scaling import Scaling
from sae_fknn.errors import UserError
from sae_fknn.network.compute import Compute, product
from sae_fknn.network.layers.patch import PatchLayer
from sae_fknn.network.machine import activate
from sae_fknn.network.pretraining import Stack, chunks_of, dense_inputs, pack_layers, unpack_layers
from sae_fknn.spec.layers import Units


@dataclass(frozen=True)
class Dense:
    """An affine map that first activates its input, so that the last layer's output is always linear."""

    input_units: Units
    weight: Tensor  # (inputs, outputs)
    bias: Tensor


def forward(layers: tuple[Dense, ...], values: Tensor) -> Tensor:
    for layer in layers:
        weight, bias = layer.weight.to(values.device), layer.bias.to(values.device)
        values = product(activate(values, layer.input_units), weight, bias)
    return values


def to_unit_length(codes: Tensor) -> Tensor:
    return torch.nn.functional.normalize(codes, dim=1)


@dataclass(frozen=True)
class Network:
    """Applied in float32 whatever it was trained in, so a model gives the same codes on every machine."""

    patches: PatchLayer | None
    encoder: tuple[Dense, ...]
    decoder: tuple[Dense, ...]  # empty if it was not trained to reconstruct
    output_units: Units
    unit_length: bool = False

    @property
    def code_width(self) -> int:
        return len(self.encoder[-1].bias)

    def codes_of(self, features: Tensor) -> Tensor:
        codes = forward(self.encoder, features)
        return to_unit_length(codes) if self.unit_length else codes

    def reconstruct(self, codes: Tensor) -> Tensor:
        """What the first dense layer saw: scaled inputs, or a patch layer's pooled features."""
        if not self.decoder:
            raise UserError("This model was trained with reconstruction at 0, so it has no decoder.")
        return activate(forward(self.decoder, codes), self.output_units)

    def encode(self, values: np.ndarray, scaling: Scaling, device: str = "auto") -> np.ndarray:
        """The user's rows to their codes."""
        return self.encode_with_errors(values, scaling, device, measure=False)[0]

    def encode_with_errors(
        self, values: np.ndarray, scaling: Scaling, device: str = "auto", *, measure: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """Codes, and each row's summed squared reconstruction error in reporting units."""
        compute = Compute.choose("float32", device)
        codes, errors = np.empty((len(values), self.code_width), np.float32), np.zeros(len(values))
        for rows in chunks_of(values.shape):
            features = dense_inputs(self.patches, torch.from_numpy(scaling.apply(values[rows])), compute)
            chunk = self.codes_of(features)
            codes[rows] = chunk.cpu().numpy()
            if measure:
                errors[rows] = (self.reconstruct(chunk) - features).square().sum(1).cpu().numpy()
        return codes, errors * (1.0 if self.patches else scaling.error_factor)

    def decode(self, codes: np.ndarray, scaling: Scaling) -> np.ndarray:
        """Codes back to the user's own units."""
        if self.patches:
            raise UserError(
                "A model with a patch layer cannot give pictures back, because pooling cannot be undone. "
                "It reconstructs only its pooled features."
            )
        return scaling.invert(self.reconstruct(torch.tensor(codes, dtype=torch.float32)).numpy())

    def to_storage(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        patches = [self.patches] if self.patches else []
        arrays, meta = pack_layers(
            {"patches": patches, "encoder": list(self.encoder), "decoder": list(self.decoder)}
        )
        return arrays, meta | {"output_units": self.output_units, "unit_length": self.unit_length}

    @classmethod
    def from_storage(cls, arrays: dict[str, np.ndarray], meta: dict[str, Any]) -> "Network":
        patches = next(iter(unpack_layers(PatchLayer, "patches", arrays, meta)), None)
        encoder, decoder = (unpack_layers(Dense, group, arrays, meta) for group in ("encoder", "decoder"))
        return cls(patches, encoder, decoder, meta["output_units"], meta["unit_length"])


def unroll(stack: Stack) -> Network:
    """Untied copies of the stack's weights. The code is the top layer's input, before any activation."""
    if not stack.machines:
        raise UserError("An autoencoder needs at least one dense layer.")
    encoder, decoder = [], []
    below: Units = "gaussian"  # the data passes unchanged
    for machine in stack.machines:
        weight, visible_bias, hidden_bias = (tensor.cpu().clone() for tensor in machine.tensors.values())
        encoder.append(Dense(below, weight, hidden_bias))
        decoder.append(
            Dense(machine.hidden_units, weight.T.clone(memory_format=torch.contiguous_format), visible_bias)
        )
        below = machine.hidden_units
    return Network(stack.patches, tuple(encoder), tuple(reversed(decoder)), stack.machines[0].visible_units)
