import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model
from sklearn.datasets import load_digits, load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from sae_fknn import FuzzyKNNClassifier, Perceptron, TangentKNNClassifier
from sae_fknn.errors import UserError

PIXELS, DIGITS = load_digits(return_X_y=True)
CORNERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
AND, OR, XOR = np.array([[0, 0, 0, 1], [0, 1, 1, 1], [0, 1, 1, 0]])
STEPS = ["heaviside", "sign"]


class StripClassifier(TangentKNNClassifier):
    """scikit-learn's checks bring any number of features, so take them as a picture one pixel high."""

    def _picture_shape(self, n_features):
        return (1, n_features)


def expected_failures(estimator):
    reason = (
        "Fourteen tangents span every difference between pictures of two pixels, so all distances are zero."
    )
    return {"check_classifiers_train": reason} if isinstance(estimator, StripClassifier) else {}


@parametrize_with_checks(
    [FuzzyKNNClassifier(), Perceptron(), StripClassifier()], expected_failed_checks=expected_failures
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (FuzzyKNNClassifier(), {"p": [1.5, 2], "soft_labels": [0, 3]}),
        (TangentKNNClassifier(shortlist=20), {"n_neighbors": np.array([1, 3]), "p": [None, 1.5]}),
        (Perceptron(), {"step": STEPS, "n_epochs": np.array([10]), "average": np.array([False, True])}),
    ],
)
def test_grid_search_on_a_data_frame(estimator, grid):
    frame = pd.DataFrame(PIXELS[:400]).add_prefix("pixel")
    names = pd.Series(DIGITS[:400]).map("digit {}".format)
    search = GridSearchCV(estimator, grid, cv=3, error_score="raise").fit(frame, names)
    assert search.best_score_ > 0.8
    with pytest.raises(ValueError, match="same order"):
        search.predict(frame.iloc[:, ::-1])


def test_pipeline():
    X, y = load_iris(return_X_y=True)
    assert (
        make_pipeline(StandardScaler(), FuzzyKNNClassifier()).fit(X[::2], y[::2]).score(X[1::2], y[1::2])
        > 0.9
    )


def test_fuzzy_knn_matches_inverse_square_weights_in_scikit_learn():
    X = PIXELS + np.random.default_rng(0).normal(size=PIXELS.shape)  # no ties
    ours = FuzzyKNNClassifier(7).fit(X[:1000], DIGITS[:1000])
    peer = KNeighborsClassifier(7, weights=lambda distances: distances**-2).fit(X[:1000], DIGITS[:1000])
    np.testing.assert_allclose(ours.predict_proba(X[1000:]), peer.predict_proba(X[1000:]))
    restored = pickle.loads(pickle.dumps(ours))
    np.testing.assert_allclose(restored.kneighbors(), peer.kneighbors())
    np.testing.assert_array_equal(restored.kneighbors(X[:5], 2, False), peer.kneighbors(X[:5], 2, False))


def test_tied_rows_share_the_vote_and_are_listed_in_row_order():
    model = FuzzyKNNClassifier(3).fit([[1], [-1], [1], [-1]], ["a", "b", "a", "b"])
    assert model.predict_proba([[0]]).tolist() == [[0.5, 0.5]]
    assert model.kneighbors([[0]], return_distance=False).tolist() == [[0, 1, 2]]


def test_class_weights_scale_the_votes():
    model = FuzzyKNNClassifier(4, class_weight="balanced").fit(CORNERS, AND)
    np.testing.assert_allclose(model.predict_proba([[0.5, 0.5]]), [[0.5, 0.5]])
    assert model.set_params(class_weight={1: 4}).fit(CORNERS, AND).predict([[0.5, 0.5]]) == 1


def test_labels_come_back_as_given():
    model = FuzzyKNNClassifier(1).fit([[0], [1], [2]], [7, -1, 100])
    assert model.classes_.tolist() == [-1, 7, 100]
    assert model.predict([[0], [2]]).tolist() == [7, 100]
    assert model.predict_proba([[0]]).tolist() == [[0, 1, 0]]


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (FuzzyKNNClassifier(5), "n_neighbors is 5.*only 4"),
        (FuzzyKNNClassifier(1, p=1), "above 1"),
        (FuzzyKNNClassifier(1, soft_labels=-1), "soft_labels"),
        (FuzzyKNNClassifier(1, class_weight={2: 1}), "not a class"),
        (TangentKNNClassifier(), "image_shape"),
        (TangentKNNClassifier(image_shape=(2, 2)), "image_shape"),
        (TangentKNNClassifier(shortlist=0), "shortlist"),
        (Perceptron(step="relu"), "step"),
    ],
)
def test_bad_settings_are_named(estimator, message):
    with pytest.raises(UserError, match=message):
        estimator.fit(CORNERS, AND)


@pytest.mark.parametrize("step", STEPS)
def test_the_perceptron_learns_and_and_or_but_not_xor(step):
    for gate in (AND, OR):
        model = Perceptron(100, step=step).fit(CORNERS, gate)
        assert model.score(CORNERS, gate) == 1
        assert model.n_iter_ < 100
    assert Perceptron(100, step=step).fit(CORNERS, XOR).score(CORNERS, XOR) < 1


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("off", [0, -1])
def test_several_outputs_fire_at_once(step, off):
    gates = np.where(np.column_stack([AND, OR]), 1, off)
    np.testing.assert_array_equal(Perceptron(step=step).fit(CORNERS, gates).predict(CORNERS), gates)


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("average", [False, True])
def test_the_perceptron_follows_the_plain_rule(step, average):
    X, y = PIXELS[:40], DIGITS[:40]
    targets = np.where(y[:, None] == np.arange(10), 1, -1 if step == "sign" else 0)
    weights, history = np.zeros((65, 10)), []
    for _ in range(60):
        for row, target in zip(np.column_stack([X, np.ones(40)]), targets, strict=True):
            output = np.sign(row @ weights) if step == "sign" else row @ weights >= 0
            weights = weights + 0.5 * np.outer(row, target - output)
            history.append(weights)
    model = Perceptron(60, learning_rate=0.5, step=step, average=average, shuffle=False).fit(X, y)
    assert model.n_iter_ < 60  # stopping early must not change the mean
    expected = np.mean(history, axis=0) if average else weights
    np.testing.assert_allclose(np.vstack([model.coef_.T, model.intercept_]), expected, atol=1e-9)


def test_the_perceptron_is_as_accurate_as_scikit_learn():
    def accuracy(model):
        return model.fit(PIXELS[::2], DIGITS[::2]).score(PIXELS[1::2], DIGITS[1::2])

    ours = [accuracy(Perceptron(random_state=seed)) for seed in range(5)]
    theirs = [
        accuracy(linear_model.Perceptron(max_iter=20, tol=None, random_state=seed)) for seed in range(5)
    ]
    assert np.mean(ours) == pytest.approx(np.mean(theirs), abs=0.03)
