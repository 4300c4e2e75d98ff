"""The one description of a model. params.yaml, flags and arguments are each translated into it."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, SerializeAsAny, field_validator, model_validator

from sae_fknn.spec.base import Settings
from sae_fknn.spec.finetune import FOR_ENSEMBLES, FinetuneSettings
from sae_fknn.spec.layers import ConvSettings, LayerSettings, parse_layer
from sae_fknn.spec.vote import VoteSettings

Seed = Annotated[int, Field(ge=0, lt=1 << 32)]
Precision = Literal["auto", "bfloat16", "float32"]
Device = Literal["auto", "cpu", "cuda"]


class Spec(Settings):
    scaling: Literal["auto", "unit", "centered", "standard"] = "auto"
    layers: Annotated[tuple[SerializeAsAny[LayerSettings], ...], Field(min_length=1)]  # lowest first
    finetune: FinetuneSettings
    vote: VoteSettings = Field(default_factory=VoteSettings)
    seed: Seed = 0
    precision: Precision = "auto"
    # Of more rows than these, a seeded sample trains. Every row still votes.
    pretraining_rows: PositiveInt | None = None
    finetuning_rows: PositiveInt | None = None

    @property
    def needs_pictures(self) -> bool:
        return self.finetune.augment is not None or any(
            layer.needs_pictures and not layer.embeds for layer in self.layers
        )

    @field_validator("layers", mode="before")
    @classmethod
    def _give_each_layer_its_kind(cls, layers: Any) -> Any:
        return [
            layer if isinstance(layer, LayerSettings) else parse_layer(layer, f"layer {number}")
            for number, layer in enumerate(layers, 1)
        ]

    @model_validator(mode="after")
    def _layers_fit_together(self) -> Self:
        for below, above in pairwise(self.layers):
            if above.needs_pictures and above.is_frozen:
                raise ValueError(f"a {above.kind} layer must be the first")
            if (above.is_frozen and not below.is_frozen) or (
                above.needs_pictures and not below.gives_pictures
            ):
                raise ValueError(f"a {above.kind} layer cannot lie above a {below.kind} layer")
        if self.layers[-1].is_frozen:
            raise ValueError(f"a {self.layers[-1].kind} layer is frozen, and needs a dense layer above it")
        if self.layers[-1].gives_pictures:
            raise ValueError(
                f"a {self.layers[-1].kind} layer gives pictures, and needs a dense layer above it"
            )
        return self

    @model_validator(mode="after")
    def _finetuning_suits_the_layers(self) -> Self:
        trained = [layer for layer in self.layers if not layer.is_frozen]
        if any(layer.kind == "ensemble" for layer in trained):
            if len(trained) > 1:
                raise ValueError("an ensemble must be the only layer that trains")
            for key, value in FOR_ENSEMBLES.items():
                if getattr(self.finetune, key) != value:
                    raise ValueError(f"an ensemble needs {key} at {str(value).lower()}")
        if [layer.kind for layer in trained] == ["dense"]:
            for key in ("dropout", "batch_norm"):
                if getattr(self.finetune, key):
                    raise ValueError(f"{key} has no effect without a hidden layer")
        has_kernels = any(isinstance(layer, ConvSettings) and not layer.fixed for layer in trained)
        if self.finetune.kernel_rate != FinetuneSettings().kernel_rate and not (
            has_kernels and self.finetune.batch_norm
        ):
            raise ValueError("kernel_rate has no effect without batch_norm and a conv layer that trains")
        if self.finetune.augment and self.layers[0].embeds:
            raise ValueError(f"augment has no effect, since a {self.layers[0].kind} sees each picture once")
        if self.finetune.reconstruction and self.layers[0].gives_pictures:
            raise ValueError(f"a {self.layers[0].kind} layer cannot be undone, so reconstruction must be 0")
        if self.finetune.add_mirror_image and self.finetune.reconstruction and not self.layers[0].is_frozen:
            raise ValueError("add_mirror_image needs reconstruction at 0, since its code is of two pictures")
        if self.finetune.loss == "cross_entropy":
            if not self.layers[0].may_read_binary:
                raise ValueError("cross_entropy needs binary visible units in the first layer")
            if self.scaling in ("centered", "standard"):
                raise ValueError("cross_entropy needs `scaling` at unit")
        if self.needs_pictures and self.scaling == "standard":
            raise ValueError(
                "`patches` and `augment` need all pixels scaled alike. Set `scaling` to unit or centered"
            )
        return self
