"""A prepared data set: every row in one array, ordered as fit, validation, test."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from sae_fknn.data.scaling import Scaling
from sae_fknn.storage import load_bundle, pack_texts, save_bundle, under_prefix, unpack_texts, with_prefix

ImageShape = tuple[int, int, int]  # channels, height, width: the order of a flattened row
# Every cell is one number, and NaN is a gap. A word is a stable hash of its spelling, and a date counts days
# from 1970, so rows mean the same whichever file they came from.
ColumnKind = Literal["number", "word", "date"]


@dataclass(frozen=True)
class Schema:
    """What a model must remember in order to read more data like its own."""

    n_features: int
    columns: list[str] | None = None  # the feature columns of a table with a header
    label_column: str | None = None
    image_shape: ImageShape | None = None
    kinds: list[ColumnKind] | None = None  # of each feature; None if all are numbers

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Schema":
        shape = values["image_shape"]
        return cls(**{**values, "image_shape": tuple(shape) if shape else None})


@dataclass(frozen=True)
class Split:
    """Only `fit` rows may shape anything. `train` (fit and validation) are the references for `test`."""

    n_fit: int
    n_val: int
    n_test: int

    @property
    def fit(self) -> slice:
        return slice(0, self.n_fit)

    @property
    def val(self) -> slice:
        return slice(self.n_fit, self.n_fit + self.n_val)

    @property
    def train(self) -> slice:
        return slice(0, self.n_fit + self.n_val)

    @property
    def test(self) -> slice:
        return slice(self.n_fit + self.n_val, self.n_fit + self.n_val + self.n_test)


@dataclass(frozen=True)
class Dataset:
    values: np.ndarray  # (rows, features), unscaled; uint8 for 8-bit pictures
    labels: np.ndarray  # (rows,) int32 positions in `classes`
    classes: list[Any]  # the user's own labels, sorted
    split: Split
    schema: Schema
    scaling: Scaling  # from the fit rows
    origins: list[str] = field(
        default_factory=list
    )  # each training row's place in the source: a name or a number

    def inputs(self, rows: slice = slice(None)) -> np.ndarray:
        return self.scaling.apply(self.values[rows])

    def to_storage(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        arrays = {"values": self.values, "labels": self.labels, "origins": pack_texts(self.origins)}
        meta = {"classes": self.classes, "split": asdict(self.split), "schema": asdict(self.schema)}
        return arrays | with_prefix("scaling", self.scaling.to_arrays()), meta

    @classmethod
    def from_storage(cls, arrays: dict[str, np.ndarray], meta: dict[str, Any]) -> "Dataset":
        scaling = Scaling.from_arrays(under_prefix("scaling", arrays))
        split, schema = Split(**meta["split"]), Schema.from_json(meta["schema"])
        origins = unpack_texts(arrays["origins"])
        return cls(arrays["values"], arrays["labels"], meta["classes"], split, schema, scaling, origins)


def save_dataset(path: Path, dataset: Dataset) -> str:
    return save_bundle(path, *dataset.to_storage())


def load_dataset(path: Path) -> tuple[Dataset, str]:
    """The data set and the digest of its contents."""
    arrays, meta, digest = load_bundle(path)
    return Dataset.from_storage(arrays, meta), digest
