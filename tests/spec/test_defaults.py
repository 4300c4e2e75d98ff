import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sae_fknn.errors import UserError
from sae_fknn.spec.defaults import DataFacts, spec_for
from sae_fknn.spec.layers import side_after
from sae_fknn.spec.model import Spec
from sae_fknn.spec.options import Options

MNIST = DataFacts(55_000, 784, 10, (1, 28, 28))


def spec(facts=MNIST, **options):
    return spec_for(Options.parse(options, ""), facts)


@pytest.mark.parametrize("options", [{"neighborhood": 0}, {"pretrain_epochs": 1}])
@given(n_rows=st.integers(2, 20_000_000), n_inputs=st.integers(1, 100_000))
def test_an_rbm_stacks_work_is_bounded_at_any_size(options, n_rows, n_inputs):
    chosen = spec(DataFacts(n_rows, n_inputs, 2), **options)
    rows = chosen.finetuning_rows or n_rows
    assert (chosen.pretraining_rows or n_rows) <= min(rows, 20_000) and min(n_rows, 1000) <= rows <= n_rows
    assert rows * n_inputs <= 1 << 28
    assert 0 < rows * chosen.finetune.epochs * n_inputs * chosen.layers[0].hidden <= 2e12


@given(channels=st.sampled_from([1, 3]), height=st.integers(16, 600), width=st.integers(16, 600))
def test_the_patch_layer_fits_any_large_picture(channels, height, width):
    chosen = spec(DataFacts(500, channels * height * width, 2, (channels, height, width)), patches=True)
    patch = chosen.layers[0].patch
    fewest, most = ((side - patch.size) // patch.stride + 1 for side in sorted((height, width)))
    assert patch.pool <= fewest <= most <= 22
    assert chosen.finetune.augment is None


@pytest.mark.parametrize(
    ("side", "options", "kind"),
    [
        (15, {}, "bins"),
        (16, {}, "conv"),
        (28, {"neighborhood": 0}, "patch"),
        (28, {"patches": True}, "patch"),
        (8, {"patch": {"size": 3}}, "patch"),
        (28, {"patches": False}, "bins"),
    ],
)
def test_the_first_layer_of_pictures(side, options, kind):
    assert spec(DataFacts(1000, side**2, 10, (1, side, side)), **options).layers[0].kind == kind


@given(
    n_rows=st.integers(2, 1_000_000),
    shape=st.tuples(st.sampled_from([1, 3]), st.integers(16, 400), st.integers(16, 400)),
)
def test_convolutions_fit_any_picture_and_end_in_a_small_map(n_rows, shape):
    *convs, _ = spec(DataFacts(n_rows, math.prod(shape), 2, shape)).layers
    sides = shape[1:]
    for conv in convs:
        sides = [side_after(side, conv.size, conv.stride, conv.pool) for side in sides]
    assert 1 <= min(sides) <= 5


def test_effort_buys_wider_layers_and_more_epochs_and_a_slow_processor_gets_fewer():
    usual, more = spec(), spec(effort=8)
    assert more.layers[-2].hidden > usual.layers[-2].hidden
    assert more.finetune.epochs > usual.finetune.epochs > spec(MNIST._replace(is_slow=True)).finetune.epochs
    with pytest.raises(UserError, match="both set the length"):
        spec(effort=2, epochs=3)


def test_reconstruction_of_mnist_gets_the_papers_network():
    chosen = spec(neighborhood=0, patches=False)
    layers = [(layer.hidden, layer.hidden_units) for layer in chosen.layers]
    assert layers == [(1000, "binary"), (500, "binary"), (250, "binary"), (30, "gaussian")]
    assert chosen.finetune.objectives == {"reconstruction": 1}


@pytest.mark.parametrize("facts", [MNIST, DataFacts(500, 12, 3)])
@pytest.mark.parametrize(
    "options",
    [
        {"layers": (9, 7, 3)}, {"pretrain_epochs": 7}, {"epochs": 77}, {"batch_size": 77},
        {"learning_rate": 0.77}, {"neighborhood": 0.5}, {"reconstruction": 0.5}, {"rbm": {"momentum": 0.7}},
        {"finetune": {"dropout": 0.7}}, {"seed": 7}, {"precision": "float32"}, {"k": 7}, {"p": 7},
        {"soft_labels": 7}, {"effort": 3}, {"class_weight": "balanced"},
    ],
    ids=str,
)  # fmt: skip
def test_every_option_changes_the_spec_and_survives_as_json(facts, options):
    chosen = spec(facts, **options)
    assert chosen != spec(facts)
    assert Spec.parse(chosen.model_dump(mode="json"), "") == chosen


def test_a_key_of_a_section_is_the_option_of_its_name():
    assert spec(finetune={"neighborhood": 0, "epochs": 3}, rbm={"epochs": 2}) == spec(
        neighborhood=0, epochs=3, pretrain_epochs=2
    )
    with pytest.raises(UserError, match=r"`epochs` is 3, but finetune\.epochs is 4"):
        spec(epochs=3, finetune={"epochs": 4})


@pytest.mark.parametrize(
    ("layers", "finetune", "message"),
    [
        ([{"hidden": 3}, {"hidden": 3, "patch": {}}, {"hidden": 3}], {}, "must be the first"),
        ([{"hidden": 3, "patch": {}}], {}, "needs a dense layer above"),
        (
            [{"hidden": 3, "visible_units": "gaussian"}],
            {"loss": "cross_entropy"},
            "needs binary visible units",
        ),
        ([{"hidden": 3}], {"dropout": 0.1}, "no effect without a hidden layer"),
        ([{"kind": "magic"}], {}, "layer 1.kind: use one of dense"),
        ([{"hidden": 3}, {"kind": "ensemble"}], {}, "the only layer that trains"),
        ([{"kind": "ensemble"}], {}, "needs reconstruction at 0"),
    ],
)
def test_layers_that_do_not_fit_together_are_refused(layers, finetune, message):
    with pytest.raises(UserError, match=message):
        Spec.parse({"layers": layers, "finetune": finetune}, "")


@pytest.mark.parametrize("shape", [None, (1, 8, 8)])
@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({}, "ensemble"),
        ({"layers": (4,), "epochs": 3, "finetune": {"weight_decay": 1}}, "ensemble"),
        ({"neighborhood": 0}, "dense"),
        ({"reconstruction": 1}, "dense"),
        ({"pretrain_epochs": 2}, "dense"),
        ({"rbm": {"momentum": 0.5}}, "dense"),
        ({"finetune": {"batch_norm": True}}, "dense"),
    ],
    ids=str,
)
def test_a_table_gets_an_ensemble_unless_an_option_needs_rbms(shape, options, kind):
    assert spec(DataFacts(500, 64, 3, shape), **options).layers[-1].kind == kind
