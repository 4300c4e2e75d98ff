"""From `X` and `y` in memory to the rows and labels that a file would give."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_extension_array_dtype
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d

from sae_fknn.data.dataset import Schema
from sae_fknn.data.labels import as_meant
from sae_fknn.data.readers.arrays import samples_from_arrays
from sae_fknn.data.readers.frame import samples_from_frame
from sae_fknn.data.readers.samples import Request, Samples
from sae_fknn.errors import UserError
from sae_fknn.spec.data import ReadOptions


def checked_rows(X: Any, estimator: BaseEstimator, least: int = 1) -> pd.DataFrame | np.ndarray:
    if isinstance(X, pd.DataFrame):
        return X
    if hasattr(X, "to_pandas"):
        return X.to_pandas()
    if isinstance(X, list | tuple):
        X = np.array(X, object if np.array(X[:1]).dtype.kind in "OU" else None)
    return check_array(
        X, dtype=None, ensure_all_finite=False, allow_nd=True, ensure_min_samples=least, estimator=estimator
    )


def samples_from(rows: pd.DataFrame | np.ndarray, schema: Schema | None, options: ReadOptions) -> Samples:
    if rows.ndim == 2:
        return samples_from_frame(rows, schema, options)
    return samples_from_arrays(Path("X"), rows, None, Request(options, schema, labelled=False))


def labelled_samples(rows: pd.DataFrame | np.ndarray, y: Any, options: ReadOptions) -> Samples:
    labels = labels_from(y, rows, options)
    samples, name = samples_from(rows, None, options), getattr(y, "name", None)
    if not (isinstance(name, str) and samples.schema.columns):
        return replace(samples, labels=labels)
    if name in samples.schema.columns and name in rows and np.array_equal(rows[name], y):
        raise UserError(f"X holds the label column {name!r} itself. Drop it from X.")
    # With its name, `sae-fknn evaluate` finds the label column of a file.
    column = None if name in samples.schema.columns else name
    return replace(samples, labels=labels, schema=replace(samples.schema, label_column=column))


def labels_from(y: Any, rows: Any, options: ReadOptions) -> np.ndarray:
    labels = as_meant(_checked_labels(y), options)
    check_consistent_length(rows, labels)
    return labels


def _checked_labels(y: Any) -> np.ndarray:
    """Of the kinds that a model file can hold."""
    if y is None:
        raise UserError("SAEFKNNClassifier requires y to be passed, but the target y is None.")
    # scikit-learn would make floats of pandas' own whole numbers and booleans.
    labels = column_or_1d(y.astype(object) if is_extension_array_dtype(y) else y, warn=True)
    if labels.dtype == object:
        plain = (label.item() if isinstance(label, np.generic) else label for label in labels)
        labels = np.where(pd.isna(labels), np.array(None), np.fromiter(plain, object))
    for label in pd.Series(labels).dropna().drop_duplicates().tolist():
        if not (isinstance(label, str | int) or (isinstance(label, float) and label.is_integer())):
            kind = "continuous" if isinstance(label, float) else f"of the type {type(label).__name__}"
            raise UserError(f"Unknown label type: y is {kind}. Give classes, as whole numbers or as text.")
    return labels
