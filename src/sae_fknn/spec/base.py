"""The base of every settings class."""

import difflib
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from sae_fknn.errors import UserError

Fraction = Annotated[float, Field(ge=0, lt=1)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys_and_stray_booleans(cls, values: Any) -> Any:
        for key, value in values.items() if isinstance(values, Mapping) else ():
            if key not in cls.model_fields:
                close = difflib.get_close_matches(str(key), cls.model_fields, n=1)
                hint = f"did you mean {close[0]}?" if close else f"use one of {', '.join(cls.model_fields)}"
                raise ValueError(f"unknown key {key}; {hint}")
            # True would pass for the number 1.
            if isinstance(value, bool) and "bool" not in str(cls.model_fields[key].annotation):
                raise ValueError(f"{key} cannot be {str(value).lower()}")
        return values

    @classmethod
    def parse(cls, values: Any, where: str) -> Self:
        """Coerce `values` to the declared types. An error names the setting as `where.key`."""
        try:
            return cls.model_validate({} if values is None else values)
        except ValidationError as error:
            problem = error.errors()[0]
            # Members of a union add their type, such as `constrained-int`, to the location.
            keys = [str(key) for key in problem["loc"] if str(key).replace("_", "").isalnum()]
            message = problem["msg"].removeprefix("Value error, ")
            if not isinstance(problem["input"], Mapping | Settings):
                message += f", not {problem['input']!r}"
            raise UserError(f"{'.'.join(filter(None, [where, *keys]))}: {message}".lstrip(": ")) from None
