"""RBMs trained one above the other."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sae_fknn.data.dataset import ImageShape
from sae_fknn.errors import UserError
from sae_fknn.network.compute import Compute
from sae_fknn.network.contrastive import clip_outliers, train_rbm
from sae_fknn.network.epochs import Log, Run
from sae_fknn.network.layers.patch import PatchLayer, train_patch_layer
from sae_fknn.network.machine import Machine
from sae_fknn.spec.layers import RbmSettings
from sae_fknn.storage import under_prefix, with_prefix

_CHUNK_ROWS = 1000
_CHUNK_VALUES = 1 << 23


@dataclass(frozen=True)
class Stack:
    patches: PatchLayer | None = None
    machines: tuple[Machine, ...] = ()

    def propagate(self, inputs: Tensor, compute: Compute) -> Tensor:
        """The top layer's mean values."""
        machines = [machine.to(compute) for machine in self.machines]

        def through(values: Tensor) -> Tensor:
            values = dense_inputs(self.patches, values, compute)
            for machine in machines:
                values = machine.hidden_mean(values)
            return values

        return in_chunks(through, inputs)

    def to_storage(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        return pack_layers(
            {"patches": [self.patches] if self.patches else [], "machines": list(self.machines)}
        )

    @classmethod
    def from_storage(cls, arrays: dict[str, np.ndarray], meta: dict[str, Any]) -> "Stack":
        patches = unpack_layers(PatchLayer, "patches", arrays, meta)
        return cls(next(iter(patches), None), unpack_layers(Machine, "machines", arrays, meta))


def add_layer(
    stack: Stack, inputs: Tensor, image_shape: ImageShape | None, settings: RbmSettings, run: Run
) -> tuple[Stack, Log]:
    """Train one more layer on what `stack` makes of the scaled `inputs`."""
    if settings.patch:
        if stack.patches or stack.machines:
            raise UserError(f"{run.name}: a patch layer must be the first layer.")
        patches, log = train_patch_layer(inputs, image_shape, settings, run)
        return Stack(patches), log
    if settings.visible_units == "auto" and stack.machines:
        settings = settings.model_copy(update={"visible_units": stack.machines[-1].hidden_units})
    # Each depth draws its own random numbers.
    run = replace(run, seed=run.seed * 1000 + len(stack.machines))
    data = stack.propagate(inputs, run.compute)  # a copy
    machine, log = train_rbm(data if stack.machines else clip_outliers(data), settings, run)
    return replace(stack, machines=(*stack.machines, machine)), log


def dense_inputs(patches: PatchLayer | None, inputs: Tensor, compute: Compute) -> Tensor:
    """What the first dense layer sees."""
    inputs = inputs.to(compute.device)
    return patches.features(inputs, compute.dtype) if patches else inputs.to(compute.dtype)


def chunks_of(shape: tuple[int, ...]) -> list[slice]:
    step = max(1, min(_CHUNK_ROWS, _CHUNK_VALUES // shape[1]))
    return [slice(start, start + step) for start in range(0, shape[0], step)]


def in_chunks(function: Callable[[Tensor], Tensor], rows: Tensor) -> Tensor:
    """Apply a row-wise function with no more memory than its result takes."""
    result = None
    for part in chunks_of(rows.shape):
        chunk = function(rows[part])
        if result is None:
            result = chunk.new_empty((len(rows), *chunk.shape[1:]))
        result[part] = chunk
    return function(rows) if result is None else result


def pack_layers(groups: dict[str, list[Any]]) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Split lists of dataclasses into their tensors and their other fields."""
    arrays: dict[str, np.ndarray] = {}
    meta: dict[str, Any] = {group: [] for group in groups}
    for group, layers in groups.items():
        for i, layer in enumerate(layers):
            values = {field.name: getattr(layer, field.name) for field in fields(layer)}
            tensors = {
                name: value.cpu().numpy() for name, value in values.items() if isinstance(value, Tensor)
            }
            arrays |= with_prefix(f"{group}.{i}", tensors)
            meta[group].append({name: value for name, value in values.items() if name not in tensors})
    return arrays, meta


def unpack_layers(
    kind: type, group: str, arrays: dict[str, np.ndarray], meta: dict[str, Any]
) -> tuple[Any, ...]:
    return tuple(
        kind(
            **{name: torch.from_numpy(array) for name, array in under_prefix(f"{group}.{i}", arrays).items()},
            **{name: tuple(value) if isinstance(value, list) else value for name, value in others.items()},
        )
        for i, others in enumerate(meta[group])
    )
