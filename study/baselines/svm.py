"""A support vector machine with a Gaussian kernel, on leading principal components."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from pydantic import PositiveFloat, PositiveInt
lazy from sklearn.svm import SVC

from sae_fknn.data.dataset import Dataset
from sae_fknn.spec.base import Settings
from sae_fknn.threads import thread_count
from study.baseline import Baseline, Predict, fit_and_predict
from study.predictions import Predictions
lazy from sae_fknn.pca import fit_pca


class SvmSettings(Settings):
    c: PositiveFloat = 10.0
    gamma: PositiveFloat = 1.0  # in units of one over the components' total variance
    components: PositiveInt = 50
    rows: PositiveInt = 60_000  # of more, a sample trains, since the time grows with their square


def run(dataset: Dataset, settings: SvmSettings) -> Predictions:
    components = min(settings.components, dataset.scaling.n_inputs, dataset.split.n_fit)

    def fit(inputs: np.ndarray, labels: np.ndarray) -> Predict:
        kept = np.sort(np.random.default_rng(0).permutation(len(inputs))[: settings.rows])
        pca = fit_pca(inputs[kept], components)
        model = SVC(
            C=settings.c, gamma=settings.gamma / (pca.variances.sum() or 1.0), cache_size=1000, random_state=0
        )
        model.fit(pca.transform(inputs[kept]), labels[kept])

        def predict(rows: np.ndarray) -> np.ndarray:
            parts = np.array_split(pca.transform(rows), min(thread_count(), len(rows)))
            with ThreadPoolExecutor(len(parts)) as pool:
                return np.concatenate(list(pool.map(model.predict, parts)))

        return predict

    return fit_and_predict(dataset, fit, components)


BASELINE = Baseline("RBF SVM on PCA", SvmSettings, run)
