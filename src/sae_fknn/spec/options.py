"""What a user may say about training outside the pipeline. Light to import, since `--help` lists it."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from sae_fknn.spec.base import Settings
from sae_fknn.spec.finetune import AugmentSettings

Width = Annotated[int, Field(gt=0, le=65_536)]


class TrainingOptions(Settings):
    """None leaves a choice to the recipe."""

    layers: Annotated[tuple[Width, ...], Field(min_length=1)] | None = Field(
        None, description="the widths of the dense layers, ending with the code, such as 500,250,30"
    )
    pretrain_epochs: NonNegativeInt | None = Field(None, description="passes for each dense RBM")
    epochs: NonNegativeInt | None = Field(None, description="passes of fine-tuning")
    batch_size: Annotated[int, Field(ge=2)] | None = Field(None, description="rows in a step of fine-tuning")
    learning_rate: PositiveFloat | None = Field(None, description="the peak rate of fine-tuning")
    neighborhood: NonNegativeFloat = Field(
        1.0,
        description="the weight of the objective that draws a class together; 0 turns it off (default: 1)",
    )
    reconstruction: NonNegativeFloat | None = Field(
        None, description="the weight of reconstruction (default: 0, or 1 without the neighborhood objective)"
    )
    patches: bool | None = Field(
        None, description="put a patch RBM first (default: for pictures of at least 16x16)"
    )
    augment: AugmentSettings | None = Field(
        None, description="random changes to pictures, such as shift=0.06,rotation=12,flip (default: none)"
    )
    seed: Annotated[int, Field(ge=0, lt=1 << 32)] = Field(0, description="of the splits and the training")
    precision: Literal["auto", "bfloat16", "float32"] = Field("auto", description="of training")
    device: Literal["auto", "cpu", "cuda"] = Field("auto", description="where the network runs")
    # Any other keys of the dense layers, of the patch layer and of fine-tuning.
    rbm: dict[str, Any] = Field(default_factory=dict)
    patch: dict[str, Any] = Field(default_factory=dict)
    finetune: dict[str, Any] = Field(default_factory=dict)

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
        changes = (change.strip().partition("=") for change in value.split(","))
        return {name: amount if has_amount else True for name, has_amount, amount in changes}


class VoteOptions(Settings):
    k: PositiveInt | None = Field(None, description="how many neighbours vote")
    p: Annotated[float, Field(gt=1)] | None = Field(
        None, description="the fuzzification coefficient, above 1"
    )
    soft_labels: NonNegativeInt = Field(0, description="K of Keller's soft labels (default: 0, crisp labels)")
