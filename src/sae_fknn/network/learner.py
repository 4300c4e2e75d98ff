"""A network's layers in the form that trains, and what an objective sees of one step."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from torch import Tensor

from sae_fknn.network.layer import Layer, Lesson, Role, Trainable, activate, input_units
from sae_fknn.network.network import Network, to_unit_length
from sae_fknn.network.randomness import Randomness
from sae_fknn.spec.finetune import FinetuneSettings
from sae_fknn.spec.layers import Units

Chain = list[tuple[Units, Trainable]]  # each layer, after the units that activate its input


class Learner:
    def __init__(
        self, network: Network, sample: Tensor, settings: FinetuneSettings, lesson: Lesson | None = None
    ) -> None:
        """`network` has no frozen layers, and `sample` is some float32 rows of its input."""
        self._start = replace(network, unit_length=settings.unit_length)
        top = len(network.encoder) - 1
        roles = [
            Role(
                units,
                settings.dropout if depth else settings.input_dropout,
                settings.batch_norm and depth < top,
                settings.dropout,
                lesson,
            )
            for depth, units in enumerate(input_units(network.encoder))
        ]
        self._encoder = _chain(network.encoder, roles, sample)
        decoder = network.decoder if settings.reconstruction else ()
        roles = [Role(units) for units in input_units(decoder, network.encoder[-1].units)]
        self._decoder = _chain(decoder, roles, self.plain_codes(sample)) if decoder else []
        layers = [layer for _, layer in self._encoder + self._decoder]
        self.weights = [tensor.requires_grad_() for layer in layers for tensor in layer.weights]
        self.kernels = [tensor.requires_grad_() for layer in layers for tensor in layer.kernels]
        self.offsets = [tensor.requires_grad_() for layer in layers for tensor in layer.offsets]
        self.statistics = [tensor for layer in layers for tensor in layer.statistics]

    def encode(self, values: Tensor, randomness: Randomness) -> Tensor:
        return self._finished(_through(self._encoder, values, randomness).float())

    def plain_codes(self, values: Tensor) -> Tensor:
        for units, layer in self._encoder:
            values = layer.plain(activate(values, units))
        return self._finished(values.float())

    def decode(self, codes: Tensor, randomness: Randomness) -> tuple[Tensor, Units]:
        """The input of the decoder's last units, and their kind."""
        return _through(self._decoder, codes, randomness), self._start.decoder[-1].units

    def network(self) -> Network:
        encoder, decoder = (
            tuple(layer.folded() for _, layer in chain) for chain in (self._encoder, self._decoder)
        )
        return replace(self._start, encoder=encoder, decoder=decoder)

    def _finished(self, codes: Tensor) -> Tensor:
        return to_unit_length(codes) if self._start.unit_length else codes


class Batch(NamedTuple):
    learner: Learner
    codes: Tensor
    kinship: Tensor  # equal for rows that belong together: a class, or a picture's views
    original: Callable[[], Tensor]  # the rows' features without augmentation
    randomness: Randomness


def _chain(layers: Sequence[Layer], roles: Sequence[Role], sample: Tensor) -> Chain:
    chain: Chain = []
    for layer, role in zip(layers, roles, strict=True):
        sample = activate(chain[-1][1].plain(sample) if chain else sample, role.input_units)
        chain.append((role.input_units, layer.trainable(sample, role)))
    return chain


def _through(chain: Chain, values: Tensor, randomness: Randomness) -> Tensor:
    for units, layer in chain:
        values = layer(activate(values, units), randomness)
    return values
