"""Contrastive divergence, with the updates written by hand."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.sgd import sgd

from sae_fknn.errors import UserError
from sae_fknn.network.compute import product
from sae_fknn.network.epochs import Log, Run, run_epochs
from sae_fknn.network.guest import as_guest
from sae_fknn.network.machine import Machine, sample
from sae_fknn.network.randomness import Randomness
from sae_fknn.spec.layers import RbmSettings, Units

_MONITORED_ROWS = 500
# An error this many times that of answering zero everywhere means that the weights have run away.
_RUNAWAY = 100
_FARTHEST_INPUT = 6.0  # in standard deviations


def clip_outliers(inputs: Tensor) -> Tensor:
    """For standardised inputs. An RBM's steps grow with its inputs, so an outlier can wreck it."""
    return inputs.clamp(-_FARTHEST_INPUT, _FARTHEST_INPUT)


def train_rbm(data: Tensor, settings: RbmSettings, run: Run) -> tuple[Machine, Log]:
    """Train on `data`, (rows, visible). The machine comes back in float32 on the run's device."""
    with as_guest(min(settings.batch_size, len(data)) * data.shape[1] * settings.hidden):
        return _train(data, settings, run)


def _train(data: Tensor, settings: RbmSettings, run: Run) -> tuple[Machine, Log]:
    visible_units = _visible_units(data, settings, run.name)
    data = data.to(run.compute.device, run.compute.dtype)
    start = run.randomness(0)
    monitored = data[start.batches(len(data), _MONITORED_ROWS)[0]].float()
    machine = _initial_machine(monitored, visible_units, settings, start)
    rate = _learning_rate(machine, monitored, settings)
    parameters = list(machine.tensors.values())
    velocities = [torch.zeros_like(parameter) for parameter in parameters]
    gradients = [torch.zeros_like(parameter) for parameter in parameters]
    # In float32 this shares the machine's tensors, and copying to it does nothing.
    working = machine.to(run.compute)
    chains = (
        data[start.integers(len(data), min(settings.batch_size, len(data)))] if settings.persistent else None
    )

    def train_epoch(epoch: int) -> dict[str, float]:
        randomness = run.randomness(epoch)
        momentum = settings.initial_momentum if epoch <= settings.momentum_after else settings.momentum
        for rows in randomness.batches(len(data), settings.batch_size):
            _copy(parameters, working.tensors.values())
            batch = data.index_select(0, rows)
            _copy(_batch_gradients(working, batch, chains, settings, randomness), gradients)
            for group, decay in ((slice(0, 1), settings.weight_decay), (slice(1, 3), 0.0)):
                _momentum_step(parameters[group], gradients[group], velocities[group], rate, momentum, decay)
        figures = _monitor(machine, monitored, run.randomness(0))
        if not figures["reconstruction_error"] < _RUNAWAY * (1 + monitored.square().sum(1).mean().item()):
            raise UserError(
                f"{run.name} diverged in epoch {epoch} (its weights ran away). Lower learning_rate, "
                f"now {rate:g}; Gaussian units usually need about 0.001, and standardised input."
            )
        return figures

    state = parameters + velocities + ([] if chains is None else [chains])
    return machine, run_epochs(run, settings.epochs, state, train_epoch)


def _batch_gradients(
    machine: Machine, batch: Tensor, chains: Tensor | None, settings: RbmSettings, randomness: Randomness
) -> list[Tensor]:
    hidden = machine.hidden_mean(batch)
    model_hidden = hidden if chains is None else machine.hidden_mean(chains)
    for _ in range(settings.gibbs_steps):
        model_visible = machine.visible_mean(sample(model_hidden, machine.hidden_units, randomness))
        if chains is not None:
            # A persistent chain must sample both sides, or it would not follow the model's distribution.
            model_visible = chains.copy_(sample(model_visible, machine.visible_units, randomness))
        model_hidden = machine.hidden_mean(model_visible)
    gradients = likelihood_gradients(batch, hidden, model_visible, model_hidden)
    if settings.sparsity:
        activity = hidden if machine.hidden_units == "binary" else hidden.sign()
        gradients[2] = gradients[2] + 5 * (settings.sparsity - activity.float().mean(0))
    return gradients


