"""Apply a model to an array of unscaled rows. `SAEFKNNClassifier.load` takes files and DataFrames too."""

import numpy as np

from sae_fknn.model.answers import Answers, Classifier
from sae_fknn.model.file import Model


def encode(model: Model, values: np.ndarray, device: str = "auto") -> np.ndarray:
    return Classifier(model, device).encode(values)


def classify(model: Model, values: np.ndarray, device: str = "auto") -> Answers:
    return Classifier(model, device).classify(values)
