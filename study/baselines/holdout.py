"""How a baseline that trains a model meets the split."""

from collections.abc import Callable

import numpy as np

from sae_fknn.data.dataset import Dataset
from study.predictions import Predictions

Predict = Callable[[np.ndarray], np.ndarray]


def fit_and_predict(
    dataset: Dataset, fit: Callable[[np.ndarray, np.ndarray], Predict], dims: int | None = None
) -> Predictions:
    """`fit(inputs, labels)` sees only the fit rows. Inputs are centred on them, to speed up training."""
    inputs, split = dataset.inputs(), dataset.split
    inputs -= inputs[split.fit].mean(axis=0, dtype=np.float64).astype(np.float32)
    predict = fit(inputs[split.fit], dataset.labels[split.fit])
    val, test = predict(inputs[split.val]), predict(inputs[split.test])
    return Predictions.on_split(val, test, dataset.labels, split, dims or inputs.shape[1])
