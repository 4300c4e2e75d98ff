"""What every kind of layer provides. Each is the class `KIND` of the module `layers/<kind>.py`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, ClassVar, NamedTuple, Self

import torch
from torch import Tensor

from sae_fknn.data.dataset import ImageShape
from sae_fknn.errors import UserError
from sae_fknn.network.epochs import Log, Run
from sae_fknn.network.randomness import Randomness
from sae_fknn.spec.layers import LAYER_KINDS, Units


class Below(NamedTuple):
    """What a new layer's input is."""

    units: Units | None  # None for the data, or frozen features of it
    image_shape: ImageShape | None
    depth: int  # how many layers that train lie below
    ramps: int = 0  # how many of its last values are ramps


class Pretrained(NamedTuple):
    layer: Layer
    mirror: Layer | None  # its part of the decoder, if it can be undone
    log: Log


class Lesson(NamedTuple):
    """What the members of a layer may know of a sample of rows."""

    labels: Tensor
    trains: Tensor  # (members, rows): whether a member trains on a row


class Role(NamedTuple):
    """A layer's place in fine-tuning."""

    input_units: Units
    dropout: float = 0.0  # of its input
    normalized: bool = False  # whether its output gets batch normalisation
    inner_dropout: float = 0.0  # of any hidden units within it
    lesson: Lesson | None = None


class Trainable(ABC):
    """A layer in the form that trains fastest."""

    weights: list[Tensor]  # these decay
    kernels: Sequence[Tensor] = ()  # Muon trains these, at a constant length
    offsets: list[Tensor]  # these do not
    statistics: list[Tensor]  # not trained, but part of a checkpoint

    @abstractmethod
    def __call__(self, values: Tensor, randomness: Randomness) -> Tensor: ...

    @abstractmethod
    def folded(self) -> Layer:
        """The same function as a plain layer, in which a row's output never depends on other rows."""

    def plain(self, values: Tensor) -> Tensor:
        """Its output without noise."""
        return self.folded()(values)


@dataclass(frozen=True)
class Layer(ABC):
    """Its fields are its stored form: tensors, and values that JSON holds."""

    kind: ClassVar[str]
    units: Units  # these activate its output on the way to the next layer

    @classmethod
    @abstractmethod
    def pretrain(cls, inputs: Tensor, below: Below, settings: Any, run: Run) -> Pretrained:
        """Learn from `inputs`, (rows, values), and leave them unchanged."""

    @abstractmethod
    def __call__(self, values: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        """The output before its activation, with the products in `dtype`."""

    @property
    @abstractmethod
    def widths(self) -> tuple[int, ...]:
        """Of its input, of anything between, and of its output."""

    @property
    def outline(self) -> tuple[int | str, ...]:
        return (self.kind,) if self.is_frozen else self.widths[1:]

    @property
    def members(self) -> int:
        """Above 1, each trains on rows of its own, so batches and codes have a first axis of this length."""
        return 1

    @property
    def output_shape(self) -> ImageShape | None:
        """If its output is a picture."""
        return None

    @property
    def ramps(self) -> int:
        """How many of its last outputs are ramps, as `layers/bins.py` makes them."""
        return 0

    @property
    def is_frozen(self) -> bool:
        return LAYER_KINDS[self.kind].is_frozen

    def trainable(self, sample: Tensor, role: Role) -> Trainable:
        """For a kind that is not frozen. `sample` is some float32 rows of its input."""
        raise NotImplementedError

    def randomized(self, input_units: Units, randomness: Randomness) -> Self:
        """Without what pretraining taught it, if fine-tuning can make up for that."""
        return self

    def filters(self) -> Tensor | None:
        """(units, values): what each unit responds to, if that can be drawn."""
        return None

    @property
    def tensors(self) -> dict[str, Tensor]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Tensor)}

    def to(self, device: torch.device | str) -> Self:
        moved: dict[str, Any] = {name: tensor.to(device) for name, tensor in self.tensors.items()}
        return replace(self, **moved)


def layer_kind(kind: str) -> type[Layer]:
    if kind not in LAYER_KINDS:
        raise UserError(f"The model has a layer of the unknown kind {kind!r}. Upgrade sae-fknn.")
    return import_module(f"sae_fknn.network.layers.{kind}").KIND


def activate(drive: Tensor, units: Units) -> Tensor:
    """The units' mean value, given their total input."""
    if units == "binary":
        return drive.sigmoid()
    if units == "gelu":
        return torch.nn.functional.gelu(drive)
    return drive.relu() if units == "rectified" else drive


def input_units(layers: Sequence[Layer], first: Units = "gaussian") -> list[Units]:
    """What activates each layer's input. Gaussian units pass it unchanged."""
    return [first, *(layer.units for layer in layers)][: len(layers)]


def forward(layers: Sequence[Layer], values: Tensor, first: Units = "gaussian") -> Tensor:
    """The last layer's output, before its activation."""
    for layer, units in zip(layers, input_units(layers, first), strict=True):
        values = layer(activate(values, units))
    return values
