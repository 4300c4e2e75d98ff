"""The rows that fine-tuning feeds to the layers that train: as they are, or randomly changed."""

from functools import cached_property

import torch
from torch import Tensor

from sae_fknn.data.dataset import ImageShape
from sae_fknn.errors import UserError
from sae_fknn.network.augment import augment
from sae_fknn.network.chunks import chunks_of
from sae_fknn.network.epochs import Run
from sae_fknn.network.network import Network
from sae_fknn.network.randomness import Randomness
from sae_fknn.spec.finetune import AugmentSettings


class Views:
    def __init__(
        self,
        inputs: Tensor,
        shape: ImageShape | None,
        front: Network,
        changes: AugmentSettings | None,
        run: Run,
    ) -> None:
        if changes and shape is None:
            raise UserError(
                f"{run.name}: augment needs pictures. If the rows are pictures, give `image_shape`."
            )
        if changes and changes.color and shape and shape[0] == 1:
            raise UserError(f"{run.name}: augment's color has no effect on grey pictures. Leave it out.")
        self._inputs = inputs.to(run.compute.device)
        self._shape, self._front, self._changes, self._run = shape, front, changes, run

    def plain(self, rows: Tensor) -> Tensor:
        return self._plain.index_select(0, rows.flatten()).unflatten(0, rows.shape)

    def changed(self, rows: Tensor, count: int, epoch: int, randomness: Randomness) -> Tensor:
        """`count` different views of each row: first one of every row, then the next."""
        if self._changes is None:
            return self.plain(rows)
        if not self._changes.copies:
            sides = self._sides[epoch % 2, rows] if count == 1 else None
            return self._change(self._inputs.index_select(0, rows.repeat(count)), randomness, sides)
        copy = randomness.uniform(self._changes.copies, len(rows)).argsort(0)[:count]
        return self._copies.index_select(0, (copy * len(self._inputs) + rows).flatten())

    def _features(self, inputs: Tensor) -> Tensor:
        return self._front.propagate(inputs, self._run.compute).to(self._run.compute.dtype)

    def _change(self, inputs: Tensor, randomness: Randomness, sides: Tensor | None) -> Tensor:
        assert self._shape and self._changes
        return self._features(augment(inputs, self._shape, self._changes, randomness, sides))

    @cached_property
    def _sides(self) -> Tensor:
        """(2, rows). A picture that is mirrored in one pass is not in the next, so fewer views repeat."""
        first = self._run.randomness(0, 5).normal(len(self._inputs))
        return torch.stack([first, -first])

    @cached_property
    def _plain(self) -> Tensor:
        return self._features(self._inputs)

    @cached_property
    def _copies(self) -> Tensor:
        assert self._changes
        first = self._features(self._inputs[:1])
        copies = first.new_empty((self._changes.copies, len(self._inputs), first.shape[1]))
        for number in self._run.progress(range(len(copies)), "copy"):
            randomness = self._run.randomness(0, 2, number)
            for rows in chunks_of(self._inputs.shape):
                sides = self._sides[number % 2, rows]
                copies[number, rows] = self._change(self._inputs[rows], randomness, sides)
        return torch.flatten(copies, 0, 1)
