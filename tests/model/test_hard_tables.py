"""The default for tables on data that could make it collapse, beside kNN on clean, standardised columns."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sae_fknn import SAEFKNNClassifier


def blobs(counts, n_columns, spread):
    """Training rows with these counts of each class, then as many or at least ten of each for the test."""
    sizes = [count + max(count, 10) for count in counts]
    rows, labels = make_blobs(sizes, n_columns, cluster_std=spread, shuffle=False, random_state=0)
    fit = np.concatenate([np.arange(size) < count for size, count in zip(sizes, counts, strict=True)])
    return rows[fit], labels[fit], rows[~fit], labels[~fit]


def error(model, rows, labels, test_rows, test_labels):
    return np.mean(model.fit(rows, labels).predict(test_rows) != test_labels)


def knn_error(*data):
    return min(error(make_pipeline(StandardScaler(), KNeighborsClassifier(k)), *data) for k in (1, 2))


@pytest.mark.parametrize(
    ("counts", "n_columns", "spread"),
    [
        ([1, 1], 5, 1),
        ([2] * 2, 5, 1),
        ([2] * 20, 10, 2),
        ([8] * 50, 10, 1),
        ([3] * 300, 20, 2),
        ([20] * 3, 10_000, 40),
    ],
    ids=["1 row a class", "4 rows", "2 rows a class", "50 classes", "300 classes", "10,000 columns"],
)
def test_it_is_never_clearly_worse_than_knn(counts, n_columns, spread):
    data = blobs(counts, n_columns, spread)
    assert error(SAEFKNNClassifier(), *data) <= knn_error(*data) + 0.05


def test_a_class_in_one_row_of_a_hundred_is_found():
    rows, labels, test_rows, test_labels = blobs([990, 10], 8, 3)
    answers = SAEFKNNClassifier().fit(rows, labels).predict(test_rows)
    assert answers[test_labels == 1].mean() >= 0.8 and answers[test_labels == 0].mean() < 0.005


def test_wild_cells_and_a_steady_column_that_moves_do_no_harm():
    rows, labels, test_rows, test_labels = blobs([60] * 4, 6, 1.5)
    clean = knn_error(rows, labels, test_rows, test_labels)
    rows[[0, 70, 140], [0, 1, 2]] = -9999, 1e9, 1e30
    rows, test_rows = np.c_[rows, np.full(len(rows), 3)], np.c_[test_rows, np.full(len(test_rows), 5000)]
    assert error(SAEFKNNClassifier(), rows, labels, test_rows, test_labels) <= clean + 0.02


@pytest.mark.parametrize("n_columns", [300, 3000])
def test_a_few_telling_columns_are_found_among_many(n_columns):
    labels, rows = np.arange(400) % 2, np.random.default_rng(0).normal(size=(400, n_columns))
    rows[:, -3:] += 2 * labels[:, None]  # no rule errs on fewer than 4% of rows
    assert error(SAEFKNNClassifier(), rows[:200], labels[:200], rows[200:], labels[200:]) < 0.12
