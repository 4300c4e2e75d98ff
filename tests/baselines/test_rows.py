from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest
import torch
from sklearn.datasets import load_digits, load_iris
from sklearn.decomposition import PCA
from sklearn.svm import SVC

from sae_fknn.data.dataset import Split
from sae_fknn.data.scaling import fit_scaling
from sae_fknn.errors import UserError
from study.params import read_yaml
from tests.pipeline.projects import ROOT
from tests.reporting.studies import dataset_of

ROWS = read_yaml(ROOT / "study/baselines/rows.yaml")["baseline_rows"]
TABLE_ROWS = [row for row in ROWS if row != "tangent_knn"]


def make_dataset(values, labels, split, image_shape=None):
    order = np.random.default_rng(0).permutation(len(labels))[: split.test.stop]
    return dataset_of(values[order], labels[order], list(range(labels.max() + 1)), split, image_shape)


DIGITS = make_dataset(*load_digits(return_X_y=True), Split(600, 150, 150), (1, 8, 8))
IRIS = make_dataset(*load_iris(return_X_y=True), Split(90, 30, 30))


def run(row, dataset, **values):
    baseline = import_module(f"study.baselines.{row}").BASELINE
    return baseline.run(dataset, baseline.settings(**values))


@pytest.mark.parametrize(
    ("row", "dataset"), [(row, DIGITS) for row in ROWS] + [(row, IRIS) for row in TABLE_ROWS]
)
def test_defaults_work_and_repeat_without_global_state(row, dataset):
    torch_state, numpy_state = torch.get_rng_state(), np.random.get_state()
    first = run(row, dataset)
    assert np.mean(np.append(first.val != first.val_truth, first.test != first.test_truth)) < 0.14
    np.testing.assert_equal(vars(run(row, dataset)), vars(first))
    assert torch.equal(torch.get_rng_state(), torch_state)
    np.testing.assert_equal(np.random.get_state(), numpy_state)


@pytest.mark.parametrize("row", ROWS)
def test_held_out_rows_shape_nothing(row):
    split, values, labels = DIGITS.split, DIGITS.values.copy(), DIGITS.labels.copy()
    labels[split.n_fit :] = 0
    values[split.val.start + 100 :] *= -50
    # `auto` is meant to look at the validation rows.
    vote = {"k": 5, "p": 2.0} if row.endswith("fknn") else {"k": 5} if row.endswith("knn") else {}
    changed = run(row, replace(DIGITS, values=values, labels=labels), **vote)
    np.testing.assert_array_equal(changed.val[:100], run(row, DIGITS, **vote).val[:100])


@pytest.mark.parametrize("row", TABLE_ROWS)
@pytest.mark.parametrize("features", [1, 50])
def test_a_handful_of_rows_with_tiny_classes(row, features):
    values = np.random.default_rng(0).normal(size=(10, features))
    assert run(row, make_dataset(values, np.arange(10) % 5, Split(6, 2, 2))).test.shape == (2,)


def test_pca_reports_reconstruction_in_the_units_of_the_tables():
    dataset = replace(DIGITS, scaling=fit_scaling(DIGITS.values[DIGITS.split.fit], "centered", DIGITS.schema))
    pixels, split = dataset.values / 16, dataset.split
    peer = PCA(10, svd_solver="full").fit(pixels[split.fit])
    errors = ((pixels - peer.inverse_transform(peer.transform(pixels))) ** 2).sum(axis=1)
    expected = {
        "reconstruction_error": errors[split.test].mean(),
        "val_reconstruction_error": errors[split.val].mean(),
    }
    extras = run("pca_fknn", dataset, components=10, whitening=1).extras
    assert {name: extras[name] for name in expected} == pytest.approx(expected, rel=1e-4)


def test_the_svm_on_all_components_is_scikit_learns_on_the_inputs():
    fit, test = DIGITS.inputs(DIGITS.split.fit), DIGITS.inputs(DIGITS.split.test)
    peer = SVC(C=0.3, gamma=1 / fit.var(0, ddof=1).sum()).fit(fit, DIGITS.labels[DIGITS.split.fit])
    np.testing.assert_array_equal(run("svm", DIGITS, c=0.3, components=64).test, peer.predict(test))


@pytest.mark.parametrize("row", ["pca_fknn", "pca_quadratic", "svm"])
def test_components_stop_at_the_number_of_features(row):
    assert run(row, IRIS, components=30).dims == 4


def test_a_sharp_fuzzy_vote_on_tangent_distance_follows_the_nearest_neighbour():
    sharp = run("tangent_knn", DIGITS, k=30, p=1.0001, shortlist=30)
    np.testing.assert_array_equal(sharp.val, run("tangent_knn", DIGITS, k=1, shortlist=30).val)


def test_tangent_distance_needs_pictures():
    with pytest.raises(UserError, match="grey pictures"):
        run("tangent_knn", IRIS)


@pytest.mark.parametrize(
    ("row", "change"), [("mlp", {"seed": 1}), ("mlp", {"precision": "bfloat16"}), ("perceptron", {"seed": 1})]
)
def test_seed_and_precision_take_effect(row, change):
    noise = make_dataset(np.random.default_rng(0).normal(size=(900, 8)), np.arange(900) % 9, DIGITS.split)
    usual = {"precision": "float32", "epochs": 30} if row == "mlp" else {}
    assert (run(row, noise, **usual).test != run(row, noise, **usual | change).test).any()


def test_a_diverging_network_names_the_setting():
    with pytest.raises(UserError, match="Lower learning_rate"):
        run("mlp", IRIS, learning_rate=1e20)
