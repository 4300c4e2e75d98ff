"""The settings of fine-tuning."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, model_validator

from sae_fknn.spec.base import Fraction, Settings

# Each has a weight of its name below, and a module in network/objectives. Its settings are listed.
OBJECTIVES = {
    "reconstruction": ("loss",),
    "neighborhood": ("neighbors", "distance", "temperature", "smoothing"),
    "softmax": ("temperature", "smoothing"),
}

# An ensemble needs these as they are here.
FOR_ENSEMBLES = {
    "pretrained": True,
    "reconstruction": 0,
    "softmax": 0,
    "neighbors": "labels",
    "distance": "plain",
    "temperature": 1,
    "unit_length": False,
    "batch_norm": False,
    "augment": None,
    "shortcut": 0,
}


class AugmentSettings(Settings):
    """Each value bounds a random change. Lengths are shares of the picture's side."""

    shift: Fraction = 0.0
    rotation: Annotated[float, Field(ge=0, le=180)] = 0.0  # degrees
    stretch: Fraction = 0.0  # along each axis alone
    shear: Fraction = 0.0
    crop: Fraction = 0.0  # the most of the side that is cut away before the rest is enlarged
    elastic: Fraction = 0.0  # the standard deviation of a smooth random displacement
    flip: bool = False
    color: Fraction = 0.0
    light: Fraction = 0.0  # the standard deviation of brightness and contrast, and of their slopes
    whole_pixels: bool = False  # take the nearest pixel, since blending four blurs the picture
    # Above 0, this many changed copies of the data are made once and reused, to spare a patch layer's work.
    copies: NonNegativeInt = 0


class FinetuneSettings(Settings):
    pretrained: bool = (
        True  # false keeps the stack's shape and starts the layers that train from random weights
    )
    epochs: NonNegativeInt = 20
    batch_size: Annotated[int, Field(ge=2)] = 250
    learning_rate: PositiveFloat = 0.003  # AdamW's peak rate
    kernel_rate: PositiveFloat = 0.1  # Muon's, for the kernels of conv layers under batch_norm
    weight_decay: NonNegativeFloat = 0.0
    loss: Literal["auto", "squared_error", "cross_entropy"] = "auto"
    reconstruction: NonNegativeFloat = 1.0  # the weights of the objectives
    neighborhood: NonNegativeFloat = 0.0
    softmax: NonNegativeFloat = 0.0
    neighbors: Literal["labels", "views"] = "labels"  # rows of one class, or changed copies of one picture
    distance: Literal["squared", "plain"] = "squared"  # with which a neighbour's chance falls
    temperature: PositiveFloat = 1.0
    smoothing: Fraction = 0.0
    unit_length: bool = False
    batch_norm: bool = False
    dropout: Fraction = 0.0
    input_dropout: Fraction = 0.0
    augment: AugmentSettings | None = None
    add_mirror_image: bool = False  # a picture's code is the mean of its own and its mirror image's
    shortcut: NonNegativeFloat = 0.0  # the weight of a linear map from the inputs, added to the code

    @property
    def objectives(self) -> dict[str, float]:
        """The weight of each objective in use."""
        return {name: getattr(self, name) for name in OBJECTIVES if getattr(self, name)}

    @property
    def uses_labels(self) -> bool:
        return self.softmax > 0 or (self.neighborhood > 0 and self.neighbors == "labels")

    @property
    def uses_views(self) -> bool:
        return self.neighborhood > 0 and self.neighbors == "views"

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.objectives:
            raise ValueError("reconstruction and neighborhood cannot both be 0")
        used = {key for name in self.objectives for key in OBJECTIVES[name]}
        for name, keys in OBJECTIVES.items():
            for key in keys:
                if key not in used and getattr(self, key) != type(self).model_fields[key].default:
                    raise ValueError(f"{key} has no effect while {name} is 0")
        if self.uses_views and (self.augment is None or self.augment.copies == 1):
            raise ValueError("neighbors: views needs augment, with copies at 0 or at least 2")
        if self.softmax and self.uses_views:
            raise ValueError("softmax needs labels, so neighbors cannot be views")
        if self.shortcut and (self.reconstruction or not self.uses_labels):
            raise ValueError("shortcut needs labels, and reconstruction at 0")
        if self.smoothing and self.distance == "plain":
            raise ValueError("smoothing needs distance at squared")
        if self.add_mirror_image and not (self.augment and self.augment.flip):
            raise ValueError("add_mirror_image needs augment's flip")
        return self
