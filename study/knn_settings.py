"""A `knn` entry of params.yaml."""

from typing import Literal

from pydantic import NonNegativeFloat, PositiveInt

from sae_fknn.spec.vote import VoteSettings


class KnnSettings(VoteSettings):
    """The fuzzy vote, and the crisp vote beside it."""

    crisp_k: PositiveInt | Literal["auto"] = 3
    feature_weights: list[NonNegativeFloat] | None = None  # of the crisp vote's distance

    @property
    def crisp(self) -> VoteSettings:
        return VoteSettings(k=self.crisp_k, class_weight=self.class_weight)
