import pytest
from hypothesis import given
from hypothesis import strategies as st

from sae_fknn.spec.defaults import choose_recipe
from sae_fknn.spec.options import TrainingOptions


@pytest.mark.parametrize("neighborhood", [0, 1])
@given(n_rows=st.integers(2, 20_000_000), n_features=st.integers(1, 100_000))
def test_work_is_bounded_at_any_size(neighborhood, n_rows, n_features):
    recipe = choose_recipe(TrainingOptions(neighborhood=neighborhood), n_rows, n_features, None, 2)
    assert recipe.pretraining_rows <= recipe.finetuning_rows <= n_rows
    assert recipe.finetuning_rows * n_features <= 1 << 28
    assert 0 < recipe.finetuning_rows * recipe.finetune.epochs * n_features * recipe.layers[0].hidden <= 2e12


@given(channels=st.sampled_from([1, 3]), height=st.integers(16, 600), width=st.integers(16, 600))
def test_the_patch_layer_fits_any_large_picture(channels, height, width):
    recipe = choose_recipe(TrainingOptions(), 500, channels * height * width, (channels, height, width), 2)
    patch = recipe.patch.patch
    fewest, most = ((side - patch.size) // patch.stride + 1 for side in sorted((height, width)))
    assert patch.pool <= fewest <= most <= 22
    assert recipe.finetune.augment is None


def test_small_pictures_get_no_patch_layer():
    assert choose_recipe(TrainingOptions(), 1000, 64, (1, 8, 8), 10).patch is None


def test_reconstruction_of_mnist_gets_the_papers_network():
    recipe = choose_recipe(TrainingOptions(neighborhood=0, patches=False), 55_000, 784, (1, 28, 28), 10)
    layers = [(layer.hidden, layer.hidden_units) for layer in recipe.layers]
    assert layers == [(1000, "binary"), (500, "binary"), (250, "binary"), (30, "gaussian")]
