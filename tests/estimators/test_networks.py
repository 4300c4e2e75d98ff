import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from sklearn.datasets import load_digits, load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from sae_fknn import RBM, FuzzyKNNClassifier, StackedAutoencoder

PIXELS, DIGITS = load_digits(return_X_y=True)
QUICK = [
    RBM(8, 2),
    StackedAutoencoder((8, 3), pretrain_epochs=1, n_epochs=2),
    StackedAutoencoder((8, 3), pretrain_epochs=1, n_epochs=2, neighborhood=1.0),
]
each_estimator = pytest.mark.parametrize("estimator", QUICK, ids=["rbm", "autoencoder", "neighborhood"])


@parametrize_with_checks(QUICK)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@each_estimator
def test_data_frames_in_a_searched_pipeline(estimator):
    X, y = load_wine(return_X_y=True, as_frame=True)
    name = type(estimator).__name__.lower()
    pipeline = make_pipeline(estimator, FuzzyKNNClassifier())
    search = GridSearchCV(pipeline, {f"{name}__n_epochs": [2, 4]}, cv=2, error_score="raise").fit(X, y)
    assert search.best_score_ > 0.7
    fitted = search.best_estimator_[0].set_output(transform="pandas")
    codes = fitted.transform(X[5:9])
    assert isinstance(codes, pd.DataFrame) and codes.columns[0] == f"{name}0" and codes.index[0] == 5
    with pytest.raises(ValueError, match="feature names"):
        fitted.transform(X[X.columns[::-1]])


@each_estimator
def test_global_state_is_neither_used_nor_changed(estimator):
    def state():
        settings = torch.get_num_threads(), torch.is_grad_enabled(), torch.get_default_dtype(), np.geterr()
        return (
            torch.get_rng_state().tolist(),
            np.random.get_state()[1].tolist(),
            np.random.get_state()[2],
            settings,
        )

    X, y = PIXELS[:100], DIGITS[:100]
    first = clone(estimator).fit_transform(X, y)
    torch.rand(3), np.random.rand(3)
    before = state()
    with torch.no_grad():
        np.testing.assert_array_equal(clone(estimator).fit_transform(X, y), first)
    assert not np.array_equal(clone(estimator).set_params(random_state=None).fit_transform(X, y), first)
    assert state() == before


@each_estimator
def test_units_of_measurement_change_nothing(estimator):
    X, y = load_wine(return_X_y=True)
    estimator = clone(estimator).set_params(precision="float32")
    rescaled = X * 2.0 ** np.linspace(-24, 24, X.shape[1])
    np.testing.assert_allclose(estimator.fit_transform(rescaled, y), estimator.fit_transform(X, y), atol=1e-4)


@each_estimator
def test_a_constant_column_may_vary_later_and_rows_are_encoded_alone(estimator):
    assert not PIXELS[:, 0].any()
    fitted = clone(estimator).fit(PIXELS[:100], DIGITS[:100])
    assert np.isfinite(fitted.transform(PIXELS[:5] + 1e6)).all()
    np.testing.assert_allclose(fitted.transform(PIXELS[:1]), fitted.transform(PIXELS)[:1], atol=1e-4)


def hard_table(kind):
    generator = np.random.default_rng(0)
    values = generator.normal(size=(200, 1500 if kind == "correlated" else 40))
    if kind == "correlated":
        return values[:, :1] + 0.01 * values
    values[0] = 1e9
    return generator.standard_cauchy(values.shape) if kind == "heavy tails" else values


@pytest.mark.parametrize("kind", ["correlated", "outlier", "heavy tails"])
@pytest.mark.parametrize(
    "estimator",
    [
        RBM(),
        RBM(hidden_units="rectified"),
        StackedAutoencoder(pretrain_epochs=4, n_epochs=1),
        StackedAutoencoder(pretrain_epochs=4, n_epochs=1, neighborhood=1.0),
    ],
)
def test_automatic_rates_do_not_diverge(estimator, kind):
    assert np.isfinite(clone(estimator).fit_transform(hard_table(kind), np.arange(200) % 2)).all()


