"""Crisp kNN on every input value."""

from sae_fknn.data.dataset import Dataset
from study.baselines.settings import RawKnnSettings
from study.predictions import Predictions
from study.split_votes import crisp_predictions


def run(dataset: Dataset, settings: RawKnnSettings, seed: int) -> Predictions:
    return crisp_predictions(dataset.inputs(), dataset.labels, dataset.split, settings.k)
