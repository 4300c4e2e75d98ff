import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics

from sae_fknn.scores import all_scores, brier_scores

CLASSES = ["a", "b", "c", "d"]


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.lists(st.tuples(st.integers(-1, 3), st.integers(0, 3)), min_size=1, max_size=40))
def test_scores_match_scikit_learns_and_scipys(pairs):
    truth, predicted = np.array(pairs).T
    scores = all_scores(predicted, truth, CLASSES, 2, len(truth))
    interval = binomtest(int((truth != predicted).sum()), len(truth)).proportion_ci(method="wilson")
    assert scores["interval_pct"] == pytest.approx([100 * interval.low, 100 * interval.high], abs=0.006)
    assert scores["balanced_error_pct"] == pytest.approx(
        100 - 100 * metrics.balanced_accuracy_score(truth, predicted), abs=0.006
    )
    assert scores["largest_class_error_pct"] == pytest.approx(100 * np.mean(truth != 2), abs=0.006)
    for name, score in (("recall_pct", metrics.recall_score), ("precision_pct", metrics.precision_score)):
        expected = 100 * score(truth, predicted, labels=range(4), average=None, zero_division=np.nan)
        np.testing.assert_allclose(
            np.array([line[name] for line in scores["per_class"]], float), expected, atol=0.006
        )
    matrix = metrics.confusion_matrix([0, *truth], [0, *predicted], labels=range(4)) * (1 - np.eye(4))
    worst = [
        matrix[CLASSES.index(pair["actual"]), CLASSES.index(pair["predicted"])]
        for pair in scores["confusions"]
    ]
    assert worst == [pair["count"] for pair in scores["confusions"]] == sorted(matrix[matrix > 0])[::-1][:5]


def test_the_brier_score_of_known_and_unknown_classes():
    assert brier_scores(np.array([[0.75, 0.25]] * 3), np.array([0, 1, -1])).tolist() == [0.125, 1.125, 1.625]
