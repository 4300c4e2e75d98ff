"""A linear classifier on principal components and all their pairwise products, fitted by least squares."""

import numpy as np
from pydantic import Field, PositiveFloat
lazy from sklearn.linear_model import RidgeClassifier
lazy from sklearn.preprocessing import PolynomialFeatures

from sae_fknn.data.dataset import Dataset
from sae_fknn.spec.base import Settings
from study.baseline import Baseline, Predict, fit_and_predict
from study.predictions import Predictions
lazy from sae_fknn.pca import fit_pca


class PcaQuadraticSettings(Settings):
    components: int = Field(default=40, ge=1, le=100)  # the terms grow with its square
    l2: PositiveFloat = 0.5


def run(dataset: Dataset, settings: PcaQuadraticSettings) -> Predictions:
    components = min(settings.components, dataset.scaling.n_inputs, dataset.split.n_fit)

    def fit(inputs: np.ndarray, labels: np.ndarray) -> Predict:
        pca = fit_pca(inputs, components)
        # At a typical length of one, `l2` means the same on any data.
        length = np.sqrt(pca.variances.sum()) or 1.0

        def terms(rows: np.ndarray) -> np.ndarray:
            points = pca.transform(rows).astype(np.float64) / length
            return PolynomialFeatures(2, include_bias=False).fit_transform(points)

        model = RidgeClassifier(settings.l2, copy_X=False).fit(terms(inputs), labels)
        return lambda rows: model.predict(terms(rows))

    return fit_and_predict(dataset, fit, components)


BASELINE = Baseline("Quadratic on PCA", PcaQuadraticSettings, run)
