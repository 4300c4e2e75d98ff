"""Crisp kNN on every input value."""

from dataclasses import replace
from typing import Literal

from pydantic import PositiveInt

from sae_fknn.data.dataset import Dataset
from sae_fknn.spec.base import Settings
from sae_fknn.spec.vote import VoteSettings
from study.baseline import Baseline
from study.predictions import Predictions
from study.split_votes import vote_on


class RawKnnSettings(Settings):
    k: PositiveInt | Literal["auto"] = "auto"


def run(dataset: Dataset, settings: RawKnnSettings) -> Predictions:
    return vote_on(replace(dataset, values=dataset.inputs()), VoteSettings(k=settings.k), crisp=True)


BASELINE = Baseline("Crisp kNN on the input", RawKnnSettings, run)
