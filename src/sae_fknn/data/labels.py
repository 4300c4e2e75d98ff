"""The user's labels, and their positions among a model's classes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from sae_fknn.data.words import (
    GAPS,
    GAPS_AMONG_NUMBERS,
    NUMBER,
    YES_OR_NO,
    letters_agree,
    meaning,
    plain_text,
)
from sae_fknn.spec.data import ReadOptions

_MISSING = (GAPS - {"na"}) | {"unlabelled", "unlabeled"}
_MISSING_AMONG_NUMBERS = _MISSING | GAPS_AMONG_NUMBERS
_PADDED = re.compile(r"0\d")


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


def unified(labels: np.ndarray, label_case: str | None = None) -> np.ndarray:
    """Each label in one of its spellings, and None for each missing one."""
    if labels.dtype.kind not in "OUT":
        missing = is_missing(labels)
        return np.where(missing, np.array(None), labels.astype(object)) if missing.any() else labels
    listed = labels.tolist()
    if label_case == "lower":
        listed = [label.lower() if isinstance(label, str) else label for label in listed]
    chosen = _one_spelling(set(listed))
    return np.array([chosen[label] for label in listed], object if None in chosen.values() else labels.dtype)


def as_meant(labels: np.ndarray, options: ReadOptions) -> np.ndarray:
    """`unified`, and with None for the user's own mark of a missing label, in any spelling."""
    labels = unified(labels, options.label_case)
    if options.unlabeled is None:
        return labels
    is_marked = label_positions(labels, [options.unlabeled]) == 0
    return np.where(is_marked, np.array(None), labels.astype(object))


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
    listed = np.asarray(labels).tolist()
    distinct = set(listed) - {None}
    answers = YES_OR_NO if _are_answers(classes) and _are_answers(distinct) else {}
    by_meaning = defaultdict(list)
    for position, name in enumerate(classes):
        by_meaning[answers.get(str(meaning(name)), meaning(name))].append(position)

    def position_of(label: Any) -> int:
        alike = by_meaning[answers.get(str(meaning(label)), meaning(label))]
        return by_spelling.get(str(label), alike[0] if len(alike) == 1 else -1)

    positions = {None: -1} | {label: position_of(label) for label in distinct}
    return np.array([positions[label] for label in listed], np.int32)


def _are_answers(labels: Iterable[Any]) -> bool:
    meant = set(map(meaning, labels))
    return meant <= {*YES_OR_NO, 0, 1} and letters_agree(meant)


def _one_spelling(labels: Iterable[Any]) -> dict[Any, Any]:
    """For each label, the shortest of the spellings that it has, or None if it is missing."""
    texts = {label: "" if label is None else plain_text(str(label)) for label in labels}
    others = [text for text in texts.values() if text.lower() not in _MISSING_AMONG_NUMBERS]
    are_numbers = all(NUMBER.fullmatch(text) or text.lower() in ("true", "false") for text in others)
    # Beside a single value, a word such as `none` is the other class.
    missing = _MISSING_AMONG_NUMBERS if are_numbers and len(others) > 1 else _MISSING
    missing = missing | {"na"} if are_numbers and others else missing
    answers = YES_OR_NO if _are_answers(others) else {}
    first: dict[Any, Any] = {}
    chosen = {}
    for label in sorted(texts, key=lambda label: (len(str(label)), repr(label))):
        text = texts[label]
        # Leading zeros and letter case can tell classes apart.
        key = meaning(text) if NUMBER.fullmatch(text) and not _PADDED.match(text) else text.removesuffix(".")
        chosen[label] = (
            None if text.lower() in missing else first.setdefault(answers.get(text.lower(), key), label)
        )
    return chosen
