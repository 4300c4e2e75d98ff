"""From the rows that were read to a data set: classes, seeded stratified splits and scaling."""

import logging
from typing import Any, NoReturn

import numpy as np

from sae_fknn.data.copies import find_copies, row_keys
from sae_fknn.data.dataset import Dataset, Split, Unlabelled
from sae_fknn.data.labels import classes_of, is_missing, label_positions, unified
from sae_fknn.data.origins import Origins
from sae_fknn.data.readers.samples import Samples
from sae_fknn.data.scaling import fit_scaling
from sae_fknn.data.splits import hold_out
from sae_fknn.errors import UserError
from sae_fknn.spec.data import DataSettings

_log = logging.getLogger(__name__)
_TEST_FRACTION = 0.2
_VALIDATION_FRACTION = 0.15
_MOST_VALIDATION_ROWS = 5000
_FIT, _VALIDATION, _TEST = range(3)


def dataset_from_samples(train: Samples, test: Samples | None, settings: DataSettings, seed: int) -> Dataset:
    rows, names = labelled_rows(train)
    if len(rows) == 0:
        raise UserError("No training row has a label.")
    classes = classes_of(names)
    if len(classes) < 2:
        _refuse_labels(f"only one class, {classes[0]!r}; at least two are needed", train.schema.label_column)
    check_variety(classes, len(rows), train)
    test_rows, test_names = labelled_rows(test) if test else (rows[:0], names[:0])
    if test and (n_without := len(test.values) - len(test_rows)):
        _log.warning(f"Left out {n_without:,} of the {len(test.values):,} test rows, which have no label.")
    values = train.values if len(rows) == len(train.values) else train.values[rows]
    labels = label_positions(names, classes)
    groups, keys = find_copies(train.schema.undated(values), labels)

    given = None if train.is_validation is None else train.is_validation[rows]
    parts = _parts(labels, groups, given, len(test_rows) > 0, settings, np.random.default_rng(seed))
    order = np.argsort(parts, kind="stable")
    n_fit, n_val, _ = np.bincount(parts, minlength=3).tolist()
    # Copies that disagree can take a class's only row with them into the test rows.
    trained = np.unique(labels[parts != _TEST])
    classes = [classes[label] for label in trained]
    labels = np.where(np.isin(labels, trained), np.searchsorted(trained, labels), -1).astype(np.int32)
    values, labels, groups, keys = values[order], labels[order], groups[order], keys[order]
    origins = Origins.of(len(train.values), train.names)[rows[order]]

    if test and len(test_rows):
        test_labels = _test_labels(test_names, classes)
        fresh = ~_copied(row_keys(train.schema.undated(test.values))[test_rows], keys)
        test_values = test.values[test_rows[fresh]]
        values, labels = np.concatenate([values, test_values]), np.concatenate([labels, test_labels[fresh]])
        own = find_copies(train.schema.undated(test_values))
        groups, keys = np.concatenate([groups, len(groups) + own.groups]), np.concatenate([keys, own.keys])
        origins += Origins.of(len(test.values), test.names)[test_rows[fresh]]
    split = Split(n_fit, n_val, len(values) - n_fit - n_val)
    scaling = fit_scaling(values[split.fit], settings.scaling, train.schema)
    if train.schema.image_shape:
        scaling.check_range(values[split.test])
    unlabelled = _unlabelled(train, rows, keys)
    return Dataset(values, labels, classes, split, train.schema, scaling, origins, groups, keys, unlabelled)