def likelihood_gradients(
    visible: Tensor, hidden: Tensor, model_visible: Tensor, model_hidden: Tensor
) -> list[Tensor]:
    """Data statistics minus model statistics, for the weight, the visible bias and the hidden bias."""
    # One product for both phases subtracts in its float32 accumulator, before any rounding to bfloat16.
    signed = torch.cat([visible / len(visible), model_visible / -len(model_visible)])
    weight = product(signed.T, torch.cat([hidden, model_hidden]))
    hidden_bias = hidden.mean(0, dtype=torch.float32) - model_hidden.mean(0, dtype=torch.float32)
    return [weight, signed.sum(0), hidden_bias]


def _momentum_step(
    parameters: list[Tensor],
    gradients: list[Tensor],
    velocities: list[Tensor],
    rate: float,
    momentum: float,
    decay: float,
) -> None:
    # The fused kernel needs a momentum above zero.
    sgd(
        parameters, gradients, [*velocities], fused=True, weight_decay=decay, momentum=max(momentum, 1e-30),
        lr=rate, dampening=0.0, nesterov=False, maximize=True,
    )  # fmt: skip


def _copy(sources: Iterable[Tensor], targets: Iterable[Tensor]) -> None:
    for source, target in zip(sources, targets, strict=True):
        target.copy_(source)


def _visible_units(data: Tensor, settings: RbmSettings, name: str) -> Units:
    low, high = (float(bound) for bound in data.aminmax())
    in_unit_range = low >= 0 and high <= 1
    if settings.visible_units == "auto":
        return "binary" if in_unit_range else "gaussian"
    if settings.visible_units == "binary" and not in_unit_range:
        raise UserError(
            f"{name}: binary visible units need values from 0 to 1, but these run from {low:g} to {high:g}. "
            "Scale the data, or set visible_units to gaussian."
        )
    return settings.visible_units


def _learning_rate(machine: Machine, rows: Tensor, settings: RbmSettings) -> float:
    if settings.learning_rate != "auto":
        return settings.learning_rate
    rates = {("binary", "binary"): 0.1, ("binary", "rectified"): 0.01}
    rate = rates.get((machine.visible_units, machine.hidden_units), 0.001)
    if machine.visible_units != "binary" or machine.hidden_units != "binary":
        # Unbounded units overshoot first along the strongest direction, which correlation strengthens.
        strongest = torch.linalg.eigvalsh((rows @ rows.T).double())[-1].item() / len(rows)
        rate = 1 / max(1 / rate, 20 * strongest)
    # Persistent chains keep up only with a model that changes slowly.
    return rate / 10 if settings.persistent else rate


def _initial_machine(
    rows: Tensor, visible_units: Units, settings: RbmSettings, randomness: Randomness
) -> Machine:
    scale = settings.initial_scale
    if scale == "auto":
        # Narrow rectified layers need larger weights, or the signal fades on its way up.
        is_rectified = "rectified" in (visible_units, settings.hidden_units)
        scale = 0.5 / math.sqrt(max(rows.shape[1], settings.hidden, 64)) if is_rectified else 0.01
    # Biases that already explain the mean leave the weights free for what varies.
    mean = rows.mean(0)
    return Machine(
        weight=scale * randomness.normal(rows.shape[1], settings.hidden),
        visible_bias=mean.logit(eps=0.001) if visible_units == "binary" else mean,
        hidden_bias=rows.new_zeros(settings.hidden),
        visible_units=visible_units,
        hidden_units=settings.hidden_units,
    )


def _monitor(machine: Machine, rows: Tensor, randomness: Randomness) -> dict[str, float]:
    error = (machine.visible_mean(machine.hidden_mean(rows)) - rows).square().sum(1).mean().item()
    figures = {"reconstruction_error": error if machine.weight.sum().isfinite() else math.inf}
    if machine.visible_units == "binary":
        flipped_unit = randomness.integers(rows.shape[1], len(rows))
        figures["pseudo_likelihood"] = machine.pseudo_likelihood(rows.round(), flipped_unit).mean().item()
    return figures
