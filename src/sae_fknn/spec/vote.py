"""The fuzzy vote."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from sae_fknn.spec.base import Settings

Fuzzifier = Annotated[float, Field(gt=1)]


class VoteSettings(Settings):
    """`auto` is chosen on held-out rows."""

    k: PositiveInt | Literal["auto"] = Field("auto", description="how many neighbours vote")
    p: Fuzzifier | Literal["auto"] = Field("auto", description="the fuzzification coefficient, above 1")
    soft_labels: NonNegativeInt = Field(0, description="K of Keller's soft labels (default: 0, crisp labels)")
    distance_floor: NonNegativeFloat = Field(
        0.0, description="added in quadrature to each distance in the fuzzy vote, to soften it (default: 0)"
    )
    # A mapping is keyed by each class as text.
    class_weight: Literal["balanced"] | dict[str, PositiveFloat] | None = Field(
        None, description="balanced gives a rare class as much say as a common one"
    )
