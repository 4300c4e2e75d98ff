import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from study.comparison import compare, mcnemar_p
from study.predictions import Predictions

counts = st.integers(0, 3000)


@given(counts, counts, counts)
def test_mcnemars_test_matches_scipys_binomial_test(only_first, only_second, both):
    first = np.repeat([True, False, True], [only_first, only_second, both])
    second = np.repeat([False, True, True], [only_first, only_second, both])
    expected = binomtest(only_first, only_first + only_second).pvalue if only_first + only_second else 1
    assert mcnemar_p(first, second) == pytest.approx(expected, rel=1e-6, abs=1e-250)


def with_errors(n):
    return Predictions(
        np.array([0, 1, 0, 0]), (np.arange(200) < n).astype(int), np.zeros(4), np.zeros(200), 30
    )


def test_a_row_holds_the_public_figures():
    row = with_errors(5).noting(n_inputs=784, k=7, p=None, reconstruction_error=2.812345)
    interval = binomtest(5, 200).proportion_ci(method="wilson")
    assert compare({"a": row}, row) == [{
        "row": "a", "error_pct": 2.5, "val_error_pct": 25.0, "errors": 5, "n_test": 200, "dims": 30,
        "low_pct": round(100 * interval.low, 2), "high_pct": round(100 * interval.high, 2),
        "mcnemar_p": 1, "against_sae_fknn": "", "reduction_pct": 96.17, "k": 7, "reconstruction_error": 2.812,
    }]  # fmt: skip


def test_rows_differ_only_at_the_five_per_cent_level():
    rows = {"same": with_errors(20), "a": with_errors(14), "b": with_errors(15), "c": with_errors(26)}
    assert [line["against_sae_fknn"] for line in compare(rows, rows["same"])] == [
        "",
        "better",
        "tie",
        "worse",
    ]
