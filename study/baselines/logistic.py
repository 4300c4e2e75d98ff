"""Multinomial logistic regression on every input value."""

import warnings

import numpy as np
from pydantic import PositiveFloat, PositiveInt
lazy from sklearn.exceptions import ConvergenceWarning
lazy from sklearn.linear_model import LogisticRegression

from sae_fknn.data.dataset import Dataset
from sae_fknn.spec.base import Settings
from study.baseline import Baseline, Predict, fit_and_predict
from study.predictions import Predictions


class LogisticSettings(Settings):
    l2: PositiveFloat = 1.0  # scikit-learn's alpha
    iterations: PositiveInt = 100


def run(dataset: Dataset, settings: LogisticSettings) -> Predictions:
    def fit(inputs: np.ndarray, labels: np.ndarray) -> Predict:
        model = LogisticRegression(alpha=settings.l2, solver="lbfgs", max_iter=settings.iterations)
        # `iterations` is a budget: the answers settle long before the gradient vanishes.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return model.fit(inputs, labels).predict

    return fit_and_predict(dataset, fit)


BASELINE = Baseline("Logistic regression", LogisticSettings, run)
