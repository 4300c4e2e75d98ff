"""Fuzzy kNN on principal components: the linear counterpart of the autoencoder."""

from dataclasses import replace

from sae_fknn.data.dataset import Dataset
from sae_fknn.pca import fit_pca
from study.baselines.settings import PcaFknnSettings
from study.predictions import Predictions
from study.split_votes import fuzzy_predictions

_PAPER_CODE_WIDTH = 30


def run(dataset: Dataset, settings: PcaFknnSettings, seed: int) -> Predictions:
    inputs, split = dataset.inputs(), dataset.split
    pca = fit_pca(inputs[split.fit], settings.components or _PAPER_CODE_WIDTH)
    points = pca.transform(inputs, settings.whitening)
    extras = {
        name: pca.reconstruction_error(inputs[rows]) * dataset.scaling.error_factor
        for name, rows in (("reconstruction_error", split.test), ("val_reconstruction_error", split.val))
    }
    return replace(fuzzy_predictions(points, dataset.labels, split, settings.k, settings.p), extras=extras)