def test_divergence_names_the_epoch_and_the_setting():
    rbm = RBM(hidden_units="gaussian", learning_rate=0.1)
    with pytest.raises(ValueError, match=r"diverged in epoch \d+.*learning_rate"):
        rbm.fit(PIXELS)
    with pytest.raises(ValueError, match="not fitted"):
        rbm.transform(PIXELS)


def test_an_rbm_picks_its_visible_units():
    assert RBM(4, 1).fit(PIXELS / 16).visible_units_ == "binary"
    assert RBM(4, 1).fit(PIXELS).visible_units_ == "gaussian"
    with pytest.raises(ValueError, match="from 0 to 16"):
        RBM(visible_units="binary").fit(PIXELS)


def test_a_short_last_batch_does_no_harm():
    scores = [RBM(32, 10).fit(PIXELS[:n] > 8).score_samples(PIXELS > 8).mean() for n in (1000, 1001)]
    assert scores[1] == pytest.approx(scores[0], rel=0.1)


@pytest.mark.parametrize("X", [PIXELS > 8, PIXELS + 100], ids=["binary", "gaussian"])
def test_an_rbm_prefers_its_data_and_samples_near_it(X):
    rbm = RBM(32, 10, 20).fit(X)
    assert (
        rbm.score_samples(X).mean() > rbm.score_samples(np.random.default_rng(0).permuted(X, axis=0)).mean()
    )
    samples = rbm.gibbs(X, n_steps=3)
    assert samples.shape == X.shape and samples.mean() == pytest.approx(X.mean(), rel=0.15)
    assert not np.array_equal(rbm.gibbs(X, n_steps=3), samples)
    assert np.isin(samples, (0, 1)).all() == (rbm.visible_units_ == "binary")


def test_inverse_transform_answers_in_the_users_units():
    X = PIXELS[:400] * 16
    network = StackedAutoencoder((64, 16), n_epochs=20).fit(X)
    assert np.square(network.inverse_transform(network.transform(X)) - X).mean() < 0.3 * X.var(0).mean()
    with pytest.raises(ValueError, match="a code has 16"):
        network.inverse_transform(X)


def test_labels_are_used_only_by_the_neighbourhood_objective():
    X, y = PIXELS[:100], DIGITS[:100]
    np.testing.assert_array_equal(clone(QUICK[1]).fit_transform(X, y), clone(QUICK[1]).fit_transform(X))
    with pytest.raises(ValueError, match="requires y"):
        clone(QUICK[2]).fit(X)
    network = clone(QUICK[2]).set_params(reconstruction=0).fit(X, y.astype(str))
    with pytest.raises(ValueError, match="no decoder"):
        network.inverse_transform(network.transform(X))


def test_patches_and_augmentation_without_labels():
    network = clone(QUICK[2]).set_params(
        image_shape=(8, 8),
        patches=True,
        augment={"shift": 0.1},
        patch_settings={"hidden": 8, "samples": 500},
        finetune_settings={"neighbors": "views"},
    )
    codes = network.fit_transform(PIXELS[:100])
    with pytest.raises(ValueError, match="cannot give pictures back"):
        network.inverse_transform(codes)


def test_collapsed_codes_are_an_error():
    with pytest.raises(ValueError, match="collapsed"):
        clone(QUICK[1]).fit(np.ones((20, 3)))


@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (RBM(0), "n_components"),
        (RBM(n_epochs=-1), "n_epochs"),
        (StackedAutoencoder(()), "layers"),
        (StackedAutoencoder(image_shape=(5, 5)), "image_shape"),
        (StackedAutoencoder(augment={"flip": True}), "image_shape"),
    ],
)
def test_a_bad_parameter_is_named(estimator, name):
    with pytest.raises(ValueError, match=name):
        estimator.fit(PIXELS)
