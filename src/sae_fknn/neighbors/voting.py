"""How much a neighbour's distance and a neighbour's class weigh in a vote."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from sae_fknn.errors import UserError


def check_fuzzifier(p: float) -> None:
    if not isinstance(p, int | float | np.number) or not 1 < p < np.inf:
        raise UserError(f"The fuzzification coefficient p must be a finite number above 1, not {p!r}.")


def closeness(distances: np.ndarray, p: float | None) -> np.ndarray:
    """(queries, k): each neighbour's weight against the nearest's. Those at distance zero take it all."""
    if p is None:
        return np.ones(distances.shape)
    check_fuzzifier(p)
    # Ratios to the nearest distance stay in [0, 1], so no p overflows.
    with np.errstate(under="ignore"):
        ratios = np.divide(distances[:, :1], distances, out=np.ones(distances.shape), where=distances > 0)
        return ratios ** (2 / (p - 1))


def class_weights(
    setting: str | Mapping[Any, float] | None, labels: np.ndarray, classes: Sequence[Any] | np.ndarray
) -> np.ndarray | None:
    """(classes,) from a `class_weight` setting. `labels` holds the class position of each training row."""
    if setting is None:
        return None
    if isinstance(setting, str) and setting == "balanced":
        counts = np.bincount(labels, minlength=len(classes))
        return len(labels) / (len(classes) * np.maximum(counts, 1))
    if not isinstance(setting, Mapping):
        raise UserError(f"class_weight must be balanced, or a weight for each class, not {setting!r}.")
    weights = np.ones(len(classes))
    for name, weight in setting.items():
        if not isinstance(weight, Real) or not 1e-50 <= float(weight) <= 1e50:  # no vote over- or underflows
            raise UserError(f"class_weight of {name} must be above 0 (from 1e-50 to 1e50), not {weight!r}.")
        weights[_position(name, list(classes))] = weight
    return weights


def _position(name: Any, classes: list[Any]) -> int:
    """Settings name a class as text, so `1` and `1.0` both stand for the number."""
    for position, label in enumerate(classes):
        is_whole = isinstance(label, Real) and float(label).is_integer()
        spellings = [label, int(label), float(label)] if is_whole else [label]
        if str(name) in map(str, spellings):
            return position
    shown = ", ".join(map(str, classes[:20])) + (", …" if len(classes) > 20 else "")
    raise UserError(f"class_weight names {name}, which is not a class. The classes are {shown}.")
