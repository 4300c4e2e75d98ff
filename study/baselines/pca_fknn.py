"""Fuzzy kNN on principal components: the linear counterpart of the autoencoder."""

from dataclasses import replace

from pydantic import Field, PositiveInt

from sae_fknn.data.dataset import Dataset
from sae_fknn.spec.vote import VoteSettings
from study.baseline import Baseline
from study.predictions import Predictions
from study.split_votes import vote_on
lazy from sae_fknn.pca import fit_pca


class PcaFknnSettings(VoteSettings):
    components: PositiveInt = 30
    whitening: float = Field(default=0.0, ge=0, le=1)


def run(dataset: Dataset, settings: PcaFknnSettings) -> Predictions:
    inputs, split = dataset.inputs(), dataset.split
    pca = fit_pca(inputs[split.fit], settings.components)
    errors = {
        name: pca.reconstruction_error(inputs[rows]) * dataset.scaling.error_factor
        for name, rows in (("reconstruction_error", split.test), ("val_reconstruction_error", split.val))
    }
    points = pca.transform(inputs, settings.whitening)
    return vote_on(replace(dataset, values=points), settings).noting(**errors)


BASELINE = Baseline("Fuzzy kNN on PCA", PcaFknnSettings, run, {"components": "code_width"})
