import pytest
from dvc.utils.serialize import load_yaml

from sae_fknn.errors import UserError
from stages import check
from study.graph.fingerprints import Order
from study.params import read_params
from tests.pipeline.projects import ROOT

REMOVE = object()


@pytest.fixture
def params_with(monkeypatch):
    monkeypatch.chdir(ROOT)
    for name in ("write_json", "remove_leftovers"):
        monkeypatch.setattr(check, name, lambda *_: None)
    monkeypatch.setattr(Order, "fingerprint", lambda *_: None)

    def edit(key, value):
        params = entry = read_params()
        *parents, last = key.split(".")
        for parent in parents:
            entry = entry[parent]
        entry[last] = value
        if value is REMOVE:
            del entry[last]
        monkeypatch.setattr(check, "read_params", lambda: params)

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
        ("rbms.mnist_2", {"input": "mnist_1", "hidden": 3, "patch": {}}, "must be the first"),
        ("rbms.a;rm", {"input": "mnist", "hidden": 3}, "'a;rm' is not a safe name"),
        ("rbms.MNIST", {"input": "mnist", "hidden": 3}, "MNIST is taken"),
        ("autoencoders.mnist.top", "digits_3", "digits_3 is trained on digits, not on mnist"),
        ("autoencoders.mnist.top", "mnist", "mnist is not an rbm"),
        ("autoencoders.mnist.reconstruction", 0, "autoencoders.mnist: .*0"),
        ("autoencoders.cifar10.loss", "cross_entropy", "autoencoders.cifar10: .*needs `scaling` at unit"),
        ("datasets.digits.test", 0, "datasets.digits.test: .*cannot be 0"),
        ("datasets.mnist.validation", 0, "datasets.mnist.validation: .*cannot be 0"),
        ("autoencoders.more", {"dataset": "mnist", "top": "mnist_4", "row": "pca"}, "pca_fknn is taken"),
        ("baselines.mnist.mlp", True, "baselines.mnist.mlp"),
        ("autoencoders.digits", REMOVE, "needs an entry autoencoders.digits"),
        ("datasets.mnist.table", "../x", "not a safe name"),
        ("datasets.mnist.table", "table4", "table4 is taken"),
        ("datasets.mine", {"table": "mine"}, "no folder data/mine"),
        ("knn.mnist.p", 1, "knn.mnist.p: .*greater than 1"),
        ("knn.mnist.feature_weights", [1, 2], "give 30"),
        ("knn.mnist", REMOVE, "needs an entry knn.mnist"),
        ("knn.minst", {}, "minst is not an autoencoder"),
        ("baselines.mnist.forest", {}, "forest is not a baseline"),
        ("baselines.mnist.raw_knn", {"k": 0}, "baselines.mnist.raw_knn.k"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(key, value, message, params_with):
    params_with(key, value)
    with pytest.raises(UserError, match=message) as error:
        check.main()
    assert "\n" not in str(error.value)


def test_params_are_read_as_dvc_reads_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "params.yaml").write_text("a: [No, on, 010, 1e-05]\n")
    assert read_params() == load_yaml("params.yaml") == {"a": ["No", "on", 10, 1e-5]}
    (tmp_path / "params.yaml").write_text("a: 1\na: 2\n")
    with pytest.raises(UserError, match=r"not valid YAML: .*duplicate key"):
        read_params()
