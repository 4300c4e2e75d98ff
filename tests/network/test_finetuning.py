from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import expit
from sklearn.neighbors import KNeighborsClassifier
from torch.utils._python_dispatch import TorchDispatchMode

from sae_fknn.data.scaling import Scaling
from sae_fknn.errors import UserError
from sae_fknn.network.compute import Compute
from sae_fknn.network.contrastive import train_rbm
from sae_fknn.network.finetuning import finetune
from sae_fknn.network.learner import Learner
from sae_fknn.network.muon import Muon
from sae_fknn.network.network import Network
from sae_fknn.network.objectives.neighborhood import neighborhood_loss
from sae_fknn.network.optimizer import Optimizer
from sae_fknn.spec.finetune import FinetuneSettings
from sae_fknn.spec.layers import RbmSettings

SHAPE = (1, 8, 8)
UNSCALED = Scaling(np.zeros(64), np.ones(64))
FOR_THE_VOTE = {"reconstruction": 0, "neighborhood": 1, "learning_rate": 0.01, "batch_size": 100}
EVERYTHING = {
    "neighborhood": 0.1,
    "batch_norm": True,
    "dropout": 0.1,
    "augment": {"shift": 0.1, "elastic": 0.02},
}


def knn_error(network, digits):
    codes, labels = network.encode(digits[0].numpy(), UNSCALED), digits[1]
    return 1 - KNeighborsClassifier(3).fit(codes[:1200], labels[:1200]).score(codes[1200:], labels[1200:])


@pytest.mark.parametrize("units", [["binary"], ["binary", "rectified"], ["binary", "binary", "gaussian"]])
def test_a_stack_encodes_and_decodes_with_tied_weights(units, pretrain, digits):
    network, _ = pretrain(digits[0], *({"hidden": 9, "hidden_units": kind, "epochs": 2} for kind in units))
    means = {"binary": expit, "rectified": lambda drive: drive.clip(0), "gaussian": np.asarray}
    values = digits[0].double().numpy()
    for layer, kind in zip(network.encoder, units, strict=True):
        code = values @ layer.weight.numpy() + layer.bias.numpy()
        values = means[kind](code)
    for layer, mirror in zip(reversed(network.encoder), network.decoder, strict=True):
        values = expit(values @ layer.weight.numpy().T + mirror.bias.numpy())
    np.testing.assert_allclose(network.encode(digits[0].numpy(), UNSCALED), code, atol=1e-4)
    np.testing.assert_allclose(network.decode(code, UNSCALED), values, atol=1e-4)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("loss", ["squared_error", "cross_entropy"])
def test_fine_tuning_unties_the_weights_and_beats_pca(loss, precision, stack, digits, run):
    before = stack.encoder[0].weight.clone()
    settings = FinetuneSettings(epochs=15, batch_size=50, learning_rate=0.02, loss=loss)
    run = replace(run, compute=Compute.choose(precision, "cpu"))
    network, log, _ = finetune(stack, digits[0], settings, run, validation=digits[0])
    error = network.encode_with_errors(digits[0].numpy(), UNSCALED)[1].mean()
    assert error == pytest.approx(log[-1]["val_reconstruction_error"], rel=1e-4)
    assert error < np.linalg.eigvalsh(np.cov(digits[0].T))[:-8].sum()
    assert not torch.allclose(network.encoder[0].weight, network.decoder[-1].weight.T)
    assert torch.equal(stack.encoder[0].weight, before)


def test_validation_rows_and_unused_labels_shape_nothing(stack, digits, run):
    settings = FinetuneSettings(epochs=2)
    plain, _, _ = finetune(stack, digits[0], settings, run)
    watched, _, _ = finetune(stack, digits[0], settings, run, labels=digits[1], validation=1 - digits[0])
    assert torch.equal(plain.encoder[0].weight, watched.encoder[0].weight)


@pytest.mark.parametrize("extra", [{}, {"batch_norm": True}, {"pretrained": False}, {"reconstruction": 1}])
def test_the_neighborhood_objective_improves_the_vote(extra, stack, digits, run):
    settings = FinetuneSettings(epochs=15, **FOR_THE_VOTE | extra)
    network, _, _ = finetune(stack, digits[0][:1200], settings, run, labels=digits[1][:1200])
    assert knn_error(network, digits) < 0.7 * knn_error(stack, digits)


def test_the_neighborhood_loss_and_its_gradient_match_the_definition():
    codes = torch.randn(
        9, 3, generator=torch.Generator().manual_seed(0), dtype=torch.float64
    ).requires_grad_()
    groups = torch.tensor([0, 0, 0, 1, 1, 2, 2, 2, 3])

    def chance(i):
        weights = {j: torch.exp(-((codes[i] - codes[j]) ** 2).sum() / 0.7) for j in range(9) if j != i}
        return sum(w for j, w in weights.items() if groups[j] == groups[i]) / sum(weights.values())

    expected, actual = sum(-chance(i).log() for i in range(8)) / 8, neighborhood_loss(codes, groups, 0.7)
    torch.testing.assert_close(actual, expected)
    torch.testing.assert_close(torch.autograd.grad(actual, codes), torch.autograd.grad(expected, codes))


