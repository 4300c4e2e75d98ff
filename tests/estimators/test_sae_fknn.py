import io
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from sae_fknn import SAEFKNNClassifier, StackedAutoencoder
from sae_fknn.cli.main import main
from sae_fknn.version import VERSION


@parametrize_with_checks([SAEFKNNClassifier((8, 3), n_epochs=3)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.fixture
def table(tmp_path, monkeypatch):
    """Words, a date, gaps and an id. It is also the file table.csv."""
    monkeypatch.chdir(tmp_path)
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "id": np.arange(150) + 1000,
            "size": generator.normal(size=150).round(3),
            "colour": generator.choice(["red", "blue", None], 150),
            "sold": (
                pd.Timestamp("2020-01-01") + pd.to_timedelta(generator.integers(900, size=150), "D")
            ).astype(str),
        }
    )
    frame["class"] = np.where((frame["colour"] == "red") | (frame["size"] > 1), "yes", "no")
    frame.loc[::17, "size"] = np.nan
    frame.to_csv("table.csv", index=False)
    return pd.read_csv("table.csv")


def test_a_frame_a_path_and_the_command_line_give_one_model(table, capsys):
    X, y = table.drop(columns="class"), table["class"]
    from_frame = SAEFKNNClassifier(random_state=3).fit(X, y)
    assert from_frame.score(X, y) > 0.9
    main(["fit", "table.csv", "--out", "theirs", "--seed", "3", "--test", "0", "-q"])
    for other in (SAEFKNNClassifier(random_state=3).fit("table.csv"), SAEFKNNClassifier.load("theirs")):
        assert (
            other.spec_ == from_frame.spec_ and other.spec_["seed"] == 3 and other.model_.version == VERSION
        )
        np.testing.assert_array_equal(other.transform(table), from_frame.transform(X))
        np.testing.assert_array_equal(other.predict_proba("table.csv"), from_frame.predict_proba(X))

    from_frame.save("ours")
    capsys.readouterr()
    main(["predict", "ours", "table.csv"])
    assert (
        pd.read_csv(io.StringIO(capsys.readouterr().out))["label"].tolist() == from_frame.predict(X).tolist()
    )
    assert main(["evaluate", "ours", "table.csv"]) == 0


@pytest.mark.parametrize("names", [[7, -1], [True, False], ["é", "007"], [1.0, 2.0]])
def test_saving_and_pickling_keep_the_arguments_the_labels_and_the_answers(table, names):
    X, y = table.drop(columns="class"), np.array(names)[(table["class"] == "yes") * 1]
    fitted = SAEFKNNClassifier((8, 3), n_epochs=2, class_weight="balanced", random_state=5).fit(X, y)
    fitted.save("model")
    for other in (SAEFKNNClassifier.load("model"), pickle.loads(pickle.dumps(fitted))):
        assert other.get_params() == fitted.get_params()
        assert repr(other.classes_.tolist()) == repr(sorted(names))
        np.testing.assert_array_equal(other.predict_proba(X), fitted.predict_proba(X))
    assert b"torch" not in pickle.dumps(fitted)


def test_save_replaces_no_file_but_a_model(table):
    with pytest.raises(ValueError, match="not an sae-fknn model"):
        SAEFKNNClassifier(n_epochs=1).fit("table.csv").save("table.csv")
    assert Path("table.csv").read_text().startswith("id,")


@pytest.mark.parametrize("settings", [{}, {"validation": 0.3}])
def test_neighbours_are_numbered_as_the_training_rows_were(settings):
    X, y = (array[:90] for array in load_digits(return_X_y=True))
    labels = np.where(np.arange(90) < 5, None, y)
    fitted = SAEFKNNClassifier(n_epochs=2, **settings).fit(X, labels)
    assert fitted.classes_.tolist() == list(range(10))
    codes = fitted.transform(X)
    order = cdist(codes, codes).argsort(1)
    np.testing.assert_array_equal(fitted.kneighbors(X[:5], 3, return_distance=False), order[:5, :3])
    np.testing.assert_array_equal(fitted.kneighbors(n_neighbors=3)[1], order[:, 1:4])


def test_arrays_of_pictures_and_their_range():
    digits = load_digits()
    pictures = (digits.images[:300] * 15).astype(np.uint8)
    fitted = SAEFKNNClassifier().fit(pictures[:200], digits.target[:200])
    assert fitted.score(pictures[200:], digits.target[200:300]) > 0.85
    with pytest.raises(ValueError, match="same range"):
        fitted.predict(pictures / 255)


def test_a_search_and_scikit_learns_rule_for_columns(table):
    X, y = table.drop(columns="class"), table["class"]
    search = GridSearchCV(
        SAEFKNNClassifier(n_epochs=3), {"n_neighbors": [1, 9]}, cv=2, error_score="raise"
    ).fit(X, y)
    assert search.best_estimator_.n_neighbors_ == search.best_params_["n_neighbors"]
    with pytest.raises(ValueError, match="feature names"):
        search.predict(X[X.columns[::-1]])
    with pytest.raises(ValueError, match="holds the label column"):
        SAEFKNNClassifier().fit(table, y)


@pytest.mark.parametrize("kind", [SAEFKNNClassifier, StackedAutoencoder])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n_epochs": 3, "finetune_settings": {"epochs": 4}}, "`n_epochs` is 3, but finetune.epochs is 4"),
        ({"patch_settings": {"size": 3}}, "`patches`"),
        ({"n_epochs": -1}, "^n_epochs: "),
    ],
)
def test_an_argument_takes_effect_or_is_refused(kind, arguments, message):
    with pytest.raises(ValueError, match=message):
        clone(kind(**arguments)).fit(np.eye(8), np.arange(8) % 2)


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (pd.Series([1, 2], dtype="Int64"), "[1, 2]"),
        (pd.Series([True, False], dtype="boolean"), "[False, True]"),
        (pd.Series([np.int64(1), np.int64(2)], dtype=object), "[1, 2]"),
        (pd.Series([1, "a"]), "[1, 'a']"),
        (pd.Series(["Oak", "oak", "elm"]), "['elm', 'oak']"),
    ],
)
def test_labels_keep_their_type_through_a_file(y, classes, tmp_path):
    model = SAEFKNNClassifier(n_epochs=1, read_options={"label_case": "lower"})
    model.fit(np.arange(10.0 * len(y))[:, None], y.repeat(10)).save(tmp_path / "model")
    assert repr(SAEFKNNClassifier.load(tmp_path / "model").classes_.tolist()) == classes


@pytest.mark.parametrize("y", [[0.5, None, 1.5], [b"a", b"b", b"a"], pd.cut(pd.Series([1, 2, 3]), 2)])
def test_labels_that_no_file_can_hold_are_refused_before_training(y):
    with pytest.raises(ValueError, match=r"Unknown label type|bytes"):
        SAEFKNNClassifier().fit(np.eye(3), y)
