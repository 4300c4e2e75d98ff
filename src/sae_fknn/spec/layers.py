"""The settings of each kind of layer. `network/layers/<kind>.py` does its arithmetic."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from sae_fknn.errors import UserError
from sae_fknn.spec.base import Fraction, Settings

RbmUnits = Literal["binary", "gaussian", "rectified"]
Units = Literal[RbmUnits, "gelu"]
Width = Annotated[int, Field(gt=0, le=65_536)]


class LayerSettings(Settings):
    kind: str
    is_frozen: ClassVar[bool] = False  # fine-tuning leaves it alone, so it lies below the others
    needs_pictures: ClassVar[bool] = False
    gives_pictures: ClassVar[bool] = False
    # It is applied once, to the pictures as they came, and its features take their place in the data set.
    embeds: ClassVar[bool] = False
    most_rows: ClassVar[int | None] = None  # that pretraining needs; of more, it is given a sample

    @property
    def width(self) -> int | None:
        """Of its output, unless the data decides that."""
        return None

    @property
    def may_read_binary(self) -> bool:
        """Whether it can take its inputs for probabilities, which cross-entropy needs."""
        return False


class RbmSettings(Settings):
    hidden: Width
    visible_units: Literal["auto", RbmUnits] = "auto"
    hidden_units: RbmUnits = "binary"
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


class DenseSettings(RbmSettings, LayerSettings):
    kind: Literal["dense"] = "dense"
    patch: None = Field(None, exclude=True)

    @property
    def width(self) -> int:
        return self.hidden

    @property
    def may_read_binary(self) -> bool:
        return self.visible_units in ("auto", "binary")


class PatchGeometry(Settings):
    size: Annotated[int, Field(ge=2)] = 6
    stride: PositiveInt = 1
    pool: PositiveInt = 3  # regions along each side of the picture
    samples: Annotated[int, Field(ge=100)] = 200_000
    contrast_floor: PositiveFloat = 0.1  # added to a patch's variance, as a share of the pictures' variance
    whitening_floor: PositiveFloat = 0.1


class PatchSettings(RbmSettings, LayerSettings):
    kind: Literal["patch"] = "patch"
    is_frozen: ClassVar[bool] = True
    needs_pictures: ClassVar[bool] = True

    visible_units: Literal["auto", "gaussian"] = "gaussian"
    hidden_units: Literal["binary", "rectified"] = "rectified"
    epochs: NonNegativeInt = 4
    learning_rate: PositiveFloat | Literal["auto"] = 0.003
    sparsity: Fraction = 0.1
    patch: PatchGeometry = Field(default_factory=PatchGeometry)

    @property
    def width(self) -> int:
        return self.hidden * self.patch.pool**2


class ConvSettings(RbmSettings, LayerSettings):
    """`hidden` counts its channels."""

    kind: Literal["conv"] = "conv"
    needs_pictures: ClassVar[bool] = True
    gives_pictures: ClassVar[bool] = True
    most_rows: ClassVar[int | None] = 1000

    size: Annotated[int, Field(ge=1, le=64)] = 3
    stride: PositiveInt = 1
    pool: PositiveInt = 1  # the side of the squares of which only the largest response is kept
    pretraining: Literal["rbm", "whitening", "none"] = "none"
    fixed: bool = False  # fine-tuning leaves it as pretrained
    visible_units: Literal["gaussian"] = "gaussian"
    hidden_units: Literal["rectified"] = "rectified"  # the nearest that an RBM has to the layer's GELU
    epochs: NonNegativeInt = 2
    sparsity: Fraction = 0.1

    @model_validator(mode="after")
    def _rbm_settings_need_an_rbm(self) -> Self:
        for key in () if self.pretraining == "rbm" else RbmSettings.model_fields:
            if key != "hidden" and getattr(self, key) != type(self).model_fields[key].default:
                raise ValueError(f"{key} has no effect unless pretraining is rbm")
        return self


def side_after(side: int, size: int, stride: int, pool: int) -> int:
    """Of a conv layer's output. Zeros around its input keep the side, less a pixel if the size is even."""
    return ((side - 1 - (size + 1) % 2) // stride + 1) // pool


class BackboneSettings(LayerSettings):
    kind: Literal["backbone"] = "backbone"
    is_frozen: ClassVar[bool] = True
    needs_pictures: ClassVar[bool] = True
    embeds: ClassVar[bool] = True

    name: Annotated[str, Field(min_length=1)]  # on Hugging Face, or a folder
    digest: str | None = None  # the SHA-256 that its weights must have
    white: PositiveFloat | None = None  # its value in arrays of pixels; by default, they tell
    probe: tuple[float, ...] | None = None  # what its preprocessing must make of a fixed picture


class BinsSettings(LayerSettings):
    kind: Literal["bins"] = "bins"
    is_frozen: ClassVar[bool] = True

    bins: PositiveInt = 32  # ramps for each number, between its quantiles
    most_ramps: NonNegativeInt = 512  # in all: many columns get fewer each, or none


class EnsembleSettings(LayerSettings):
    kind: Literal["ensemble"] = "ensemble"
    members: Annotated[int, Field(ge=2, le=64)] = 5
    hidden: tuple[Width, ...] = (128, 128)
    code: Annotated[int, Field(gt=0, le=1024)] = 30

    @property
    def width(self) -> int:
        return self.code


LAYER_KINDS: dict[str, type[LayerSettings]] = {
    "dense": DenseSettings,
    "patch": PatchSettings,
    "conv": ConvSettings,
    "backbone": BackboneSettings,
    "bins": BinsSettings,
    "ensemble": EnsembleSettings,
}


def parse_layer(values: Any, where: str) -> LayerSettings:
    """Without `kind`, a layer is dense, or a patch layer if it has `patch`."""
    given = values if isinstance(values, Mapping) else {}
    kind = given.get("kind", "dense" if given.get("patch") is None else "patch")
    if str(kind) not in LAYER_KINDS:
        raise UserError(f"{where}.kind: use one of {', '.join(LAYER_KINDS)}, not {kind!r}")
    return LAYER_KINDS[kind].parse(values, where)
