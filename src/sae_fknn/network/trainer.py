"""The loop of fine-tuning: batches, objectives and steps."""

from collections.abc import Sequence
from importlib import import_module

import torch
from torch import Tensor

from sae_fknn.errors import UserError
from sae_fknn.network.epochs import Log, Run, run_epochs
from sae_fknn.network.learner import Batch, Learner
from sae_fknn.network.members import Members, Stopping
from sae_fknn.network.muon import Muon
from sae_fknn.network.optimizer import Optimizer
from sae_fknn.network.randomness import Randomness, count_batches
from sae_fknn.network.views import Views
from sae_fknn.spec.finetune import FinetuneSettings

_SAMPLE_ROWS = 1000


class AllRows:
    """The rows of a single network, which holds none out. An ensemble has `Members` in its place."""

    lesson = None

    def __init__(self, n_rows: int, batch_size: int, randomness: Randomness) -> None:
        self._n_rows, self._batch_size = n_rows, batch_size
        self.steps = count_batches(n_rows, batch_size)
        self.sampled = randomness.batches(n_rows, _SAMPLE_ROWS)[0]  # these start the layers

    def batches(self, randomness: Randomness) -> Sequence[Tensor]:
        return randomness.batches(self._n_rows, self._batch_size)


class Trainer:
    def __init__(
        self,
        learner: Learner,
        views: Views,
        rows: AllRows | Members,
        classes: Tensor | None,
        settings: FinetuneSettings,
        run: Run,
    ) -> None:
        self._learner, self._views, self._rows, self._classes = learner, views, rows, classes
        self._settings, self._run = settings, run
        steps = rows.steps * settings.epochs
        muon = Muon(learner.kernels, settings.kernel_rate, run.compute.dtype)
        self._optimizer = Optimizer(
            learner.weights, learner.offsets, settings.learning_rate, settings.weight_decay, steps, muon
        )
        self._stopping = (
            Stopping(learner, views.plain(rows.sampled), rows.lesson, steps) if rows.lesson else None
        )
        self._objectives = {
            name: import_module(f"sae_fknn.network.objectives.{name}") for name in settings.objectives
        }

    def train(self, watched: Tensor | None, error_factor: float) -> Log:
        """The reconstruction of `watched` rows only feeds the log."""
        stopping = self._stopping

        def train_epoch(epoch: int) -> dict[str, float]:
            figures = {"loss": self._pass_over_rows(epoch)}
            if watched is not None:
                network = self._learner.network()
                error = (network.reconstruct(network.codes_of(watched)) - watched).square().sum(1).mean()
                figures["val_reconstruction_error"] = error.item() * error_factor
            return figures | (stopping.judge(epoch, epoch == self._settings.epochs) if stopping else {})

        state = self._optimizer.state + self._learner.statistics + (stopping.state if stopping else [])
        log = run_epochs(
            self._run, self._settings.epochs, state, train_epoch, stopping.is_over if stopping else None
        )
        if stopping:
            stopping.restore_best()
        return log

    def _pass_over_rows(self, epoch: int) -> float:
        randomness, total = self._run.randomness(epoch), self._learner.weights[0].new_zeros(())
        for step, rows in enumerate(self._rows.batches(randomness), (epoch - 1) * self._rows.steps + 1):
            loss = self._loss(rows, epoch, randomness)
            self._optimizer.minimize(loss, step)
            total += loss
            if self._stopping:
                self._stopping.follow(step)
        if not all(tensor.sum().isfinite() for tensor in (total, *self._learner.weights)):
            raise UserError(
                f"{self._run.name} diverged in epoch {epoch} (the loss is no longer finite). "
                f"Lower learning_rate, now {self._settings.learning_rate:g}."
            )
        return total.item() / self._rows.steps

    @torch.enable_grad()
    def _loss(self, rows: Tensor, epoch: int, randomness: Randomness) -> Tensor:
        settings, n_views = self._settings, 2 if self._settings.uses_views else 1
        features, viewed = self._views.changed(rows, n_views, epoch, randomness), rows.tile(n_views)
        batch = Batch(
            self._learner,
            self._learner.encode(features, randomness),
            viewed if self._classes is None else self._classes[rows],
            lambda: self._views.plain(viewed) if settings.augment else features,
            randomness,
        )
        # Reconstruction sums over a row's values. Scaling the others to match suits the weights to any width.
        scale = features.shape[-1] if settings.reconstruction else 1
        first, *others = (
            weight * (1 if name == "reconstruction" else scale) * self._objectives[name].loss(batch, settings)
            for name, weight in settings.objectives.items()
        )
        return sum(others, first)