def test_the_optimizer_matches_torchs_adamw():
    ours, theirs = ([torch.ones(3).requires_grad_(), torch.ones(2).requires_grad_()] for _ in range(2))
    optimizer = Optimizer(ours[:1], ours[1:], 0.1, 0.3, 40, Muon([], 0.2, torch.float32))
    groups = [{"params": theirs[:1], "weight_decay": 0.3}, {"params": theirs[1:], "weight_decay": 0}]
    reference = torch.optim.AdamW(groups, betas=(0.9, 0.99))
    for step in range(1, 41):
        optimizer.minimize(torch.cat(ours).cumsum(0).square().sum(), step)
        for group in reference.param_groups:
            group["lr"] = 0.1 * np.interp(step, [0, 2, 3, 41], [0, 1, 1, 0])
        reference.zero_grad()
        torch.cat(theirs).cumsum(0).square().sum().backward()
        reference.step()
    torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=0)


def test_folded_layers_compute_what_was_trained(stack, digits, run):
    learner = Learner(stack, digits[0], FinetuneSettings(batch_norm=True))
    network = learner.network()
    torch.testing.assert_close(network.codes_of(digits[0]), stack.codes_of(digits[0]), atol=1e-3, rtol=0)
    codes = learner.encode(digits[0], run.randomness(1))
    torch.testing.assert_close(network.codes_of(digits[0]), codes, atol=1e-3, rtol=0)
    torch.testing.assert_close(
        network.reconstruct(codes), learner.decode(codes, run.randomness(1))[0].sigmoid()
    )


def test_a_rows_code_ignores_the_other_rows_and_survives_storage(stack, digits, run):
    settings = FinetuneSettings(epochs=2, unit_length=True, **EVERYTHING)
    network, _, _ = finetune(stack, digits[0], settings, run, labels=digits[1], image_shape=SHAPE)
    alone = Network.from_storage(*network.to_storage()).encode(digits[0][5:6].numpy(), UNSCALED)
    np.testing.assert_allclose(alone[0], network.encode(digits[0].numpy(), UNSCALED)[5], atol=1e-5)
    assert np.linalg.norm(alone) == pytest.approx(1)


def test_collapsed_codes_are_an_error(pretrain, run):
    rows = torch.full((50, 6), 0.5)
    stack, _ = pretrain(rows, {"hidden": 3, "epochs": 1})
    with pytest.raises(UserError, match="same code"):
        finetune(stack, rows, FinetuneSettings(epochs=1), run)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"learning_rate": 1e30, "weight_decay": 1}, "diverged in epoch 1.*learning_rate"),
        ({"neighborhood": 1}, "needs labels"),
        ({"augment": {"flip": True}}, "needs pictures"),
    ],
)
def test_errors_name_their_cause(settings, message, stack, digits, run):
    with pytest.raises(UserError, match=message):
        finetune(stack, digits[0], FinetuneSettings(**settings), run)


@pytest.fixture(params=["rbm", "finetune", "copies", "conv"])
def train(request, stack, digits, pretrain):
    def train(run, rows=600):
        inputs, labels = digits[0][:rows], digits[1][:rows]
        if request.param == "rbm":
            machine, log = train_rbm(inputs, RbmSettings(hidden=16, epochs=4, persistent=True), run)
            return machine.weight.cpu(), log
        start, changes = stack, {}
        if request.param == "copies":
            changes = {"augment": {"shift": 0.1, "copies": 3}, "neighbors": "views"}
        if request.param == "conv":
            conv = {"kind": "conv", "hidden": 8, "pool": 2}
            start = pretrain(inputs, conv, conv, {"hidden": 8, "epochs": 0}, shape=SHAPE)[0]
            changes = {"reconstruction": 0, "smoothing": 0.1}
        settings = FinetuneSettings(epochs=4, batch_size=100, **EVERYTHING | changes)
        network, log, _ = finetune(start, inputs, settings, run, labels=labels, image_shape=SHAPE)
        return network.encoder[0].weight, log

    return train


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_interrupted_training_ends_identical(precision, train, run, interrupt, capsys):
    run = replace(run, compute=Compute.choose(precision, "cpu"))
    resumable = interrupt(train, run)
    (weight, log), (expected_weight, expected_log) = train(resumable), train(run)
    assert "resuming after epoch 2" in capsys.readouterr().err
    assert torch.equal(weight, expected_weight)
    assert log == expected_log

    resumable.checkpoint.write_bytes(resumable.checkpoint.read_bytes()[:-9])
    assert torch.equal(train(resumable)[0], expected_weight)
    assert "damaged" in capsys.readouterr().err


def test_no_batch_waits_for_the_device(train, run):
    class Waits(TorchDispatchMode):
        count = 0

        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            self.count += any(name in str(function) for name in ("_local_scalar_dense", "nonzero"))
            return function(*args, **kwargs or {})

    with Waits() as few_batches:
        train(run, rows=200)
    with Waits() as many_batches:
        train(run, rows=900)
    assert 0 < few_batches.count == many_batches.count


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_trains_as_the_processor_does(train, run):
    on_cuda, on_cpu = train(replace(run, compute=Compute.choose("auto", "cuda")))[1], train(run)[1]
    figure = list(on_cpu[-1])[1]
    assert on_cuda[-1][figure] == pytest.approx(on_cpu[-1][figure], rel=0.2)


def test_equal_rows_get_equal_codes_wherever_they_stand(pretrain, digits):
    network, _ = pretrain(digits[0], {"hidden": 300, "epochs": 0}, {"hidden": 30, "epochs": 0})
    codes = network.encode(np.tile(digits[0][:1].numpy(), (1003, 1)), UNSCALED)
    assert (codes == codes[0]).all()
