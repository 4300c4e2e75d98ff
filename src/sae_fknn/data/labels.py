"""The user's labels, and their positions among a model's classes."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np

_MISSING = {"", "?", "nan", "n/a", "#n/a", "<na>", "null", "unlabelled", "unlabeled"}
_MISSING_AMONG_NUMBERS = {"na", "-", "."}
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*|,\d\d?)?|\.\d+)(e[-+]?\d{1,3})?", re.I | re.A)
_PADDED = re.compile(r"0\d")
_INVISIBLE = re.compile("[\u200b\u2060\ufeff]")


def plain_text(text: str) -> str:
    """In one Unicode form, and without stray spaces."""
    return " ".join(
        (text if text.isascii() else _INVISIBLE.sub("", unicodedata.normalize("NFC", text))).split()
    )


def meaning(label: Any) -> Decimal | str:
    """Equal for one number (7, "7", 7.0), and for one word in any letter case."""
    text = plain_text(str(label))
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else text.casefold()


def labels_from_text(texts: Sequence[str]) -> np.ndarray:
    """Numbers only if every label prints back exactly as it was written, so "007" and "1.50" stay text."""
    chosen = _one_spelling(set(texts))
    present = {text for text in chosen.values() if text is not None}
    for kind, dtype in ((int, np.int64), (float, np.float64)):
        with suppress(ValueError, OverflowError):
            numbers: dict[Any, Any] = {text: kind(text) for text in present}
            printed_back = all(str(number) == text != "-0.0" for text, number in numbers.items())
            if printed_back and np.isfinite(np.array(list(numbers.values()), dtype)).all():
                labels = [numbers.get(chosen[text]) for text in texts]
                return np.array(labels, object if None in chosen.values() else dtype)
    return np.array([chosen[text] for text in texts], object)


def unified(labels: np.ndarray) -> np.ndarray:
    """Each label in one of its spellings, and None for each missing one."""
    if labels.dtype.kind not in "OUT":
        missing = is_missing(labels)
        return np.where(missing, np.array(None), labels.astype(object)) if missing.any() else labels
    listed = labels.tolist()
    chosen = _one_spelling(set(listed))
    return np.array([chosen[label] for label in listed], object if None in chosen.values() else labels.dtype)


def is_missing(labels: np.ndarray) -> np.ndarray:
    if labels.dtype.kind in "OUT":
        return np.array([label is None for label in unified(labels).tolist()], bool)
    return labels != labels


def classes_of(labels: np.ndarray) -> list[Any]:
    """The distinct labels but the missing ones, sorted, as plain Python values."""
    present = [label for label in set(labels.tolist()) if label is not None and label == label]
    return sorted(present, key=lambda label: (isinstance(label, str), label))


def label_positions(labels: np.ndarray, classes: Sequence[Any]) -> np.ndarray:
    """Each label's int32 position in `classes`, or −1.

    The same spelling matches first. Failing that, a label matches the one class of the same meaning.
    """
    by_spelling = {str(name): position for position, name in enumerate(classes)}
    by_meaning = defaultdict(list)
    for position, name in enumerate(classes):
        by_meaning[meaning(name)].append(position)

    def position_of(label: Any) -> int:
        alike = by_meaning[meaning(label)]
        return -1 if label is None else by_spelling.get(str(label), alike[0] if len(alike) == 1 else -1)

    listed = np.asarray(labels).tolist()
    positions = {label: position_of(label) for label in set(listed)}
    return np.array([positions[label] for label in listed], np.int32)


def _one_spelling(labels: Iterable[Any]) -> dict[Any, Any]:
    """For each label, the shortest of the spellings that it has, or None if it is missing."""
    texts = {label: "" if label is None else plain_text(str(label)) for label in labels}
    others = [text for text in texts.values() if text.lower() not in _MISSING | _MISSING_AMONG_NUMBERS]
    among_numbers = others and all(map(_NUMBER.fullmatch, others))
    missing = _MISSING | _MISSING_AMONG_NUMBERS if among_numbers else _MISSING
    first: dict[Decimal | str, Any] = {}
    chosen = {}
    for label in sorted(texts, key=lambda label: (len(str(label)), repr(label))):
        text = texts[label]
        # Leading zeros and letter case can tell classes apart.
        key = meaning(text) if _NUMBER.fullmatch(text) and not _PADDED.match(text) else text
        chosen[label] = None if text.lower() in missing else first.setdefault(key, label)
    return chosen
