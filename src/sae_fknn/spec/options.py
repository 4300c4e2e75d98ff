"""What flags and arguments may say about a model. `defaults.spec_for` fills in the rest."""

from typing import Annotated, Any, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, field_validator, model_validator

from sae_fknn.spec.finetune import AugmentSettings
from sae_fknn.spec.layers import Width
from sae_fknn.spec.model import Device, Precision, Seed
from sae_fknn.spec.vote import VoteSettings

# Each section takes any other key of the dense layers, of the patch layer or of fine-tuning.
SECTIONS = ("rbm", "patch", "finetune")
FINETUNING = ("epochs", "batch_size", "learning_rate", "neighborhood", "reconstruction", "augment")
# Keys of a section that are options of their own too.
_SHORTCUTS = {("rbm", "epochs"): "pretrain_epochs"} | {("finetune", key): key for key in FINETUNING}


class Options(VoteSettings):
    """None leaves a choice to the defaults."""

    distance_floor: NonNegativeFloat | None = Field(  # type: ignore[assignment]
        None, description="added in quadrature to each distance, so that no near row decides alone"
    )
    effort: Annotated[float, Field(ge=0.01, le=100)] = Field(
        1.0, description="buys accuracy with time: 4 trains about four times as long (default: 1)"
    )
    layers: Annotated[tuple[Width, ...], Field(min_length=1)] | None = Field(
        None, description="the widths of the dense layers, ending with the code, such as 500,250,30"
    )
    pretrain_epochs: NonNegativeInt | None = Field(None, description="passes for each dense RBM")
    epochs: NonNegativeInt | None = Field(None, description="passes of fine-tuning")
    batch_size: Annotated[int, Field(ge=2)] | None = Field(None, description="rows in a step of fine-tuning")
    learning_rate: PositiveFloat | None = Field(None, description="the peak rate of fine-tuning")
    neighborhood: NonNegativeFloat | None = Field(
        None,
        description="the weight of the objective that draws a class together; 0 turns it off (default: 1)",
    )
    reconstruction: NonNegativeFloat | None = Field(
        None, description="the weight of reconstruction (default: 0, or 1 without the neighborhood objective)"
    )
    backbone: Annotated[str, Field(min_length=1)] | None = Field(
        None,
        description="a pretrained network for pictures to pass through first: its name on Hugging Face, "
        "such as facebook/dinov2-small, or its folder",
    )
    patches: bool | None = Field(
        None, description="a patch RBM, or only dense layers, in place of the convolutions that pictures get"
    )
    augment: AugmentSettings | None = Field(
        None,
        description="random changes to pictures, such as shift=0.06,rotation=12,flip, or none "
        "(default: those that held-out pictures bear)",
    )
    seed: Seed = Field(0, description="of the splits and the training")
    precision: Precision = Field("auto", description="of training")
    device: Device = Field("auto", description="where the network runs")
    rbm: dict[str, Any] = Field(default_factory=dict)
    patch: dict[str, Any] = Field(default_factory=dict)
    finetune: dict[str, Any] = Field(default_factory=dict)

    @property
    def draws_classes_together(self) -> bool:
        return self.neighborhood != 0

    @property
    def given_finetuning(self) -> dict[str, Any]:
        given = self.model_dump(include=set(FINETUNING), exclude_none=True) | self.finetune
        return given | {"augment": None} if self.augment == AugmentSettings() else given

    def with_share_of_effort(self, share: float) -> Self:
        """A number of epochs that was given stays."""
        return self if self.epochs is not None else self.model_copy(update={"effort": share * self.effort})

    @field_validator("layers", mode="before")
    @classmethod
    def _list_widths(cls, value: Any) -> Any:
        return value.split(",") if isinstance(value, str) else value

    @field_validator("rbm")
    @classmethod
    def _refuse_one_width_for_all(cls, value: dict[str, Any]) -> dict[str, Any]:
        if "hidden" in value:
            raise ValueError("give the widths as `layers`")
        return value

    @field_validator("augment", mode="before")
    @classmethod
    def _list_changes(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        changes = (change.strip().partition("=") for change in value.split(",") if change.strip() != "none")
        return {name: amount if has_amount else True for name, has_amount, amount in changes}

    @model_validator(mode="before")
    @classmethod
    def _say_each_thing_once(cls, values: Any) -> Any:
        values = dict(values)
        for (section, key), name in _SHORTCUTS.items():
            if isinstance(values.get(section), dict) and key in values[section]:
                values[section] = dict(values[section])
                value = values[section].pop(key)
                if values.get(name) not in (None, value):
                    raise ValueError(
                        f"`{name}` is {values[name]}, but {section}.{key} is {value}. Give just one"
                    )
                values[name] = value
        return values

    @model_validator(mode="after")
    def _all_take_effect(self) -> Self:
        if self.effort != 1 and self.epochs is not None:
            raise ValueError("`effort` and `epochs` both set the length of training. Give just one")
        if self.backbone and (self.patches is not None or self.patch or self.given_finetuning.get("augment")):
            raise ValueError("`patches` and `augment` have no effect with a `backbone`")
        if self.patch and self.patches is False:
            raise ValueError("the patch layer's settings have no effect unless `patches` is on")
        if "hidden_units" in self.rbm and self.layers and len(self.layers) == 1:
            raise ValueError(
                "rbm.hidden_units has no effect without a hidden layer, since the code is linear"
            )
        if self.pretrain_epochs == 0 and (
            idle := set(self.rbm) - {"hidden_units", "visible_units", "initial_scale"}
        ):
            raise ValueError(f"rbm.{min(idle)} has no effect while `pretrain_epochs` is 0")
        return self
