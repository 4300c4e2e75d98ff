"""The second step of training: backpropagation through every layer that is not frozen."""

from dataclasses import replace
from importlib import import_module
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sae_fknn.data.dataset import ImageShape
from sae_fknn.errors import UserError
from sae_fknn.network.chunks import in_chunks
from sae_fknn.network.epochs import Log, Run, run_epochs
from sae_fknn.network.guest import as_guest
from sae_fknn.network.layer import input_units
from sae_fknn.network.learner import Batch, Learner
from sae_fknn.network.members import Members, Stopping
from sae_fknn.network.muon import Muon
from sae_fknn.network.network import Network
from sae_fknn.network.optimizer import Optimizer
from sae_fknn.network.randomness import Randomness, count_batches
from sae_fknn.network.views import Views
from sae_fknn.spec.finetune import FinetuneSettings

_SAMPLE_ROWS = 1000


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
        raise UserError(f"{run.name}: the neighborhood objective needs labels.")
    if settings.reconstruction and not network.decoder:
        raise UserError(f"{run.name}: these layers cannot be undone, so reconstruction must be 0.")
    n_members = network.encoder[-1].members
    # Batch statistics and neighbours both need two rows in every batch.
    batch_size = min(max(settings.batch_size, 3), len(inputs))
    # Threads pay by the size of one product, and those of members are many and small.
    with as_guest(batch_size * network.n_weights / n_members**2):
        network = network.to(run.compute.device)
        front, back, start, exact = network.front, network.back, run.randomness(0), run.compute.exact
        back = back if settings.pretrained else _randomized(back, start)
        views = Views(inputs, image_shape, front, settings.augment, run)
        classes = torch.tensor(labels, device=exact.device) if settings.uses_labels else None
        sampled, members = start.batches(len(inputs), _SAMPLE_ROWS)[0], None
        if n_members > 1:
            assert classes is not None
            members = Members(classes, groups, n_members, batch_size, back.widths[0], run)
            sampled = members.sampled
        sample = front.propagate(inputs[sampled.cpu()].to(exact.device), exact)
        learner = Learner(back, sample, settings, members.lesson if members else None)
        watched = None
        if validation is not None and len(validation) and settings.reconstruction:
            watched = front.propagate(validation.to(exact.device), exact)
        steps = members.steps if members else count_batches(len(inputs), batch_size)
        stopping = (
            Stopping(learner, views.plain(sampled), members.lesson, steps * settings.epochs)
            if members
            else None
        )
        optimizer = Optimizer(
            learner.weights,
            learner.offsets,
            settings.learning_rate,
            settings.weight_decay,
            steps * settings.epochs,
            Muon(learner.kernels, settings.kernel_rate, run.compute.dtype),
        )
        # Reconstruction sums over a row's values. Scaling the others to match suits the weights to any width.
        scale = sample.shape[1] if settings.reconstruction else 1
        objectives = [
            (
                weight * (1 if name == "reconstruction" else scale),
                import_module(f"sae_fknn.network.objectives.{name}"),
            )
            for name, weight in settings.objectives.items()
        ]
        n_views = 2 if settings.uses_views else 1

        @torch.enable_grad()
        def batch_loss(rows: Tensor, randomness: Randomness) -> Tensor:
            features, viewed = views.changed(rows, n_views, randomness), rows.tile(n_views)
            batch = Batch(
                learner,
                learner.encode(features, randomness),
                viewed if classes is None else classes[rows],
                lambda: views.plain(viewed) if settings.augment else features,
                randomness,
            )
            return sum(weight * objective.loss(batch, settings) for weight, objective in objectives)

        def train_epoch(epoch: int) -> dict[str, float]:
            randomness, total = run.randomness(epoch), sample.new_zeros(())
            if members:
                randomness.borrow_pools(start)
            batches = members.batches(randomness) if members else randomness.batches(len(inputs), batch_size)
            for step, rows in enumerate(batches, (epoch - 1) * steps + 1):
                loss = batch_loss(rows, randomness)
                optimizer.minimize(loss, step)
                total += loss
                if stopping:
                    stopping.follow(step)
            if not all(tensor.sum().isfinite() for tensor in (total, *learner.weights)):
                raise UserError(
                    f"{run.name} diverged in epoch {epoch} (the loss is no longer finite). "
                    f"Lower learning_rate, now {settings.learning_rate:g}."
                )
            figures = {"loss": total.item() / steps}
            if watched is not None:
                current = learner.network()
                error = (current.reconstruct(current.codes_of(watched)) - watched).square().sum(1).mean()
                figures["val_reconstruction_error"] = error.item() * (1.0 if front.encoder else error_factor)
            return figures | (stopping.judge(epoch, epoch == settings.epochs) if stopping else {})

        state = optimizer.state + learner.statistics + (stopping.state if stopping else [])
        log = run_epochs(run, settings.epochs, state, train_epoch, stopping.is_over if stopping else None)
        if stopping:
            stopping.restore_best()
        folds = _folds(learner, views, members) if members else []
        trained = learner.network()
        _refuse_collapse(trained.codes_of(sample), run.name)
        mirrored = image_shape if settings.add_mirror_image else None
        trained = replace(trained, encoder=front.encoder + trained.encoder, mirrored=mirrored)
        return Finetuned(trained.to("cpu"), log, folds)


def _folds(learner: Learner, views: Views, members: Members) -> list[Fold]:
    rows = torch.arange(members.trains.shape[1], device=members.trains.device)
    codes = in_chunks(
        lambda part: learner.plain_codes(views.plain(part[:, 0])).transpose(0, 1), rows[:, None]
    )
    return [
        Fold(*fold)
        for fold in zip(codes.transpose(0, 1).cpu().numpy(), ~members.trains.cpu().numpy(), strict=True)
    ]


def _randomized(network: Network, randomness: Randomness) -> Network:
    encoder, decoder = (
        tuple(
            layer.randomized(units, randomness)
            for layer, units in zip(layers, input_units(layers, first), strict=True)
        )
        for layers, first in ((network.encoder, "gaussian"), (network.decoder, network.encoder[-1].units))
    )
    return replace(network, encoder=encoder, decoder=decoder)


def _refuse_collapse(codes: Tensor, name: str) -> None:
    if not (codes - codes[0]).abs().max() > 1e-5 * codes.abs().max():
        raise UserError(
            f"{name} collapsed: every row gets the same code. Check that the rows differ, "
            "or lower learning_rate here and in the RBM layers."
        )
