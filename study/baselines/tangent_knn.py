"""kNN by tangent distance, on grey pictures."""

import numpy as np

from sae_fknn.data.dataset import Dataset
from sae_fknn.spec.classifiers import TangentKnnSettings
from study.baseline import Baseline, UnsuitedError
from study.predictions import Predictions
lazy from sae_fknn.neighbors.tangent import TangentReferences


def run(dataset: Dataset, settings: TangentKnnSettings) -> Predictions:
    # Unscaled values: centring each pixel would bend the picture that the tangents move.
    pictures, labels, split, shape = dataset.values, dataset.labels, dataset.split, dataset.schema.image_shape
    if shape is None or shape[0] != 1 or np.isnan(pictures.sum()):
        raise UnsuitedError("it needs grey pictures")

    def classify(known: slice, queries: slice) -> np.ndarray:
        references = TangentReferences(
            pictures[known],
            labels[known],
            len(dataset.classes),
            shape[1:],
            settings.shortlist,
            settings.smoothing,
        )
        return references.vote(pictures[queries], settings.k, settings.p).labels

    val, test = classify(split.fit, split.val), classify(split.train, split.test)
    return Predictions.on_split(val, test, labels, split, pictures.shape[1]).noting(
        k=settings.k, p=settings.p
    )


BASELINE = Baseline("kNN, tangent distance", TangentKnnSettings, run)
