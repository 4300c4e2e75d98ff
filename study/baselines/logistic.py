"""Multinomial logistic regression on every input value."""

import warnings

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from sae_fknn.data.dataset import Dataset
from sae_fknn.spec.base import Settings
from study.baseline import Baseline, Predict, fit_and_predict
from study.predictions import Predictions


class LogisticSettings(Settings):
    l2: PositiveFloat = 1.0  # scikit-learn's 1 / C
    iterations: PositiveInt = 100


def run(dataset: Dataset, settings: LogisticSettings) -> Predictions:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    def fit(inputs: np.ndarray, labels: np.ndarray) -> Predict:
        model = LogisticRegression(C=1 / settings.l2, max_iter=settings.iterations)
        # `iterations` is a budget: the answers settle long before the gradient vanishes.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return model.fit(inputs, labels).predict

    return fit_and_predict(dataset, fit)


BASELINE = Baseline("Logistic regression", LogisticSettings, run)
