"""Fuzzy kNN on the codes of the RBM stack. It needs those codes, so it has a stage of its own."""

from sae_fknn.data.dataset import Dataset
from sae_fknn.spec.vote import VoteSettings
from study.baseline import Baseline
from study.encoded import Encoded
from study.predictions import Predictions
from study.split_votes import vote_on


def run(dataset: Dataset, settings: VoteSettings, encoded: Encoded) -> Predictions:
    return vote_on(dataset, settings, encoded.polls).noting(**encoded.errors)


BASELINE = Baseline("Fuzzy kNN before fine-tuning", VoteSettings, run)
