"""A prepared data set: every row in one array, ordered as fit, validation, test."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from sae_fknn.data.origins import Origins
from sae_fknn.data.scaling import Scaling, ScalingKind, fit_scaling
from sae_fknn.storage import load_bundle, save_bundle, under_prefix, with_prefix

ImageShape = tuple[int, int, int]  # channels, height, width: the order of a flattened row
# Every cell is one number, and NaN is a gap. A word is a stable hash of its spelling, and a date counts days
# from 1970, so rows mean the same whichever file they came from.
ColumnKind = Literal["number", "word", "date"]
Levels = dict[str, list[float]]  # the values of black and white, for "integer" pixels and for "float" ones


@dataclass(frozen=True)
class Schema:
    """What a model must remember in order to read more data like its own."""

    n_features: int
    columns: list[str] | None = None  # the feature columns of a table with a header
    label_column: str | None = None
    image_shape: ImageShape | None = None
    kinds: list[ColumnKind] | None = None  # of each feature; None if all are numbers
    notations: list[str] | None = None  # how each feature was written: a unit, a date order, yes and no
    skipped: list[int] | None = None  # where ids and free text lay among a table's features, from 0
    levels: Levels | None = None  # of picture files with more than 8 bits

    def undated(self, values: np.ndarray) -> np.ndarray:
        """The columns by which copies are known. A row that was entered again has another time stamp."""
        is_date = np.array([kind == "date" for kind in self.kinds or ()], bool)
        return values if is_date.all() or not is_date.any() else values[:, ~is_date]

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Schema:
        shape = values["image_shape"]
        # Models of format 1 store no levels, and took the whole range of each type.
        levels = {"integer": [0.0, 65535.0], "float": [0.0, 1.0]} if shape else None
        return cls(**{"levels": levels, **values, "image_shape": tuple(shape) if shape else None})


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
    labels: np.ndarray  # (rows,) int32 positions in `classes`; −1 for a test row of another class
    classes: list[Any]  # the training rows' own labels, sorted
    split: Split
    schema: Schema
    scaling: Scaling  # from the fit rows
    origins: Origins  # of every row
    groups: np.ndarray  # (rows,) equal for rows that are copies
    copy_keys: np.ndarray  # (rows,) `Copies.keys` of the values as they were read

    @property
    def keys(self) -> np.ndarray:
        """The sorted `row_keys` by which a copy of a training row is known."""
        keys = np.sort(self.copy_keys[self.split.train])
        return keys[np.diff(keys, prepend=np.uint64(0)) > 0]

    def inputs(self, rows: slice = slice(None)) -> np.ndarray:
        return self.scaling.apply(self.values[rows])

    def resplit(
        self, fit_rows: np.ndarray, val_rows: np.ndarray, test_rows: np.ndarray, scaling_kind: ScalingKind
    ) -> Dataset:
        """These rows, by position, with the same classes and a scaling learnt from `fit_rows`."""
        order = np.concatenate([fit_rows, val_rows, test_rows]).astype(np.intp)
        values, split = self.values[order], Split(len(fit_rows), len(val_rows), len(test_rows))
        scaling = fit_scaling(values[split.fit], scaling_kind, self.schema)
        of_rows = {name: getattr(self, name)[order] for name in ("labels", "origins", "groups", "copy_keys")}
        return replace(self, values=values, split=split, scaling=scaling, **of_rows)

    def to_storage(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        arrays = {name: getattr(self, name) for name in ("values", "labels", "groups", "copy_keys")}
        arrays |= {"origins": self.origins.to_array()} | with_prefix("scaling", self.scaling.to_arrays())
        return arrays, {"classes": self.classes, "split": asdict(self.split), "schema": asdict(self.schema)}

    @classmethod
    def from_storage(cls, arrays: dict[str, np.ndarray], meta: dict[str, Any]) -> Dataset:
        return cls(
            arrays["values"],
            arrays["labels"],
            meta["classes"],
            Split(**meta["split"]),
            Schema.from_json(meta["schema"]),
            Scaling.from_arrays(under_prefix("scaling", arrays)),
            Origins.from_array(arrays["origins"]),
            arrays["groups"],
            arrays["copy_keys"],
        )


def save_dataset(path: Path, dataset: Dataset) -> str:
    return save_bundle(path, *dataset.to_storage())


def load_dataset(path: Path) -> tuple[Dataset, str]:
    """The data set and the digest of its contents."""
    arrays, meta, digest = load_bundle(path)
    return Dataset.from_storage(arrays, meta), digest
