"""How to read a data set and how to split it. Light to import, since every run checks these."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt, field_validator

from sae_fknn.spec.base import Settings

Column = str | int  # a name, or a position counted from 1 (−1 is the last)
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class ReadOptions(Settings):
    label: Column | None = Field(
        None, description="the label column: a name, a position from 1, first or last"
    )
    header: bool | None = Field(None, description="whether a table's first row names its columns")
    separator: str | None = Field(None, description="the character between cells, or tab or space")
    decimal: Literal[".", ","] | None = Field(None, description="the decimal mark")
    thousands: Literal[",", ".", " ", "'"] | None = Field(None, description="the mark between thousands")
    encoding: str = Field("utf-8", description="a table's text encoding, such as cp1252 or utf-16")
    skip_rows: int | None = Field(None, ge=0, description="how many lines lie above the table")
    sheet: Column | None = Field(None, description="a workbook's sheet: a name, or a position from 1")
    ignore: tuple[Column, ...] = Field((), description="columns to leave out, separated by commas")
    keep: tuple[Column, ...] = Field((), description="columns to use though they look like ids or free text")
    words: tuple[Column, ...] = Field((), description="columns of categories that look like numbers or dates")
    missing: tuple[str | float, ...] = Field((), description="further cells that mark a gap, such as -999")
    fill_empty: float | None = Field(None, description="the number that stands in for a gap among numbers")
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        None, description="the order of day, month and year in dates such as 01/02/03"
    )
    label_case: Literal["keep", "lower"] | None = Field(
        None, description="keep labels that differ only in letter case apart, or lower them all"
    )
    unlabeled: str | int | None = Field(None, description="a label that stands for none, such as -1")
    image_shape: tuple[PositiveInt, ...] | None = Field(
        None, description="HxW or CxHxW: the size that pictures are resized to, or that each row has"
    )

    @property
    def decimal_mark(self) -> str | None:
        """As given, or as the mark between thousands implies."""
        return self.decimal or {".": ",", ",": "."}.get(self.thousands or "")

    @field_validator("ignore", "keep", "words", "missing", mode="before")
    @classmethod
    def _split_at_commas(cls, value: Any) -> Any:
        items = value if isinstance(value, list | tuple) else [] if value is None else [value]
        parts = [item.split(",") if isinstance(item, str) else [item] for item in items]
        return [part for split in parts for part in split if part != ""]

    @field_validator("image_shape", mode="before")
    @classmethod
    def _list_sides(cls, value: Any) -> Any:
        return re.split(r"[x×,\s]+", value.strip("[]() ").lower()) if isinstance(value, str) else value

    @field_validator("image_shape")
    @classmethod
    def _check_sides(cls, shape: tuple[int, ...] | None) -> tuple[int, ...] | None:
        if shape is not None and not (len(shape) == 2 or (len(shape) == 3 and shape[0] in (1, 3))):
            raise ValueError("give height and width, with or without 1 or 3 channels before them")
        return shape

    @field_validator("separator")
    @classmethod
    def _spell_separator(cls, value: str | None) -> str | None:
        value = value and _SEPARATOR_NAMES.get(value.lower(), value)
        if value is not None and (len(value.encode()) != 1 or value in '"\r\n'):
            raise ValueError("give one ASCII character, or tab or space")
        return value

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, name: str) -> str:
        try:
            " ".encode(name)
        except LookupError:
            raise ValueError("give a text encoding such as utf-8, cp1252 or utf-16") from None
        return name


class DataSettings(ReadOptions):
    validation: Annotated[float, Field(ge=0)] | None = Field(
        None,
        description="training rows kept from fitting: a count or a fraction (default: 15%, at most 5,000)",
    )
    test: Annotated[float, Field(ge=0, lt=1)] | None = Field(
        None, description="the fraction held out for testing, if the data has no test split (default: 0.2)"
    )
    scaling: Literal["auto", "unit", "centered", "standard"] = Field(
        "auto", description="how values are mapped to the network's inputs"
    )

    @field_validator("validation")
    @classmethod
    def _check_count(cls, value: float | None) -> float | None:
        if value is not None and value >= 1 and not value.is_integer():
            raise ValueError("give a whole number of rows, or a fraction below 1")
        return value
