"""Multinomial logistic regression on every input value."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from sae_fknn.data.dataset import Dataset
from study.baselines.holdout import Predict, fit_and_predict
from study.baselines.settings import LogisticSettings
from study.predictions import Predictions


def run(dataset: Dataset, settings: LogisticSettings, seed: int) -> Predictions:
    def fit(inputs: np.ndarray, labels: np.ndarray) -> Predict:
        # `iterations` is a budget: the answers settle long before the gradient vanishes.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return (
                LogisticRegression(C=1 / settings.l2, max_iter=settings.iterations)
                .fit(inputs, labels)
                .predict
            )

    return fit_and_predict(dataset, fit)
