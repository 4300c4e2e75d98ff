"""The second step of training: backpropagation through every layer that is not frozen."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sae_fknn.data.dataset import ImageShape
from sae_fknn.errors import UserError
from sae_fknn.network.chunks import in_chunks
from sae_fknn.network.epochs import Log, Run
from sae_fknn.network.guest import as_guest
from sae_fknn.network.layer import Layer, input_units
from sae_fknn.network.learner import Learner
from sae_fknn.network.members import Members
from sae_fknn.network.network import Network
from sae_fknn.network.randomness import Randomness
from sae_fknn.network.shortcut import SHORTCUT_ROWS, fit_shortcut
from sae_fknn.network.trainer import AllRows, Trainer
from sae_fknn.network.views import Views
from sae_fknn.spec.finetune import FinetuneSettings
from sae_fknn.spec.layers import Units

_LARGEST_CODE = 1e15  # beyond what the farthest scaled input gives


class Fold(NamedTuple):
    """The codes of all training rows, by a part of the network that never trained on some of them."""

    codes: np.ndarray
    held_out: np.ndarray  # (rows,) bool


class Finetuned(NamedTuple):
    network: Network  # on the processor, as a loaded one is
    log: Log
    folds: list[Fold]


def finetune(
    network: Network,
    inputs: Tensor,
    settings: FinetuneSettings,
    run: Run,
    *,
    labels: np.ndarray | None = None,
    groups: np.ndarray | None = None,
    image_shape: ImageShape | None = None,
    validation: Tensor | None = None,
    error_factor: float = 1.0,
) -> Finetuned:
    """Train on the scaled `inputs`. `groups` is equal for copies. `validation` rows only feed the log."""
    if settings.uses_labels and labels is None:
        raise UserError(f"{run.name}: its objective needs labels.")
    if settings.softmax and labels is not None and network.code_width != labels.max() + 1:
        raise UserError(
            f"{run.name}: softmax needs a code of {labels.max() + 1} numbers, one for each class."
        )
    if settings.reconstruction and not network.decoder:
        raise UserError(f"{run.name}: these layers cannot be undone, so reconstruction must be 0.")
    # Batch statistics and neighbours both need two rows in every batch.
    batch_size = min(max(settings.batch_size, 3), len(inputs))
    n_members = network.encoder[-1].members
    # Threads pay by the size of one product, and those of members are many and small.
    with as_guest(batch_size * network.n_weights / n_members**2):
        network, start, exact = network.to(run.compute.device), run.randomness(0), run.compute.exact
        front, back = network.front, network.back if settings.pretrained else _randomized(network.back, start)
        classes = torch.tensor(labels, device=exact.device) if settings.uses_labels else None
        rows: AllRows | Members = AllRows(len(inputs), batch_size, start)
        if n_members > 1 and classes is not None:
            rows = Members(classes, groups, n_members, batch_size, back.widths[0], run)
        sample = front.propagate(inputs[rows.sampled.cpu()].to(exact.device), exact)
        learner = Learner(back, sample, settings, rows.lesson)
        views = Views(inputs, image_shape, front, settings.augment, run)
        trainer = Trainer(learner, views, rows, classes, settings, run)

        watched = None
        if validation is not None and len(validation) and settings.reconstruction:
            watched = front.propagate(validation.to(exact.device), exact)
        log = trainer.train(watched, 1.0 if front.encoder else error_factor)

        trained = learner.network()
        _refuse_collapse(trained.codes_of(sample), run.name)
        mirrored = image_shape if settings.add_mirror_image else None
        trained = replace(trained, encoder=front.encoder + trained.encoder, mirrored=mirrored)
        if settings.shortcut and labels is not None:
            some = start.order(len(inputs))[:SHORTCUT_ROWS].cpu()
            codes = in_chunks(lambda part: trained.codes_of(part.to(exact.device)), inputs[some])
            shortcut = fit_shortcut(inputs[some], labels[some.numpy()], codes, settings.shortcut)
            trained = replace(trained, shortcut=(shortcut,))
        return Finetuned(
            trained.to("cpu"), log, _folds(learner, views, rows.trains) if isinstance(rows, Members) else []
        )


def _folds(learner: Learner, views: Views, trains: Tensor) -> list[Fold]:
    rows = torch.arange(trains.shape[1], device=trains.device)[:, None]
    codes = in_chunks(lambda part: learner.plain_codes(views.plain(part[:, 0])).transpose(0, 1), rows)
    return list(map(Fold, codes.transpose(0, 1).cpu().numpy(), ~trains.cpu().numpy(), strict=True))


def _randomized(network: Network, randomness: Randomness) -> Network:
    def fresh(layers: tuple[Layer, ...], first: Units) -> tuple[Layer, ...]:
        pairs = zip(layers, input_units(layers, first), strict=True)
        return tuple(layer.randomized(units, randomness) for layer, units in pairs)

    encoder = fresh(network.encoder, "gaussian")
    return replace(network, encoder=encoder, decoder=fresh(network.decoder, encoder[-1].units))


def _refuse_collapse(codes: Tensor, name: str) -> None:
    if codes.abs().max() > _LARGEST_CODE:
        raise UserError(f"{name} diverged: its codes reach {codes.abs().max():.0e}. Lower learning_rate.")
    if not (codes - codes[0]).abs().max() > 1e-5 * codes.abs().max():
        raise UserError(
            f"{name} collapsed: every row gets the same code. Check that the rows differ, "
            "or lower learning_rate here and in the RBM layers."
        )
