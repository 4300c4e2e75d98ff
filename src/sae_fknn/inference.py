"""Apply a model to an array of unscaled rows. `SAEFKNNClassifier.load` takes files and DataFrames too."""

import numpy as np

from sae_fknn.model.answers import Classifier
from sae_fknn.model.file import Model
from sae_fknn.neighbors.poll import Vote


def encode(model: Model, values: np.ndarray, device: str = "auto") -> np.ndarray:
    return Classifier(model, device).encode(values)


def classify(model: Model, values: np.ndarray, device: str = "auto") -> Vote:
    return Classifier(model, device).classify(values)
