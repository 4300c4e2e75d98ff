"""What a module of study/baselines provides, and how its row is written."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sae_fknn.data.dataset import Dataset
from sae_fknn.errors import UserError
from sae_fknn.spec.base import Settings
from study.predictions import Predictions, save_absence, save_predictions

Predict = Callable[[np.ndarray], np.ndarray]


class Baseline(NamedTuple):
    """A module's `BASELINE`. `check` imports them all, so heavy libraries are imported inside `run`."""

    title: str
    settings: type[Settings]
    run: Callable[..., Predictions]  # of the data set and the settings
    # Settings that default to the study's: its `seed`, `precision`, `device` or `code_width`.
    inherits: Mapping[str, str] = {}
    shaped_by: tuple[str, ...] = ()  # what its features learn from: labels, augmentation


class UnsuitedError(UserError):
    """The data is not of a kind that the baseline takes."""


def fit_and_predict(
    dataset: Dataset, fit: Callable[[np.ndarray, np.ndarray], Predict], dims: int | None = None
) -> Predictions:
    """`fit(inputs, labels)` sees only the fit rows. Inputs are centred on them, to speed up training."""
    inputs, split = dataset.inputs(), dataset.split
    inputs -= inputs[split.fit].mean(axis=0, dtype=np.float64).astype(np.float32)
    predict = fit(inputs[split.fit], dataset.labels[split.fit])
    val, test = predict(inputs[split.val]), predict(inputs[split.test])
    return Predictions.on_split(val, test, dataset.labels, split, dims or inputs.shape[1])


def write_row(path: Path, baseline: Baseline, order: Mapping[str, Any], dataset: Dataset, *more: Any) -> None:
    """`order` is the stage's fingerprint. Unsuited data leaves the row out, unless params.yaml names it."""
    if order["settings"] is None:
        return save_absence(path, "params.yaml turns it off")
    try:
        predictions = baseline.run(dataset, baseline.settings(**order["settings"]), *more)
    except UserError as error:
        if isinstance(error, UnsuitedError) and not order["is_named"]:
            return save_absence(path, str(error))
        raise UserError(f"{order['where']}: {error}") from None
    save_predictions(path, predictions.noting(n_inputs=dataset.scaling.n_inputs))
