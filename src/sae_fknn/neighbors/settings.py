"""The settings of the two votes."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from sae_fknn.validation import Settings


class FuzzyVoteSettings(Settings):
    k: PositiveInt = 5
    p: float = Field(default=2.0, gt=1)  # the fuzzification coefficient


class KnnSettings(FuzzyVoteSettings):
    crisp_k: PositiveInt = 3
    soft_labels: NonNegativeInt = 0  # Keller's K; 0 keeps the labels crisp
    # One for each feature, for the crisp vote only. None weighs all alike.
    feature_weights: Annotated[list[NonNegativeFloat], Field(min_length=1)] | None = None
