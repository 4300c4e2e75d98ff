"""Backpropagation through the unrolled stack."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from sae_fknn.data.dataset import ImageShape
from sae_fknn.errors import UserError
from sae_fknn.network.compute import Compute
from sae_fknn.network.epochs import Log, Run, run_epochs
from sae_fknn.network.learner import Learner
from sae_fknn.network.network import Dense, Network, unroll
from sae_fknn.network.objectives.neighborhood import neighborhood_loss, reconstruction_loss
from sae_fknn.network.optimizer import ScheduledAdamW
from sae_fknn.network.pretraining import Stack, dense_inputs
from sae_fknn.network.randomness import Randomness, count_batches
from sae_fknn.network.views import Views
from sae_fknn.spec.finetune import FinetuneSettings

_SAMPLE_ROWS = 1000


@torch.inference_mode(False)
@torch.enable_grad()
def finetune(
    stack: Stack,
    inputs: Tensor,
    settings: FinetuneSettings,
    run: Run,
    *,
    labels: np.ndarray | None = None,
    image_shape: ImageShape | None = None,
    validation: Tensor | None = None,
    error_factor: float = 1.0,
) -> tuple[Network, Log]:
    """Train on the scaled `inputs`. `validation` rows are only watched, for the log."""
    start, exact = run.randomness(0), Compute(run.compute.device, torch.float32)
    network = unroll(stack) if settings.pretrained else _randomized(unroll(stack), start)
    cross_entropy = _uses_cross_entropy(network, settings, run.name)
    if settings.uses_labels and labels is None:
        raise UserError(f"{run.name}: the neighborhood objective needs labels.")
    classes = torch.tensor(labels, device=exact.device) if settings.uses_labels else None
    views = Views(inputs, image_shape, stack.patches, settings.augment, run)
    sample = dense_inputs(stack.patches, inputs[start.batches(len(inputs), _SAMPLE_ROWS)[0].cpu()], exact)
    watched = None
    if validation is not None and settings.reconstruction:
        watched = dense_inputs(stack.patches, validation, exact)
    learner = Learner(network, sample, settings)
    # Batch statistics and neighbours both need two rows in every batch.
    batch_size = max(settings.batch_size, 3)
    steps = count_batches(len(inputs), batch_size)
    optimizer = ScheduledAdamW(
        learner.weights,
        learner.offsets,
        settings.learning_rate,
        settings.weight_decay,
        steps * settings.epochs,
    )
    n_views = 2 if settings.uses_views else 1

    def batch_loss(rows: Tensor, randomness: Randomness) -> Tensor:
        features = views.changed(rows, n_views, randomness)
        codes = learner.encode(features, randomness)
        loss = codes.new_zeros(())
        if settings.reconstruction:
            # From a changed picture, the target is still the original.
            target = views.plain(rows.repeat(n_views)) if settings.augment else features
            drive = learner.decode(codes.to(features.dtype), randomness)
            error = reconstruction_loss(drive, target, network.output_units, cross_entropy=cross_entropy)
            loss = loss + settings.reconstruction * error
        if settings.neighborhood:
            groups = rows.repeat(n_views) if classes is None else classes[rows]
            # Reconstruction sums over a row's values. This puts both objectives on one scale at any width.
            weight = settings.neighborhood * (features.shape[1] if settings.reconstruction else 1)
            loss = loss + weight * neighborhood_loss(codes, groups, settings.temperature)
        return loss

    def train_epoch(epoch: int) -> dict[str, float]:
        randomness = run.randomness(epoch)
        total = sample.new_zeros(())
        for step, rows in enumerate(randomness.batches(len(inputs), batch_size), (epoch - 1) * steps + 1):
            loss = batch_loss(rows, randomness)
            optimizer.minimize(loss, step)
            total += loss.detach()
        figures = {"loss": total.item() / steps}
        if not (
            math.isfinite(figures["loss"]) and all(weight.sum().isfinite() for weight in learner.weights)
        ):
            raise UserError(
                f"{run.name} diverged in epoch {epoch} (the loss is no longer finite). "
                f"Lower learning_rate, now {settings.learning_rate:g}."
            )
        if watched is not None:
            current = learner.network()
            error = (current.reconstruct(current.codes_of(watched)) - watched).square().sum(1).mean().item()
            figures["val_reconstruction_error"] = error * (1.0 if stack.patches else error_factor)
        return figures

    log = run_epochs(run, settings.epochs, optimizer.state + learner.statistics, train_epoch)
    trained = learner.network()
    _refuse_collapse(trained.codes_of(sample), run.name)
    return Network.from_storage(*trained.to_storage()), log  # on the processor, as a loaded one is


def _uses_cross_entropy(network: Network, settings: FinetuneSettings, name: str) -> bool:
    is_binary = network.output_units == "binary"
    if settings.loss == "cross_entropy" and not is_binary:
        raise UserError(
            f"{name}: cross_entropy needs binary visible units in the first layer, and these are "
            f"{network.output_units}. Set loss to squared_error."
        )
    return is_binary and settings.loss != "squared_error"


def _randomized(network: Network, randomness: Randomness) -> Network:
    def fresh(layer: Dense) -> Dense:
        # Each gain makes up for the spread that its activation takes away.
        gain = {"binary": 4.0, "rectified": math.sqrt(2), "gaussian": 1.0}[layer.input_units]
        weight = randomness.normal(*layer.weight.shape) * gain / math.sqrt(len(layer.weight))
        bias = -weight.sum(0) / 2 if layer.input_units == "binary" else torch.zeros_like(weight[0])
        return Dense(layer.input_units, weight, bias)

    return replace(
        network, encoder=tuple(map(fresh, network.encoder)), decoder=tuple(map(fresh, network.decoder))
    )


def _refuse_collapse(codes: Tensor, name: str) -> None:
    if not (codes - codes[0]).abs().max() > 1e-5 * codes.abs().max():
        raise UserError(
            f"{name} collapsed: every row gets the same code. Check that the rows differ, "
            "or lower learning_rate here and in the RBM layers."
        )
