"""The rows behind `dvc plots`: confusion counts, validation error against k and p, and few labels."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sae_fknn.csv_text import not_a_formula
from sae_fknn.data.dataset import Dataset
from sae_fknn.neighbors.choice import KS
from sae_fknn.spec.vote import VoteSettings
from study.predictions import Predictions
from study.split_votes import SplitPolls, validation_curve

LABEL_CURVES = {
    "error_pct": "sae-fknn",
    "label_spreading_error_pct": "Label spreading",
    "raw_knn_error_pct": "Raw kNN",
}
_PS = (1.1, 1.25, 1.5, 2.0, 3.0)


def class_names(dataset: Dataset) -> list[str]:
    """Test rows of classes that training never saw have the label −1, so their name comes last."""
    return [*map(str, dataset.classes), *(["(unseen class)"] if (dataset.labels < 0).any() else [])]


def confusion_counts(predictions: Predictions, n_classes: int) -> np.ndarray:
    """(actual, predicted), on the test rows."""
    cells = predictions.test_truth.astype(np.int64) % n_classes * n_classes + predictions.test
    return np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes)


def confusion_rows(predictions: Predictions, classes: Sequence[Any]) -> list[dict[str, Any]]:
    """Empty cells off the diagonal are left out, so that many classes still make a small file."""
    counts = confusion_counts(predictions, len(classes))
    names = [_inert(str(name)) for name in classes]
    return [
        {"actual": names[actual], "predicted": names[predicted], "count": int(counts[actual, predicted])}
        for actual, predicted in np.argwhere((counts > 0) | np.eye(len(classes), dtype=bool))
    ]


def vote_rows(
    dataset: Dataset, polls: SplitPolls, vote: VoteSettings, used: Mapping[str, float]
) -> list[dict[str, Any]]:
    """The curves pass through the `k`, `p` and `crisp_k` that were `used`."""
    ks = sorted(int(k) for k in {*KS, used["k"], used["crisp_k"]} if k <= polls.val.neighbors.depth)
    curve = validation_curve(polls, dataset, ks, sorted({*_PS, used["p"]}), vote)
    return [{"k": k, "vote": vote_name(p), "val_error_pct": round(error, 2)} for k, p, error in curve]


def vote_name(p: float | None) -> str:
    return "crisp" if p is None else f"p = {p:g}"


def _inert(text: str) -> str:
    # `dvc plots` pastes the rows into a script element, which a closing tag would end.
    return not_a_formula(re.sub(r"<(?=/|!--)", "<\u200b", text))


def label_curve(draws: Sequence[Mapping[str, Any]]) -> dict[int, dict[str, float]]:
    """For each number of labels in a class: how many draws it has, and their mean errors."""
    curve = {}
    for count in sorted({int(draw["labels_per_class"]) for draw in draws}):
        own = [draw for draw in draws if int(draw["labels_per_class"]) == count]
        means = {column: float(np.mean([float(draw[column]) for draw in own])) for column in LABEL_CURVES}
        curve[count] = {"draws": len(own), **means}
    return curve