def labelled_rows(samples: Samples) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have a label, and their labels."""
    labels = np.full(len(samples.values), None) if samples.labels is None else unified(samples.labels)
    rows = np.flatnonzero(~is_missing(labels))
    return rows, labels[rows]


def _unlabelled(samples: Samples, labelled: np.ndarray, keys: np.ndarray) -> Unlabelled:
    """But for copies of labelled rows, which would carry a held-out row into training."""
    rows = np.setdiff1d(np.arange(len(samples.values)), labelled, assume_unique=True)
    others = Unlabelled(samples.values, Origins.of(len(samples.values), samples.names)).of_rows(rows)
    if others.values.dtype.kind == "f":  # a row of units, for one, holds only gaps
        others = others.of_rows(~np.isnan(others.values).all(1))
    copied = np.isin(row_keys(samples.schema.undated(others.values)), keys)
    if not copied.any():
        return others
    _log.warning("Left out %s unlabelled rows that are copies of labelled rows.", f"{copied.sum():,}")
    return others.of_rows(~copied)


def check_variety(classes: list[Any], n_labelled: int, samples: Samples) -> None:
    """Beside unlabelled rows, one label for each class is no sign of an id."""
    fractional = any(isinstance(name, float) and not name.is_integer() for name in classes)
    if len(classes) > max(20, n_labelled / 20 if fractional else len(samples.values) / 1.5):
        _refuse_labels(
            f"{len(classes):,} different values in {n_labelled:,} rows, "
            "which looks like a continuous measurement or an id rather than classes",
            samples.schema.label_column,
        )


def _refuse_labels(fault: str, column: str | None) -> NoReturn:
    subject = "The labels have" if column is None else f"The label column {column!r} has"
    advice = "" if column is None else " If another column holds the classes, set the `label` option."
    raise UserError(f"{subject} {fault}.{advice}")


def _parts(
    labels: np.ndarray,
    groups: np.ndarray,
    is_validation: np.ndarray | None,
    has_test: bool,
    settings: DataSettings,
    generator: np.random.Generator,
) -> np.ndarray:
    """Each row's part. What the data does not bring is drawn from the rows that are left to fit on."""
    parts = np.full(len(labels), _FIT, np.int8)

    def draw(part: int, option: str, amount: float | None, usual: int) -> None:
        if amount == 0:
            return
        rows = np.flatnonzero(parts == _FIT)
        count = max(1, usual if amount is None else round(amount * (len(rows) if amount < 1 else 1)))
        held = rows[hold_out(labels[rows], groups[rows], count, generator)]
        if len(held) < (1 if amount is None else count):
            advice = f"Lower the `{option}` option, or add rows." if len(held) else "Add rows."
            raise UserError(
                f"Too few rows: {len(np.unique(groups[rows])):,} different ones in "
                f"{len(np.unique(labels[rows])):,} classes cannot spare {count:,} "
                f"for the {option} split. {advice}"
            )
        parts[held] = part

    if is_validation is not None and is_validation.any() and settings.validation != 0:
        _refuse_setting("validation", settings.validation)
        parts[_without_copies(is_validation, groups)] = _VALIDATION
    if has_test:
        _refuse_setting("test", settings.test)
    else:
        draw(_TEST, "test", settings.test, round(_TEST_FRACTION * np.sum(parts == _FIT)))
    if _VALIDATION not in parts:
        usual = min(round(_VALIDATION_FRACTION * np.sum(parts == _FIT)), _MOST_VALIDATION_ROWS)
        draw(_VALIDATION, "validation", settings.validation, usual)
    return parts


def _refuse_setting(option: str, amount: float | None) -> None:
    if amount is not None:
        raise UserError(f"The data has its own {option} split, so the `{option}` option has no use. Drop it.")


def _without_copies(is_validation: np.ndarray, groups: np.ndarray) -> np.ndarray:
    if is_validation.all():
        raise UserError("Only validation rows have a label, so there is no row to fit on.")
    copied = is_validation & np.isin(groups, groups[~is_validation])
    if copied.any():
        _log.warning("%s validation rows are copies of training rows, and join them.", f"{copied.sum():,}")
    return is_validation & ~copied


def _test_labels(names: np.ndarray, classes: list[Any]) -> np.ndarray:
    labels = label_positions(names, classes)
    if labels.max() < 0:
        raise UserError(
            f"The test split shares no class with the training split: it has {names.tolist()[0]!r} "
            f"where training has labels such as {classes[0]!r}."
        )
    return labels


def _copied(test_keys: np.ndarray, train_keys: np.ndarray) -> np.ndarray:
    copied = np.isin(test_keys, train_keys)
    if copied.all():
        raise UserError("Every test row is a copy of a training row. Give other test rows, or none.")
    if copied.any():
        _log.warning("Left out %s test rows that are copies of training rows.", f"{copied.sum():,}")
    return copied
