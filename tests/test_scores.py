import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from study.comparison import compare, mcnemar_p, metrics_row, wilson_interval
from study.predictions import Predictions

counts = st.integers(0, 3000)


@given(counts, counts)
def test_the_interval_matches_scipys(errors, correct):
    n = errors + correct + 1
    expected = binomtest(errors, n).proportion_ci(method="wilson")
    assert wilson_interval(errors, n) == pytest.approx((100 * expected.low, 100 * expected.high), abs=1e-9)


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
    assert metrics_row(with_errors(5), 784) == {
        "error_pct": 2.5, "val_error_pct": 25.0, "errors": 5, "n_test": 200, "dims": 30,
        "reduction_pct": 96.17,
    }  # fmt: skip


def test_rows_differ_only_at_the_five_per_cent_level():
    rows = {"same": with_errors(20), "a": with_errors(14), "b": with_errors(15), "c": with_errors(26)}
    assert [line["against_sae_fknn"] for line in compare(rows, rows["same"])] == [
        "",
        "better",
        "tie",
        "worse",
    ]
