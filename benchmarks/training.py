"""Training speed: one product, one RBM epoch, a whole autoencoder, and one perceptron epoch."""

import contextlib
import io
import logging
import statistics
import tempfile
import warnings
from functools import partial
from typing import Any

import numpy as np
import torch
from scipy.special import expit
from sklearn import linear_model
from sklearn.neural_network import BernoulliRBM

from benchmarks import plain_autoencoder
from benchmarks.inputs import mnist
from benchmarks.timing import race, report, require
from sae_fknn import RBM, Perceptron
from sae_fknn.model.training import train_network
from sae_fknn.network.compute import Compute, product
from sae_fknn.spec.model import Spec

TARGET_ERROR = 3.00
WIDTHS = [784, 1000, 500, 250, 30]
# The quickest schedules found that reach the target on the validation rows. Both sides pretrain alike.
_RBM = {"epochs": 4, "learning_rate": 0.1, "momentum_after": 1, "weight_decay": 0.0002, "initial_scale": 0.01}
RBMS = [_RBM, _RBM, _RBM, _RBM | {"epochs": 6, "learning_rate": 0.001}]
OUR_FINETUNING = {"epochs": 10, "batch_size": 200, "learning_rate": 0.006}
PEER_FINETUNING = {"epochs": 14, "batch_size": 125, "rate": 0.004}


def products(repeats: int) -> None:
    """What the one private torch name gains over the public ways."""
    left, right, bias = torch.randn(100, 784), torch.randn(784, 1000), torch.randn(1000)
    ways = {
        "ours": lambda: product(left, right, bias),
        "torch.addmm": lambda: torch.addmm(bias, left, right),
        "linear on oneDNN tensors": lambda: torch.nn.functional.linear(
            left.to_mkldnn(), right.T.contiguous().to_mkldnn(), bias.to_mkldnn()
        ).to_dense(),
    }
    timings = race(
        {name: lambda _, way=way: [way() for _ in range(300)][-1] for name, way in ways.items()}, repeats
    )
    report("300 float32 products, 100 × 784 × 1000", timings)
    answers = [timed.results[0] for timed in timings.values()]
    require(all(torch.allclose(answer, answers[0], atol=1e-3) for answer in answers), "the products differ")


def rbm_epoch(repeats: int) -> None:
    data = mnist().inputs(mnist().split.train)

    def ours(precision: str, seed: int) -> Any:
        rbm = RBM(1000, 1, 100, seed, precision=precision, device="cpu").fit(data)
        return rbm.components_.T, rbm.intercept_visible_, rbm.intercept_hidden_

    def scikit_learn(seed: int) -> Any:
        rbm = BernoulliRBM(1000, batch_size=100, n_iter=1, random_state=seed).fit(data)
        return rbm.components_.T, rbm.intercept_visible_, rbm.intercept_hidden_

    def learnergy(seed: int) -> Any:
        rbm = LearnergyRBM(784, 1000)
        rbm.fit(torch.utils.data.TensorDataset(torch.from_numpy(data), torch.zeros(len(data))), 100, 1)
        return [tensor.detach().numpy() for tensor in (rbm.W, rbm.a, rbm.b)]

    def error(weight: np.ndarray, visible_bias: np.ndarray, hidden_bias: np.ndarray) -> float:
        rows = data[:2000]
        return (
            ((expit(expit(rows @ weight + hidden_bias) @ weight.T + visible_bias) - rows) ** 2).sum(1).mean()
        )

    # learnergy writes a log file where it is imported.
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        from learnergy.models.bernoulli import RBM as LearnergyRBM

        logging.disable(logging.INFO)
        timings = race(
            _both_precisions(ours) | {"scikit-learn": scikit_learn, "learnergy": learnergy}, repeats
        )
    errors = {name: error(*timed.results[0]) for name, timed in timings.items()}
    notes = {name: f"reconstruction error {value:.2f}" for name, value in errors.items()}
    report("One RBM epoch, 784 × 1000, batch 100, 60,000 rows", timings, notes)
    best_peer = min(errors["scikit-learn"], errors["learnergy"])
    our_worst = max(errors[name] for name in _both_precisions(ours))
    require(our_worst < 1.1 * best_peer, "a peer's RBM learnt more")


def autoencoder(repeats: int) -> None:
    dataset = mnist()
    validation = torch.from_numpy(dataset.inputs(dataset.split.val))

    def ours(precision: str, seed: int) -> float:
        layers = [settings | {"hidden": width} for width, settings in zip(WIDTHS[1:], RBMS, strict=True)]
        layers[-1]["hidden_units"] = "gaussian"  # type: ignore[assignment]
        spec = Spec.parse(
            {"layers": layers, "finetune": OUR_FINETUNING, "seed": seed, "precision": precision}, ""
        )
        rows = dataset.values[dataset.split.fit]
        network = train_network(spec, rows, dataset.scaling, None, None, None, device="cpu").network
        return error(network.reconstruct(network.codes_of(validation)))

    def plain(seed: int) -> float:
        torch.manual_seed(seed)
        data = torch.from_numpy(dataset.inputs(dataset.split.fit))
        network = plain_autoencoder.train(data, WIDTHS, RBMS, **PEER_FINETUNING)  # type: ignore[arg-type]
        return error(network(validation).sigmoid())

    def error(reconstruction: torch.Tensor) -> float:
        return (reconstruction - validation).square().sum(1).mean().item()

    timings = race(_both_precisions(ours) | {"plain PyTorch": plain}, repeats)
    notes = {
        name: "errors " + ", ".join(f"{e:.3f}" for e in timed.results) for name, timed in timings.items()
    }
    report(f"Raw MNIST to a validation reconstruction error of {TARGET_ERROR:.2f}", timings, notes)
    for name, timed in timings.items():
        # Overshooting the target would waste time, and so flatter the other side.
        require(
            0.97 < statistics.median(timed.results) / TARGET_ERROR <= 1, f"{name} is not just at the target"
        )


def perceptron_epoch(repeats: int) -> None:
    dataset = mnist()
    data, labels = dataset.inputs(dataset.split.fit), dataset.labels[dataset.split.fit]
    Perceptron(1).fit(data[:100], labels[:100])  # compiles
    warnings.filterwarnings("ignore", "Maximum number of iteration")
    timings = race(
        {
            "ours": lambda seed: Perceptron(1, random_state=seed).fit(data, labels),
            "scikit-learn": lambda seed: linear_model.Perceptron(
                max_iter=1, n_jobs=-1, random_state=seed
            ).fit(data, labels),
        },
        repeats,
    )
    validation = dataset.inputs(dataset.split.val), dataset.labels[dataset.split.val]
    errors = {
        name: 100 - 100 * np.mean([m.score(*validation) for m in t.results]) for name, t in timings.items()
    }
    report(
        "One perceptron epoch, 55,000 × 784", timings, {name: f"error {e:.1f}%" for name, e in errors.items()}
    )
    require(errors["ours"] < errors["scikit-learn"] + 3, "scikit-learn's perceptron learnt more")


def _both_precisions(ours: Any) -> dict[str, Any]:
    """bfloat16 only where the processor has it."""
    precisions = {"float32", str(Compute.choose(device="cpu").dtype).removeprefix("torch.")}
    return {f"ours, {precision}": partial(ours, precision) for precision in sorted(precisions)}
