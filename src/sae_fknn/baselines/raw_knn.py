"""Crisp kNN on every input value."""

from sae_fknn.baselines.settings import RawKnnSettings
from sae_fknn.data.dataset import Dataset
from sae_fknn.neighbors.evaluation import crisp_predictions
from sae_fknn.predictions import Predictions


def run(dataset: Dataset, settings: RawKnnSettings, seed: int) -> Predictions:
    return crisp_predictions(dataset.inputs(), dataset.labels, dataset.split, settings.k)
