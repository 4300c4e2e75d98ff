"""Fuzzy kNN on every input value."""

from sae_fknn.data.dataset import Dataset
from sae_fknn.spec.vote import FuzzyVoteSettings
from study.predictions import Predictions
from study.split_votes import fuzzy_predictions


def run(dataset: Dataset, settings: FuzzyVoteSettings, seed: int) -> Predictions:
    return fuzzy_predictions(dataset.inputs(), dataset.labels, dataset.split, settings.k, settings.p)
