"""An encoder and its decoder, each a list of layers, as they are stored and applied."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sae_fknn.data.copies import distinct_rows
from sae_fknn.data.dataset import ImageShape
from sae_fknn.data.scaling import Scaling
from sae_fknn.errors import UserError
from sae_fknn.network.chunks import chunks_of, in_chunks
from sae_fknn.network.compute import Compute
from sae_fknn.network.guest import as_guest
from sae_fknn.network.layer import Layer, activate, forward, layer_kind
from sae_fknn.storage import under_prefix, with_prefix

_PARTS = ("encoder", "decoder", "shortcut")


def to_unit_length(codes: Tensor) -> Tensor:
    return torch.nn.functional.normalize(codes, dim=-1)


@dataclass(frozen=True)
class Network:
    """The code is the top layer's output before its activation.

    It is applied in float32 whatever it was trained in, so a model gives the same codes on every machine.
    """

    encoder: tuple[Layer, ...] = ()
    decoder: tuple[Layer, ...] = ()  # from the code down to the frozen layers; empty if it cannot reconstruct
    unit_length: bool = False
    # If set, a row is a picture of this shape, and its code is the mean of its own and its mirror image's.
    mirrored: ImageShape | None = None
    shortcut: tuple[Layer, ...] = ()  # from the inputs to a term that is added to the finished code

    @property
    def front(self) -> Network:
        """The frozen layers at the bottom. The decoder rebuilds their features."""
        return Network(tuple(takewhile(lambda layer: layer.is_frozen, self.encoder)))

    @property
    def back(self) -> Network:
        return replace(self, encoder=self.encoder[len(self.front.encoder) :])

    @property
    def widths(self) -> list[int]:
        """Of the input of the layers that train, and of each of them."""
        layers = self.back.encoder
        return [layers[0].widths[0], *(width for layer in layers for width in layer.widths[1:])]

    @property
    def outline(self) -> list[int | str]:
        """The layers as people read them, such as `patch, 500, 30`."""
        return [part for layer in self.encoder for part in layer.outline]

    @property
    def code_width(self) -> int:
        return self.encoder[-1].widths[-1]

    @property
    def gives_rows_back(self) -> bool:
        return bool(self.decoder) and not self.front.encoder

    @property
    def n_weights(self) -> int:
        return sum(tensor.numel() for layer in self.encoder for tensor in layer.tensors.values())

    def to(self, device: torch.device | str) -> Network:
        parts: dict[str, Any] = {
            part: tuple(layer.to(device) for layer in getattr(self, part)) for part in _PARTS
        }
        return replace(self, **parts)

    def propagate(self, inputs: Tensor, compute: Compute) -> Tensor:
        """The top layer's mean values, which the next layer learns from. Without layers, `inputs` itself."""

        def through(layers: list[Layer], values: Tensor) -> Tensor:
            for layer in layers:
                values = activate(layer(values.to(compute.device), compute.dtype), layer.units)
            return values

        # Layer by layer, so that a stack gives the same features at once as it did while it grew.
        # Only pictures between layers, which are large, are never held for all rows.
        waiting: list[Layer] = []
        with as_guest():
            for depth, layer in enumerate(self.to(compute.device).encoder, 1):
                waiting.append(layer)
                if layer.output_shape is None or depth == len(self.encoder):
                    inputs, waiting = in_chunks(partial(through, waiting), inputs), []
        return inputs

    def codes_of(self, inputs: Tensor) -> Tensor:
        codes = forward(self.encoder, inputs)
        return to_unit_length(codes) if self.unit_length else codes

    def reconstruct(self, codes: Tensor) -> Tensor:
        """What the layers that train saw: scaled inputs, or the features of frozen layers."""
        if not self.decoder:
            raise UserError("This model was trained with reconstruction at 0, so it has no decoder.")
        return activate(forward(self.decoder, codes, self.encoder[-1].units), self.decoder[-1].units)

    def encode(self, values: np.ndarray, scaling: Scaling, device: str = "auto") -> np.ndarray:
        """The user's rows to their codes."""
        return self.encode_with_errors(values, scaling, device, measure=False)[0]

    def encode_with_errors(
        self, values: np.ndarray, scaling: Scaling, device: str = "auto", *, measure: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """Codes, and each row's summed squared reconstruction error in reporting units."""
        compute = Compute.choose("float32", device)
        codes, errors = np.empty((len(values), self.code_width), np.float32), np.zeros(len(values))
        with as_guest(min(len(values), 100) * self.n_weights):
            network = self.to(compute.device)
            front, back = network.front, network.back
            for rows in chunks_of((len(values), max(scaling.n_inputs, *self.widths))):
                inputs = torch.from_numpy(scaling.apply(values[rows])).to(compute.device)
                features = front.propagate(inputs, compute)
                chunk = back.codes_of(features)
                if measure:
                    errors[rows] = (back.reconstruct(chunk) - features).square().sum(1).cpu().numpy()
                if self.mirrored:
                    flipped = inputs.unflatten(1, self.mirrored).flip(3).flatten(1)
                    chunk = (chunk + back.codes_of(front.propagate(flipped, compute))) / 2
                    chunk = to_unit_length(chunk) if self.unit_length else chunk
                if self.shortcut:
                    chunk += forward(network.shortcut, inputs)
                codes[rows] = chunk.cpu().numpy()
        # A row's place in a batch can change its last bits, and equal rows must tie in the vote.
        first, same = distinct_rows(values)
        return codes[first[same]], errors * (1.0 if front.encoder else scaling.error_factor)

    def decode(self, codes: np.ndarray, scaling: Scaling) -> np.ndarray:
        """Codes back to the user's own units."""
        if self.decoder and not self.gives_rows_back:
            raise UserError(
                f"A model with a {self.encoder[0].kind} layer cannot give pictures back, because that layer "
                "cannot be undone. It reconstructs only the layer's features."
            )
        with as_guest():
            return scaling.invert(self.reconstruct(torch.from_numpy(codes.astype(np.float32))).numpy())

    def to_storage(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        arrays: dict[str, np.ndarray] = {}
        meta: dict[str, Any] = {"unit_length": self.unit_length, "mirrored": self.mirrored}
        for part in _PARTS:
            meta[part] = []
            for i, layer in enumerate(getattr(self, part)):
                tensors = {name: tensor.cpu().numpy() for name, tensor in layer.tensors.items()}
                arrays |= with_prefix(f"{part}.{i}", tensors)
                others = {name: value for name, value in vars(layer).items() if name not in tensors}
                meta[part].append({"kind": layer.kind, **others})
        return arrays, meta

    @classmethod
    def from_storage(cls, arrays: dict[str, np.ndarray], meta: dict[str, Any]) -> Network:
        def layer(name: str, others: dict[str, Any]) -> Layer:
            fields: dict[str, Any] = {
                key: tuple(value) if isinstance(value, list) else value for key, value in others.items()
            }
            fields |= {key: torch.from_numpy(array) for key, array in under_prefix(name, arrays).items()}
            return layer_kind(fields.pop("kind"))(**fields)

        encoder, decoder, shortcut = (
            tuple(layer(f"{part}.{i}", others) for i, others in enumerate(meta.get(part, ())))
            for part in _PARTS
        )
        mirrored = meta.get("mirrored")
        return cls(encoder, decoder, meta["unit_length"], mirrored and tuple(mirrored), shortcut)
