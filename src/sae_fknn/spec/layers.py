"""The settings of one RBM layer."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from sae_fknn.spec.base import Settings

Units = Literal["binary", "gaussian", "rectified"]
Fraction = Annotated[float, Field(ge=0, lt=1)]


class PatchSettings(Settings):
    size: Annotated[int, Field(ge=2)] = 6
    stride: PositiveInt = 1
    pool: PositiveInt = 3  # regions along each side of the picture
    samples: Annotated[int, Field(ge=100)] = 200_000
    contrast_floor: PositiveFloat = 0.1  # added to a patch's variance, as a share of the pictures' variance
    whitening_floor: PositiveFloat = 0.1


class RbmSettings(Settings):
    hidden: Annotated[int, Field(gt=0, le=65_536)]
    visible_units: Literal["auto", Units] = "auto"
    hidden_units: Units = "binary"
    epochs: NonNegativeInt = 10
    batch_size: PositiveInt = 100
    learning_rate: PositiveFloat | Literal["auto"] = "auto"
    initial_momentum: Fraction = 0.5
    momentum: Fraction = 0.9
    momentum_after: NonNegativeInt = 1  # epochs at the initial momentum
    weight_decay: NonNegativeFloat = 0.0002
    initial_scale: PositiveFloat | Literal["auto"] = "auto"
    gibbs_steps: PositiveInt = 1
    persistent: bool = False
    sparsity: Fraction = 0.0  # the share of the time that a hidden unit should be on; 0 leaves it free
    patch: PatchSettings | None = None

    @model_validator(mode="before")
    @classmethod
    def _patch_defaults(cls, values: Any) -> Any:
        if isinstance(values, dict) and values.get("patch") is not None:
            return {
                "hidden_units": "rectified",
                "sparsity": 0.1,
                "learning_rate": 0.003,
                "epochs": 4,
            } | values
        return values

    @model_validator(mode="after")
    def _patch_units(self) -> Self:
        if self.patch and (self.hidden_units == "gaussian" or self.visible_units not in ("auto", "gaussian")):
            raise ValueError("a patch layer has gaussian visible units, and rectified or binary hidden units")
        return self
