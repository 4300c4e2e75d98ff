"""One threshold unit for each class, on every input value."""

import numpy as np
from pydantic import NonNegativeInt

from sae_fknn.data.dataset import Dataset
from sae_fknn.spec.classifiers import PerceptronSettings
from study.baseline import Baseline, Predict, fit_and_predict
from study.predictions import Predictions
lazy from sae_fknn.perceptron import train_perceptron


class SeededSettings(PerceptronSettings):
    seed: NonNegativeInt = 0


def run(dataset: Dataset, settings: SeededSettings) -> Predictions:
    def fit(inputs: np.ndarray, labels: np.ndarray) -> Predict:
        wanted = labels[:, None] == np.arange(len(dataset.classes))
        units = train_perceptron(inputs, wanted, settings, np.random.default_rng(settings.seed))
        return lambda rows: units.activations(rows).argmax(axis=1)

    return fit_and_predict(dataset, fit)


BASELINE = Baseline("Perceptron", SeededSettings, run, {"seed": "seed"})
