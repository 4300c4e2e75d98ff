import pytest
import torch
from sklearn.datasets import load_digits

from sae_fknn.network.compute import Compute
from sae_fknn.network.epochs import Run
from sae_fknn.network.pretraining import Stack, add_layer
from sae_fknn.spec.layers import RbmSettings


@pytest.fixture(scope="session")
def digits():
    values, labels = load_digits(return_X_y=True)
    return torch.tensor(values / 16, dtype=torch.float32), labels


@pytest.fixture(scope="session")
def run():
    return Run("layer", 0, Compute.choose("float32", "cpu"))


@pytest.fixture(scope="session")
def stack(digits, run):
    stack = Stack()
    for layer in ({"hidden": 64}, {"hidden": 32}, {"hidden": 8, "hidden_units": "gaussian"}):
        stack, _ = add_layer(stack, digits[0], None, RbmSettings(epochs=8, batch_size=25, **layer), run)
    return stack
