"""From CIFAR-10's pixels to a validation error of 10%, against a ResNet-9."""

import statistics

import numpy as np
import torch

from benchmarks import plain_resnet
from benchmarks.timing import race, report, require
from sae_fknn import SAEFKNNClassifier
from sae_fknn.network.compute import Compute
from study.prepared import load_prepared

_TARGET_ERROR = 10.0
_OUR_EPOCHS = 10
_PEER_WIDTH, _PEER_EPOCHS = 32, 6
_USUAL_WIDTH, _TIMED_ROWS = 64, 2560


def resnet_race(repeats: int) -> None:
    dataset, dtype = load_prepared("cifar10")[0], Compute.choose(device="cpu").dtype
    fit, val, labels = dataset.split.fit, dataset.split.val, dataset.labels
    pictures = dataset.values.reshape(-1, 3, 32, 32)
    inputs = torch.from_numpy(dataset.inputs(dataset.split.train)).view(-1, 3, 32, 32)
    inputs, classes = inputs / inputs[fit].std(), torch.tensor(labels[fit], dtype=torch.long)

    def ours(seed: int) -> float:
        model = SAEFKNNClassifier(n_epochs=_OUR_EPOCHS, validation=0, device="cpu", random_state=seed)
        return 100 - 100 * model.fit(pictures[fit], labels[fit]).score(pictures[val], labels[val])

    def peer(seed: int) -> float:
        torch.manual_seed(seed)
        network = plain_resnet.resnet9(_PEER_WIDTH)
        plain_resnet.train(network, inputs[fit], classes, _PEER_EPOCHS, dtype)
        return 100 * float(np.mean(plain_resnet.predict(network, inputs[val], dtype).numpy() != labels[val]))

    def usual(seed: int) -> None:
        plain_resnet.train(plain_resnet.resnet9(_USUAL_WIDTH), inputs[:_TIMED_ROWS], classes, 1, dtype)

    report(f"{_TIMED_ROWS:,} pictures of training", race({"ResNet-9 at its usual width": usual}, repeats))
    timings = race({"ours": ours, "ResNet-9 at half its width": peer}, repeats)
    errors = {name: statistics.median(timed.results) for name, timed in timings.items()}
    title = f"CIFAR-10 to a validation error of {_TARGET_ERROR:g}%, in {dtype}"
    report(title, timings, {name: f"error {error:.2f}%" for name, error in errors.items()})
    for name, error in errors.items():
        # Overshooting the target would waste time, and so flatter the other side.
        require(0.92 < error / _TARGET_ERROR <= 1, f"{name} is not just at the target")
