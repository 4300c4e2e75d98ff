"""Apply a model to an array of unscaled rows. `SAEFKNNClassifier.load` takes files and DataFrames too."""

import numpy as np

from sae_fknn.data.readers.samples import Samples
from sae_fknn.errors import UserError
from sae_fknn.model.answers import Classifier
from sae_fknn.model.file import Model
from sae_fknn.neighbors.poll import Vote


def encode(model: Model, values: np.ndarray, device: str = "auto") -> np.ndarray:
    classifier = Classifier(model, device)
    return classifier.encode(classifier.values_of(_checked(model, values)))


def classify(model: Model, values: np.ndarray, device: str = "auto") -> Vote:
    classifier = Classifier(model, device)
    return classifier.classify(classifier.values_of(_checked(model, values)))


def _checked(model: Model, values: np.ndarray) -> Samples:
    values, n_features = np.asarray(values), model.schema.n_features
    if values.ndim != 2 or values.shape[1] != n_features or values.dtype.kind not in "biuf":
        raise UserError(
            f"Expected rows of {n_features:,} numbers, not {values.dtype} of shape {values.shape}."
        )
    return Samples(values, None, None, model.schema)
