"""A linear map from the inputs straight to the code, beside the layers.

On a few aligned pictures a linear classifier and convolutions err differently, so their sum beats both.
"""

import numpy as np
import torch
from torch import Tensor
lazy from sklearn.linear_model import RidgeCV

from sae_fknn.network.layers.dense import Dense

SHORTCUT_ROWS = 2500  # more would cost their cube
_PENALTIES = np.logspace(-2, 2, 9)  # against the inputs' total variance


def fit_shortcut(inputs: Tensor, labels: np.ndarray, codes: Tensor, weight: float) -> Dense:
    """Ridge regression from each row to the mean code of its class, with the best leave-one-out penalty."""
    rows, belongs = inputs.cpu().double().numpy(), labels[:, None] == np.unique(labels)
    targets = belongs @ (belongs.T @ codes.cpu().double().numpy() / belongs.sum(0)[:, None])
    ridge = RidgeCV(_PENALTIES * (rows.var(0).sum() or 1.0)).fit(rows, targets)
    matrix, bias = ridge.coef_.reshape(-1, rows.shape[1]).T, ridge.intercept_
    parts = (torch.from_numpy(np.ascontiguousarray(weight * part, np.float32)) for part in (matrix, bias))
    return Dense("gaussian", *parts)
