"""From the rows that were read to a data set: classes, seeded stratified splits and scaling."""

from pathlib import Path
from typing import Any

import numpy as np

from sae_fknn.data.dataset import Dataset, Split
from sae_fknn.data.labels import classes_of, label_positions, labels_from_text
from sae_fknn.data.readers.read import read_labelled
from sae_fknn.data.readers.samples import Samples
from sae_fknn.data.scaling import fit_scaling
from sae_fknn.errors import UserError
from sae_fknn.spec.data import DataSettings

_VALIDATION_FRACTION = 0.15
_MOST_VALIDATION_ROWS = 5000


def prepare_dataset(path: Path, settings: DataSettings, seed: int) -> Dataset:
    return dataset_from_samples(*read_labelled(path, settings), settings, seed)


def dataset_from_samples(train: Samples, test: Samples | None, settings: DataSettings, seed: int) -> Dataset:
    if train.labels is None or (test is not None and test.labels is None):
        raise UserError("Training needs a label for every row.")
    classes = classes_of(train.labels)
    _check_classes(classes, len(train.labels), train.schema.label_column)
    if test is not None and test.labels is not None:
        classes = _with_test_classes(classes, test.labels)
    labels = label_positions(train.labels, classes)

    generator = np.random.default_rng(seed)
    rows = np.arange(len(labels))
    test_rows = rows[:0]
    if test is None:
        rows, test_rows = _hold_out(rows, labels, max(1, round(settings.test * len(rows))), generator, "test")
    fit_rows, val_rows = _hold_out(rows, labels, _n_validation(settings, len(rows)), generator, "validation")

    order = np.concatenate([fit_rows, val_rows, test_rows])
    values, labels = train.values[order], labels[order]
    if test is not None and test.labels is not None:
        values = np.concatenate([values, test.values])
        labels = np.concatenate([labels, label_positions(test.labels, classes)])
    split = Split(len(fit_rows), len(val_rows), len(values) - len(rows))
    scaling = fit_scaling(values[split.fit], settings.scaling, is_image=train.schema.image_shape is not None)
    origins = [train.names[row] if train.names else f"row {row + 1}" for row in order[split.train].tolist()]
    return Dataset(values, labels, classes, split, train.schema, scaling, origins)


def _check_classes(classes: list[Any], n_rows: int, column: str | None) -> None:
    subject = "The labels have" if column is None else f"The label column {column!r} has"
    advice = "" if column is None else " If another column holds the classes, set the `label` option."
    if len(classes) < 2:
        raise UserError(f"{subject} only one class, {classes[0]!r}; at least two are needed.{advice}")
    fractional = any(isinstance(name, float) and not name.is_integer() for name in classes)
    if len(classes) > max(20, n_rows / (20 if fractional else 2)):
        raise UserError(
            f"{subject} {len(classes):,} different values in {n_rows:,} rows, "
            f"which looks like a continuous measurement or an id rather than classes.{advice}"
        )


def _with_test_classes(classes: list[Any], test_labels: np.ndarray) -> list[Any]:
    """A class seen only in the test split is never predicted, so its rows count as errors."""
    unseen = test_labels[label_positions(test_labels, classes) < 0]
    if len(unseen) == len(test_labels):
        raise UserError(
            f"The test split shares no class with the training split: it has {unseen.tolist()[0]!r} "
            f"where training has labels such as {classes[0]!r}."
        )
    if len(unseen) == 0:
        return classes
    names = classes + classes_of(unseen)
    same_type = len({type(name) for name in names}) == 1
    return sorted(names) if same_type else classes_of(labels_from_text([str(name) for name in names]))


def _n_validation(settings: DataSettings, n_rows: int) -> int:
    if settings.validation is None:
        return max(1, min(round(_VALIDATION_FRACTION * n_rows), _MOST_VALIDATION_ROWS))
    return max(1, round(settings.validation * (n_rows if settings.validation < 1 else 1)))


def _hold_out(
    rows: np.ndarray, labels: np.ndarray, count: int, generator: np.random.Generator, option: str
) -> tuple[np.ndarray, np.ndarray]:
    """The rows kept and the `count` held out, each in their original order. Every class keeps a row."""
    _, row_class, sizes = np.unique(labels[rows], return_inverse=True, return_counts=True)
    spare = len(rows) - len(sizes)
    if count > spare:
        advice = f"Lower the `{option}` option, or add rows." if spare else "Add rows."
        raise UserError(
            f"Too few rows: {len(rows):,} in {len(sizes):,} classes cannot spare {count:,} "
            f"for the {option} split. {advice}"
        )
    shuffled = generator.permutation(len(rows))
    by_class = shuffled[np.argsort(row_class[shuffled], kind="stable")]
    size = np.repeat(sizes, sizes)
    rank = np.arange(len(rows)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    # Each class's rows are spread evenly over (0, 1), so the lowest of all are in proportion.
    turn = np.empty(len(rows))
    turn[by_class] = np.where(rank == size - 1, np.inf, (rank + 0.5) / size)
    held = np.zeros(len(rows), bool)
    held[shuffled[np.argsort(turn[shuffled], kind="stable")[:count]]] = True
    return rows[~held], rows[held]
