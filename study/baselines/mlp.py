"""A network with one hidden layer of rectified units, on every input value."""

import math
from typing import Any, Literal

import numpy as np
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from sae_fknn.data.dataset import Dataset
from sae_fknn.errors import UserError
from sae_fknn.spec.base import Fraction, Settings
from study.baseline import Baseline, Predict, fit_and_predict
from study.predictions import Predictions

_LEAST_EPOCHS = 15
_LEAST_STEPS = 500
_WARM_UP = 0.1  # of all steps; the rate then falls in a straight line to zero


class MlpSettings(Settings):
    hidden: PositiveInt = 300
    epochs: PositiveInt | None = None  # None: suits the number of rows
    batch_size: PositiveInt = 128
    learning_rate: PositiveFloat | None = None  # None: suits the number of features
    weight_decay: NonNegativeFloat = 0.05
    dropout: Fraction = 0.2
    seed: NonNegativeInt = 0
    precision: Literal["auto", "bfloat16", "float32"] = "auto"
    device: Literal["auto", "cpu", "cuda"] = "auto"


def run(dataset: Dataset, settings: MlpSettings) -> Predictions:
    return fit_and_predict(
        dataset, lambda inputs, labels: _fit(inputs, labels, len(dataset.classes), settings)
    )


def _fit(inputs: np.ndarray, labels: np.ndarray, n_classes: int, settings: MlpSettings) -> Predict:
    from sae_fknn.network.compute import Compute  # first, since its package sets up torch's threads

    # isort: split
    import torch
    from torch.nn.functional import cross_entropy, linear
    from tqdm import trange

    compute = Compute.choose(settings.precision, settings.device)
    device = compute.device
    random: dict[str, Any] = {
        "generator": torch.Generator(device).manual_seed(settings.seed),
        "device": device,
    }
    rows = torch.from_numpy(inputs).to(device, compute.dtype)
    targets = torch.from_numpy(labels).to(device, torch.long)
    shapes = [(settings.hidden, inputs.shape[1]), (n_classes, settings.hidden)]
    weights = [(torch.randn(shape, **random) / math.sqrt(3 * shape[1])).requires_grad_() for shape in shapes]
    biases = [torch.zeros(shape[0], device=device, requires_grad=True) for shape in shapes]

    def logits(batch: torch.Tensor, dropout: float) -> torch.Tensor:
        hidden = linear(batch, weights[0].to(batch.dtype), biases[0].to(batch.dtype)).relu().float()
        if dropout:
            hidden = hidden * torch.rand(hidden.shape, **random).ge_(dropout).div_(1 - dropout)
        return linear(hidden, weights[1], biases[1])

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
        for batch in torch.randperm(len(rows), **random).tensor_split(n_batches):
            loss = cross_entropy(logits(rows.index_select(0, batch), settings.dropout), targets[batch])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
        if not loss.isfinite():
            raise UserError(f"mlp diverged in epoch {epoch + 1}. Lower learning_rate, now {rate:g}.")
    return lambda new: logits(torch.from_numpy(new).to(device), 0.0).argmax(dim=1).cpu().numpy()


BASELINE = Baseline(
    "One hidden layer", MlpSettings, run, {key: key for key in ("seed", "precision", "device")}, ("labels",)
)
