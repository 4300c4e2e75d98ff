"""A table's lines: each row's errors, their interval, and a test against another row."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from sae_fknn.scores import error_figures, wilson_interval
from study.predictions import Predictions


def mcnemar_p(first_wrong: np.ndarray, second_wrong: np.ndarray) -> float:
    """McNemar's exact two-sided test, on the rows that just one of two classifiers gets wrong."""
    n = int(np.count_nonzero(first_wrong != second_wrong))
    only_first = int(np.count_nonzero(first_wrong & ~second_wrong))
    counts = np.arange(min(only_first, n - only_first))
    # Binomial coefficients as running sums of logarithms, which cannot overflow.
    log_ways = np.concatenate([[0.0], np.cumsum(np.log((n - counts) / (counts + 1)))])
    return min(1.0, 2 * math.exp(np.logaddexp.reduce(log_ways) - n * math.log(2)))


def compare(rows: Mapping[str, Predictions], reference: Predictions) -> list[dict[str, Any]]:
    """Each row's figures, and how it fares against `reference` at the 5% level."""
    reference_wrong = reference.test != reference.test_truth
    lines = []
    for name, row in rows.items():
        wrong, test = row.test != row.test_truth, error_figures(row.test, row.test_truth)
        low, high = wilson_interval(test["errors"], test["n_test"])
        p = mcnemar_p(wrong, reference_wrong)
        verdict = "tie" if p >= 0.05 else "better" if wrong.sum() < reference_wrong.sum() else "worse"
        extras = dict(row.extras)
        line = {
            "row": name,
            "val_error_pct": error_figures(row.val, row.val_truth)["error_pct"],
            "error_pct": test["error_pct"],
            "low_pct": round(low, 2),
            "high_pct": round(high, 2),
            "mcnemar_p": float(f"{p:.2g}"),
            "against_sae_fknn": "" if row is reference else verdict,
            **test,
            "dims": row.dims,
            "reduction_pct": round(100 * (1 - row.dims / extras.pop("n_inputs", row.dims)), 2),
        }
        figures = {
            key: float(f"{value:.4g}") if key.endswith("error") else value for key, value in extras.items()
        }
        lines.append(line | figures)
    return lines


def p_text(p: float) -> str:
    return f"p = {p:.2g}" if p >= 0.001 else "p < 0.001"
