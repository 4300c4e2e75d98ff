"""What every reader is asked for, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sae_fknn.data.dataset import Schema
from sae_fknn.data.labels import classes_of, label_positions
from sae_fknn.data.origins import Origins
from sae_fknn.spec.data import ReadOptions


@dataclass(frozen=True)
class Samples:
    values: np.ndarray  # (rows, features): uint8 for 8-bit pictures, flattened as C, H, W; otherwise float
    labels: np.ndarray | None  # (rows,) the user's own labels; None in it is a missing one
    names: list[str] | None  # each picture's path below the folder that was read
    schema: Schema
    ids: dict[str, list[str]] = field(default_factory=dict)  # a table's id columns by name, as written
    is_validation: np.ndarray | None = None  # (rows,) true in a validation part that the data brings
    originals: list[Path] | np.ndarray | None = None  # the picture files, or the arrays before resizing

    def rows_of(self, origins: Origins) -> np.ndarray:
        if not self.names:
            return origins.places
        row_of = {name: row for row, name in enumerate(self.names)}
        return np.array([row_of[name] for name in origins.places], np.intp)


class Request(NamedTuple):
    options: ReadOptions
    schema: Schema | None = None  # the form that the rows must take; without it, the data decides
    labelled: bool = True


Reader = Callable[[Request], Samples]


class Splits(NamedTuple):
    """Readers rather than rows, so that a split nobody wants is never loaded."""

    train: Reader | None
    test: Reader | None = None


def with_validation(read_train: Reader, read_validation: Reader, request: Request) -> Samples:
    """The training rows, followed by the validation rows that the data brings."""
    train = read_train(request)
    validation = read_validation(request._replace(schema=train.schema))
    values, labels = np.concatenate([train.values, validation.values]), None
    if train.labels is not None and validation.labels is not None:
        classes = classes_of(train.labels)
        positions = label_positions(validation.labels, classes)
        as_trained = np.where(
            positions < 0, validation.labels.astype(object), np.array([*classes, None])[positions]
        )
        labels = np.concatenate([train.labels.astype(object), as_trained])
    ids = {name: cells + validation.ids[name] for name, cells in train.ids.items() if name in validation.ids}
    return Samples(values, labels, None, train.schema, ids, np.arange(len(values)) >= len(train.values))
