"""The user's labels, and their positions among a model's classes."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np


def labels_from_text(texts: Sequence[str]) -> np.ndarray:
    """Numbers only if every label prints back exactly as it was written, so "007" and "1.50" stay text."""
    distinct = set(texts)
    for kind, dtype in ((int, np.int64), (float, np.float64)):
        with suppress(ValueError, OverflowError):
            numbers = {text: kind(text) for text in distinct}
            if all(str(number) == text != "-0.0" for text, number in numbers.items()):
                labels = np.array([numbers[text] for text in texts], dtype)
                if np.isfinite(labels).all():
                    return labels
    return np.array(texts, dtype=object)


def classes_of(labels: np.ndarray) -> list[Any]:
    """The distinct labels, sorted, as plain Python values."""
    return sorted(set(labels.tolist()))


def label_positions(labels: np.ndarray, classes: Sequence[Any]) -> np.ndarray:
    """Each label's int32 position in `classes`, or −1.

    The same spelling matches first. Failing that, a label matches the one class that is the same
    number (7, "7", 7.0) or the same word in another letter case.
    """
    by_spelling = {str(name): position for position, name in enumerate(classes)}
    by_meaning = defaultdict(list)
    for position, name in enumerate(classes):
        by_meaning[_meaning(name)].append(position)

    def position_of(label: Any) -> int:
        alike = by_meaning[_meaning(label)]
        return by_spelling.get(str(label), alike[0] if len(alike) == 1 else -1)

    listed = np.asarray(labels).tolist()
    positions = {label: position_of(label) for label in set(listed)}
    return np.array([positions[label] for label in listed], np.int32)


def _meaning(label: Any) -> Decimal | str:
    text = unicodedata.normalize("NFC", str(label).strip())
    with suppress(InvalidOperation):
        if (number := Decimal(text)).is_finite():
            return number
    return text.casefold()
