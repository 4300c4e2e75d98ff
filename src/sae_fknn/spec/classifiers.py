"""The classifiers that stand beside the method."""

from typing import Literal

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from sae_fknn.spec.base import Settings
from sae_fknn.spec.vote import Fuzzifier


class PerceptronSettings(Settings):
    epochs: PositiveInt = 20
    learning_rate: PositiveFloat = 1.0
    step: Literal["heaviside", "sign"] = "heaviside"
    average: bool = True  # answer with the mean of the weights over all samples seen


class TangentKnnSettings(Settings):
    k: PositiveInt = 3
    p: Fuzzifier | None = None  # None: a crisp vote
    shortlist: PositiveInt = 300
    smoothing: NonNegativeFloat | None = None  # σ of the blur, in pixels. None: suits the picture's size
