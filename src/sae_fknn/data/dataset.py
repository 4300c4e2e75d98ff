"""A prepared data set: every row in one array, ordered as fit, validation, test."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from sae_fknn.data.copies import row_keys
from sae_fknn.data.origins import Origins
from sae_fknn.data.scaling import Scaling, ScalingKind, fit_scaling
from sae_fknn.storage import load_bundle, save_bundle, under_prefix, with_prefix

ImageShape = tuple[int, int, int]  # channels, height, width: the order of a flattened row
# Every cell is one number, and NaN is a gap. A word is a stable hash of its spelling, and a date counts days
# from 1970, so rows mean the same whichever file they came from.
ColumnKind = Literal["number", "word", "date"]
Levels = dict[str, list[float]]  # the values of black and white, for "integer" pixels and for "float" ones
_TAME_SQUARE = 16.0  # four deviations in every column
_FEWEST_JUDGES = 20  # fewer rows cannot say what is far
_OF_ROWS = ("values", "labels", "groups", "copy_keys")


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


class Unlabelled(NamedTuple):
    """Training rows without a label. They belong to no split until labels are inferred for them."""

    values: np.ndarray
    origins: Origins

    def of_rows(self, rows: slice | np.ndarray) -> Unlabelled:
        return Unlabelled(self.values[rows], self.origins[rows])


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
    unlabelled: Unlabelled
    # (some, classes): the memberships of the first fit rows, whose labels were inferred and not given.
    inferred: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    # The settings of a backbone, all filled in. If set, `values` are its features of the pictures.
    backbone: dict[str, Any] | None = None

    @property
    def image_shape(self) -> ImageShape | None:
        """If `values` are pixels."""
        return None if self.backbone else self.schema.image_shape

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
        part = self._of_rows(order, Split(len(fit_rows), len(val_rows), len(test_rows)))
        if self.backbone:
            return part
        return replace(part, scaling=fit_scaling(part.values[part.split.fit], scaling_kind, self.schema))

    def rescaled(self, kind: ScalingKind) -> Dataset:
        """A table without the unlabelled rows that lie far from all fit rows, and scaled by the others too.

        A few labelled rows miss most words, and misjudge each column's spread.
        """
        if self.schema.image_shape:
            return self
        is_tame = np.square(self.scaling.apply(self.unlabelled.values)).mean(1) < _TAME_SQUARE
        tame = self.unlabelled.of_rows(is_tame | (self.split.n_fit < _FEWEST_JUDGES))
        values = np.concatenate([self.values[self.split.fit], tame.values])
        return replace(self, unlabelled=tame, scaling=fit_scaling(values, kind, self.schema))

    def with_inferred(self, rows: Unlabelled, memberships: np.ndarray) -> Dataset:
        """With these rows as the first fit rows, each labelled by its largest membership."""
        count = len(memberships)
        own_groups = np.unique(row_keys(rows.values), return_inverse=True)[1] + self.groups.max() + 1
        return replace(
            self,
            values=np.concatenate([rows.values, self.values]),
            labels=np.concatenate([memberships.argmax(1).astype(np.int32), self.labels]),
            origins=rows.origins + self.origins,
            groups=np.concatenate([own_groups, self.groups]),
            copy_keys=np.concatenate([np.zeros(count, np.uint64), self.copy_keys]),
            split=replace(self.split, n_fit=self.split.n_fit + count),
            unlabelled=rows.of_rows(slice(0)),
            inferred=memberships.astype(np.float32),
        )

    def without_inferred(self) -> Dataset:
        count = len(self.inferred)
        given = self._of_rows(slice(count, None), replace(self.split, n_fit=self.split.n_fit - count))
        return replace(given, inferred=self.inferred[:0])

    def with_features(self, features: np.ndarray, backbone: dict[str, Any]) -> Dataset:
        """`features` has a line for each row, and then for each unlabelled one."""
        values, others = np.split(features, [len(self.values)])
        scaling = Scaling(np.zeros(features.shape[1]), np.ones(features.shape[1]))
        unlabelled = self.unlabelled._replace(values=others)
        return replace(self, values=values, unlabelled=unlabelled, scaling=scaling, backbone=backbone)

    def _of_rows(self, rows: slice | np.ndarray, split: Split) -> Dataset:
        return replace(
            self, split=split, **{name: getattr(self, name)[rows] for name in (*_OF_ROWS, "origins")}
        )

    def to_storage(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """Without the unlabelled rows."""
        arrays = {name: getattr(self, name) for name in (*_OF_ROWS, "inferred")}
        arrays |= {"origins": self.origins.to_array()} | with_prefix("scaling", self.scaling.to_arrays())
        return arrays, {"classes": self.classes, "split": asdict(self.split), "schema": asdict(self.schema)}

    @classmethod
    def from_storage(cls, arrays: dict[str, np.ndarray], meta: dict[str, Any]) -> Dataset:
        origins, of_rows = Origins.from_array(arrays["origins"]), {name: arrays[name] for name in _OF_ROWS}
        return cls(
            classes=meta["classes"],
            split=Split(**meta["split"]),
            schema=Schema.from_json(meta["schema"]),
            scaling=Scaling.from_arrays(under_prefix("scaling", arrays)),
            origins=origins,
            unlabelled=Unlabelled(arrays["values"][:0], origins[:0]),
            inferred=arrays["inferred"],
            backbone=None,
            **of_rows,
        )


def save_dataset(path: Path, dataset: Dataset) -> str:
    return save_bundle(path, *dataset.to_storage())


def load_dataset(path: Path) -> tuple[Dataset, str]:
    """The data set and the digest of its contents."""
    arrays, meta, digest = load_bundle(path)
    return Dataset.from_storage(arrays, meta), digest
