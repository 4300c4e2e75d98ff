"""A network with one hidden layer of rectified units, on every input value."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import trange

from sae_fknn.data.dataset import Dataset
from sae_fknn.errors import UserError
from sae_fknn.network.compute import Compute
from study.baselines.holdout import Predict, fit_and_predict
from study.baselines.settings import MlpSettings
from study.predictions import Predictions

_LEAST_EPOCHS = 15
_LEAST_STEPS = 500
_WARM_UP = 0.1  # of all steps; the rate then falls in a straight line to zero


def run(dataset: Dataset, settings: MlpSettings, seed: int) -> Predictions:
    return fit_and_predict(
        dataset, lambda inputs, labels: _fit(inputs, labels, len(dataset.classes), settings, seed)
    )


def _fit(inputs: np.ndarray, labels: np.ndarray, n_classes: int, settings: MlpSettings, seed: int) -> Predict:
    dtype = Compute.choose(settings.precision, "cpu").dtype
    generator = torch.Generator().manual_seed(seed)
    rows, targets = torch.from_numpy(inputs).to(dtype), torch.from_numpy(labels).long()
    shapes = [(settings.hidden, inputs.shape[1]), (n_classes, settings.hidden)]
    weights = [
        (torch.randn(shape, generator=generator) / math.sqrt(3 * shape[1])).requires_grad_()
        for shape in shapes
    ]
    biases = [torch.zeros(shape[0], requires_grad=True) for shape in shapes]

    def logits(batch: Tensor, dropout: float) -> Tensor:
        hidden = (
            functional.linear(batch, weights[0].to(batch.dtype), biases[0].to(batch.dtype)).relu().float()
        )
        if dropout:
            hidden = hidden * torch.rand(hidden.shape, generator=generator).ge_(dropout).div_(1 - dropout)
        return functional.linear(hidden, weights[1], biases[1])

    # Adam moves every weight by about the rate, so a unit with more inputs needs a lower one.
    rate = settings.learning_rate or min(0.01, 3 / inputs.shape[1])
    groups: list[dict[str, Any]] = [{"params": weights}, {"params": biases, "weight_decay": 0.0}]
    optimizer = torch.optim.AdamW(groups, rate, weight_decay=settings.weight_decay, fused=True)
    n_batches = math.ceil(len(rows) / settings.batch_size)
    epochs = settings.epochs or max(_LEAST_EPOCHS, math.ceil(_LEAST_STEPS / n_batches))
    n_steps = epochs * n_batches
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (_WARM_UP * n_steps), 1 - step / n_steps)
    )
    for epoch in trange(epochs, desc="mlp", unit="epoch", delay=2, mininterval=2):
        for batch in torch.randperm(len(rows), generator=generator).tensor_split(n_batches):
            loss = functional.cross_entropy(
                logits(rows.index_select(0, batch), settings.dropout), targets[batch]
            )
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
        if not loss.isfinite():
            raise UserError(f"mlp diverged in epoch {epoch + 1}. Lower learning_rate, now {rate:g}.")
    return lambda new: logits(torch.from_numpy(new), 0.0).argmax(dim=1).numpy()
