import pytest

from sae_fknn.errors import UserError
from stages.check import check_params
from stages.wiring import read_params
from tests.pipeline.imports import ROOT

REMOVE = object()


@pytest.fixture
def params_with(monkeypatch):
    monkeypatch.chdir(ROOT)

    def edit(key, value):
        params = entry = read_params()
        *parents, last = key.split(".")
        for parent in parents:
            entry = entry[parent]
        entry[last] = value
        if value is REMOVE:
            del entry[last]
        return params

    return edit


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("sed", 1, "unknown key sed; did you mean seed"),
        ("seed", 1.5, "seed: .*integer"),
        ("rbms.mnist_1.epocs", 3, "rbms.mnist_1: unknown key epocs; did you mean epochs"),
        ("rbms.mnist_1.hidden", "wide", "rbms.mnist_1.hidden: .*integer.*'wide'"),
        ("rbms.mnist_1.hidden", True, "hidden cannot be true"),
        ("rbms.mnist_1.learning_rate", float("nan"), "rbms.mnist_1.learning_rate: .*finite"),
        ("rbms.mnist_2", REMOVE, "rbms.mnist_3.input: mnist_2 is not a data set or an rbm"),
        ("rbms.mnist_2", None, "rbms.mnist_2: the key input is missing"),
        ("rbms.mnist_1.input", "mnist_3", "circle"),
        ("rbms.mnist_2.patch", {}, "must be the first"),
        ("rbms.a;rm", {"input": "mnist", "hidden": 3}, "'a;rm' is not a safe name"),
        ("rbms.MNIST", {"input": "mnist", "hidden": 3}, "MNIST is taken"),
        ("autoencoders.mnist.top", "digits_3", "digits_3 is trained on digits, not on mnist"),
        ("autoencoders.mnist.top", "mnist", "mnist is not an rbm"),
        ("autoencoders.mnist.reconstruction", 0, "cannot both be 0"),
        ("autoencoders.cifar10.loss", "cross_entropy", "needs datasets.cifar10.scaling at unit"),
        ("datasets.cifar10.scaling", "standard", "all pixels scaled alike"),
        ("autoencoders.digits", REMOVE, "needs an entry autoencoders.digits"),
        ("datasets.mnist.table", "../x", "not a safe name"),
        ("datasets.mnist.table", "table4", "table4 is taken"),
        ("datasets.mine", {"table": "mine"}, "no folder data/mine"),
        ("knn.mnist.p", 1, "knn.mnist.p: .*greater than 1"),
        ("knn.mnist.feature_weights", [1, 2], "give 30"),
        ("knn.mnist", REMOVE, "needs an entry knn.mnist"),
        ("knn.minst", {}, "minst is not an autoencoder"),
        ("baselines.mnist.svm", {}, "svm is not a baseline"),
        ("baselines.mnist.raw_knn", {"k": 0}, "baselines.mnist.raw_knn.k"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(key, value, message, params_with):
    with pytest.raises(UserError, match=message) as error:
        check_params(params_with(key, value))
    assert "\n" not in str(error.value)


def test_a_rate_that_yaml_reads_as_text_is_a_number(params_with):
    from sae_fknn.spec.layers import RbmSettings
    from stages.wiring import settings_in

    params = params_with("rbms.mnist_1.learning_rate", "1e-05")
    check_params(params)
    assert RbmSettings.parse(*settings_in(params, "rbms", "mnist_1")).learning_rate == 1e-5
