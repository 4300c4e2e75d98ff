"""How good some answers are. Classes are positions, and a truth of −1 is a class that the model lacks."""

import math
from collections.abc import Sequence
from typing import Any, SupportsFloat

import numpy as np

_Z_95 = 1.959963984540054
_WORST_CONFUSIONS = 5


def error_figures(predicted: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    errors = int(np.count_nonzero(predicted != truth))
    return {"error_pct": _percent(errors, len(truth)), "errors": errors, "n_test": len(truth)}


def wilson_interval(errors: float, n: float) -> tuple[float, float]:
    """Wilson's 95% interval for the error rate, in per cent."""
    center = (errors + _Z_95**2 / 2) / (n + _Z_95**2)
    half = _Z_95 * math.sqrt(errors * (n - errors) / n + _Z_95**2 / 4) / (n + _Z_95**2)
    return 100 * max(center - half, 0.0), 100 * min(center + half, 1.0)


def brier_scores(memberships: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Each row's squared distance from full membership of its own class."""
    own = np.where(truth < 0, 0, memberships[np.arange(len(truth)), truth])
    return np.square(memberships).sum(1) - 2 * own + 1


def all_scores(
    predicted: np.ndarray, truth: np.ndarray, classes: Sequence[Any], largest_class: int, n_distinct: int
) -> dict[str, Any]:
    """Copies add no evidence, so the interval is as wide as for `n_distinct` rows."""
    figures, known, right = error_figures(predicted, truth), truth >= 0, predicted == truth
    n_rows, n_answers, n_right = (
        np.bincount(labels, minlength=len(classes)) for labels in (truth[known], predicted, truth[right])
    )
    recalls = [*(n_right[n_rows > 0] / n_rows[n_rows > 0]), *([] if known.all() else [0.0])]
    pairs, counts = np.unique(np.c_[truth, predicted][known & ~right], axis=0, return_counts=True)
    interval = wilson_interval(figures["errors"] * n_distinct / len(truth), n_distinct)
    return figures | {
        "interval_pct": [round(end, 2) for end in interval],
        "balanced_error_pct": round(100 * (1 - float(np.mean(recalls))), 2),
        "largest_class_error_pct": _percent(np.count_nonzero(truth != largest_class), len(truth)),
        "per_class": [
            {
                "class": name,
                "n_test": int(rows),
                "recall_pct": _percent(hits, rows) if rows else None,
                "precision_pct": _percent(hits, answers) if answers else None,
            }
            for name, rows, answers, hits in zip(classes, n_rows, n_answers, n_right, strict=True)
        ],
        "confusions": [
            {"actual": classes[pairs[i, 0]], "predicted": classes[pairs[i, 1]], "count": int(counts[i])}
            for i in np.argsort(-counts, kind="stable")[:_WORST_CONFUSIONS]
        ],
    }


def _percent(part: SupportsFloat, whole: SupportsFloat) -> float:
    return round(100 * float(part) / float(whole), 2)
