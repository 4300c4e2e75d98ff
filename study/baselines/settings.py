"""The settings of each baseline row."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from sae_fknn.spec.base import Settings
from sae_fknn.spec.vote import FuzzyVoteSettings


class RawKnnSettings(Settings):
    k: PositiveInt = 3


class PcaFknnSettings(FuzzyVoteSettings):
    components: PositiveInt | None = None  # None: the width of the autoencoder's code
    whitening: float = Field(default=0.0, ge=0, le=1)


class PerceptronSettings(Settings):
    epochs: PositiveInt = 20
    learning_rate: PositiveFloat = 1.0
    step: Literal["heaviside", "sign"] = "heaviside"
    average: bool = True  # answer with the mean of the weights over all samples seen


class LogisticSettings(Settings):
    l2: PositiveFloat = 1.0  # scikit-learn's 1 / C
    iterations: PositiveInt = 100


class MlpSettings(Settings):
    hidden: PositiveInt = 300
    epochs: PositiveInt | None = None  # None: suits the number of rows
    batch_size: PositiveInt = 128
    learning_rate: PositiveFloat | None = None  # None: suits the number of features
    weight_decay: NonNegativeFloat = 0.05
    dropout: float = Field(default=0.2, ge=0, lt=1)
    precision: Literal["auto", "bfloat16", "float32"] = "auto"


class PcaQuadraticSettings(Settings):
    components: int = Field(default=40, ge=1, le=100)  # the terms grow with its square
    l2: PositiveFloat = 0.5


class TangentKnnSettings(Settings):
    k: PositiveInt = 3
    p: float | None = Field(default=None, gt=1)  # None: a crisp vote
    shortlist: PositiveInt = 300
    smoothing: NonNegativeFloat | None = None  # σ of the blur, in pixels. None: suits the picture's size


BASELINE_SETTINGS: dict[str, type[Settings]] = {
    "raw_knn": RawKnnSettings,
    "raw_fknn": FuzzyVoteSettings,
    "pca_fknn": PcaFknnSettings,
    "pretrained_fknn": FuzzyVoteSettings,
    "perceptron": PerceptronSettings,
    "logistic": LogisticSettings,
    "mlp": MlpSettings,
    "pca_quadratic": PcaQuadraticSettings,
    "tangent_knn": TangentKnnSettings,
}
