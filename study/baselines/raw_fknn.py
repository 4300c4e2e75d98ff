"""Fuzzy kNN on every input value."""

from dataclasses import replace

from sae_fknn.data.dataset import Dataset
from sae_fknn.spec.vote import VoteSettings
from study.baseline import Baseline
from study.predictions import Predictions
from study.split_votes import vote_on


def run(dataset: Dataset, settings: VoteSettings) -> Predictions:
    return vote_on(replace(dataset, values=dataset.inputs()), settings)


BASELINE = Baseline("Fuzzy kNN on the input", VoteSettings, run)
