"""Error rates, their intervals, and tests between two classifiers."""

import math
from collections.abc import Mapping

import numpy as np

from study.predictions import Predictions

_Z_95 = 1.959963984540054


def error_figures(predicted: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    errors = int(np.count_nonzero(predicted != truth))
    return {"error_pct": round(100 * errors / len(truth), 2), "errors": errors, "n_test": len(truth)}


def metrics_row(predictions: Predictions, n_features: int) -> dict[str, float]:
    test = error_figures(predictions.test, predictions.test_truth)
    return {
        "error_pct": test["error_pct"],
        "val_error_pct": error_figures(predictions.val, predictions.val_truth)["error_pct"],
        **test,
        "dims": predictions.dims,
        "reduction_pct": round(100 * (1 - predictions.dims / n_features), 2),
        **{name: float(f"{value:.4g}") for name, value in sorted(predictions.extras.items())},
    }


def wilson_interval(errors: int, n: int) -> tuple[float, float]:
    """Wilson's 95% interval for the error rate, in per cent."""
    center = (errors + _Z_95**2 / 2) / (n + _Z_95**2)
    half = _Z_95 * math.sqrt(errors * (n - errors) / n + _Z_95**2 / 4) / (n + _Z_95**2)
    return 100 * max(center - half, 0.0), 100 * min(center + half, 1.0)


def mcnemar_p(first_wrong: np.ndarray, second_wrong: np.ndarray) -> float:
    """McNemar's exact two-sided test, on the rows that just one of two classifiers gets wrong."""
    n = int(np.count_nonzero(first_wrong != second_wrong))
    only_first = int(np.count_nonzero(first_wrong & ~second_wrong))
    counts = np.arange(min(only_first, n - only_first))
    # Binomial coefficients as running sums of logarithms, which cannot overflow.
    log_ways = np.concatenate([[0.0], np.cumsum(np.log((n - counts) / (counts + 1)))])
    return min(1.0, 2 * math.exp(np.logaddexp.reduce(log_ways) - n * math.log(2)))


def compare(rows: Mapping[str, Predictions], reference: Predictions) -> list[dict[str, float | str]]:
    """Each row's errors, its interval, and how it fares against `reference` at the 5% level."""
    reference_wrong = reference.test != reference.test_truth
    lines: list[dict[str, float | str]] = []
    for name, row in rows.items():
        wrong = row.test != row.test_truth
        low, high = wilson_interval(int(wrong.sum()), len(wrong))
        p = mcnemar_p(wrong, reference_wrong)
        verdict = "tie" if p >= 0.05 else "better" if wrong.sum() < reference_wrong.sum() else "worse"
        lines.append(
            {
                "row": name,
                "val_error_pct": error_figures(row.val, row.val_truth)["error_pct"],
                "error_pct": error_figures(row.test, row.test_truth)["error_pct"],
                "low_pct": round(low, 2),
                "high_pct": round(high, 2),
                "mcnemar_p": float(f"{p:.2g}"),
                "against_sae_fknn": "" if row is reference else verdict,
            }
        )
    return lines
