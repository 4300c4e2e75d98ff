from dataclasses import replace

import pytest
import torch
from sklearn.datasets import load_digits

from sae_fknn.network import epochs
from sae_fknn.network.compute import Compute
from sae_fknn.network.epochs import Run
from sae_fknn.network.network import Network
from sae_fknn.network.pretraining import add_layers
from sae_fknn.spec.layers import parse_layer


@pytest.fixture(scope="session")
def digits():
    values, labels = load_digits(return_X_y=True)
    return torch.tensor(values / 16, dtype=torch.float32), labels


@pytest.fixture(scope="session")
def run():
    return Run("layer", 0, Compute.choose("float32", "cpu"))


@pytest.fixture(scope="session")
def pretrain(run):
    """A stack of these layers, and the last one's log."""

    def pretrain(inputs, *layers, shape=None):
        stack = Network()
        for layer in layers:
            stack, log = add_layers(stack, inputs, shape, {"layer": parse_layer(layer, "layer")}, run)
        return stack, log

    return pretrain


@pytest.fixture(scope="session")
def stack(digits, pretrain):
    layers = ({"hidden": 64}, {"hidden": 32}, {"hidden": 8, "hidden_units": "gaussian"})
    return pretrain(digits[0], *(layer | {"epochs": 8, "batch_size": 25} for layer in layers))[0]


@pytest.fixture
def interrupt(tmp_path, monkeypatch):
    """Stop a training in its third epoch, and give the run that resumes it."""
    save = epochs.save_bundle

    def save_two_epochs(path, arrays, meta):
        if len(meta["log"]) == 3:
            raise KeyboardInterrupt
        save(path, arrays, meta)

    def interrupt(train, run):
        resumable = replace(run, checkpoint=tmp_path / "checkpoint")
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(epochs, "save_bundle", save_two_epochs)
            train(resumable)
        return resumable

    return interrupt
