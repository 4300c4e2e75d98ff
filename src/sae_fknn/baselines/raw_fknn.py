"""Fuzzy kNN on every input value."""

from sae_fknn.data.dataset import Dataset
from sae_fknn.neighbors.evaluation import fuzzy_predictions
from sae_fknn.neighbors.settings import FuzzyVoteSettings
from sae_fknn.predictions import Predictions


def run(dataset: Dataset, settings: FuzzyVoteSettings, seed: int) -> Predictions:
    return fuzzy_predictions(dataset.inputs(), dataset.labels, dataset.split, settings.k, settings.p)
