from dataclasses import replace

import numpy as np
import pytest
import torch

from sae_fknn.network.compute import Compute
from sae_fknn.network.finetuning import finetune
from sae_fknn.network.layer import Lesson, Role
from sae_fknn.network.network import Network
from sae_fknn.network.soft_vote import vote_loss
from sae_fknn.spec.finetune import FOR_ENSEMBLES, FinetuneSettings

SETTINGS = FinetuneSettings(
    **FOR_ENSEMBLES, neighborhood=1, epochs=5, batch_size=64, dropout=0.2, input_dropout=0.1
)
LAYERS = ({"kind": "bins", "bins": 3}, {"kind": "ensemble", "hidden": [16, 16], "code": 8})


@pytest.fixture
def train(digits, pretrain):
    def train(run, labels=digits[1][:300], groups=None, **settings):
        rows = digits[0][:300]
        network, _ = pretrain(rows, *LAYERS)
        return finetune(
            network, rows, SETTINGS.model_copy(update=settings), run, labels=labels, groups=groups
        )

    return train


def test_the_vote_loss_and_its_gradient_are_those_of_the_formula():
    generator = torch.Generator().manual_seed(0)
    codes = torch.randn(3, 20, 4, generator=generator).requires_grad_()
    labels = torch.randint(6, (3, 20), generator=generator)
    chances = (-torch.cdist(codes, codes) - 1e9 * torch.eye(20)).softmax(2)
    expected = -((chances * (labels[:, None] == labels[..., None])).sum(2) + 1e-4).log().mean()
    loss = vote_loss(codes, labels)
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(torch.autograd.grad(loss, codes), torch.autograd.grad(expected, codes))


def test_ramps_rise_between_quantiles_and_flags_and_steady_columns_get_none(pretrain):
    rows = torch.stack([torch.arange(101.0) ** 2, torch.arange(101) % 2 * 9, torch.ones(101)], 1)
    layer = pretrain(rows, {"kind": "bins", "bins": 4})[0].encoder[0]
    features = layer(torch.tensor([[0, 0, 1], [25**2, 9, 1], [(50**2 + 75**2) / 2, 0, 50], [1e9, 0, -50]]))
    assert features[:, 3:].tolist() == [[0, 0, 0, 0], [1, 0, 0, 0], [1, 1, 0.5, 0], [1, 1, 1, 1]]
    assert features[3, 0] == pytest.approx(3)
    assert features[1, 1] - features[0, 1] == pytest.approx(1, abs=0.02)
    assert not features[:, 2].any()


@pytest.mark.parametrize("layer", [{}, {"hidden": []}], ids=str)
def test_the_stored_layer_computes_what_was_trained(digits, pretrain, layer):
    rows, labels = digits[0][:200], torch.tensor(digits[1][:200])
    start = pretrain(rows, {"kind": "ensemble", "members": 2, "code": 6} | layer)[0].encoder[0]
    lesson = Lesson(labels, torch.arange(200) % 2 == torch.arange(2)[:, None])
    members = start.trainable(rows, Role("gaussian", lesson=lesson))
    for parameter in members.weights + members.offsets:
        parameter += 0.05 * torch.randn(parameter.shape, generator=torch.Generator().manual_seed(0))
    stored = Network.from_storage(*Network((members.folded(),)).to_storage()).encoder[0]
    torch.testing.assert_close(stored.member_codes(rows), members.plain(rows), atol=1e-3, rtol=1e-3)
    joined = torch.cat(list(members.plain(rows)), 1)
    leading = torch.linalg.svdvals(joined - joined.mean(0))[:6].square() / 199 / 2
    torch.testing.assert_close(stored(rows).var(0), leading, atol=1e-3, rtol=1e-3)


def test_each_row_is_held_out_once_with_its_copies_unless_its_class_would_vanish(train, run, digits):
    labels = np.concatenate([np.repeat(digits[1][:149], 2), [10, 10]])
    held = np.array([fold.held_out for fold in train(run, labels, np.arange(300) // 2, epochs=0).folds])
    assert held.sum(0).tolist() == [1] * 298 + [0, 0]
    assert np.array_equal(held[:, ::2], held[:, 1::2])


def test_a_member_learns_nothing_from_the_labels_that_it_holds_out(train, run, capsys):
    labels = np.random.default_rng(0).integers(2, size=300)
    _, log, folds = train(replace(run, verbose=True), labels, epochs=100, learning_rate=0.02)
    assert len(log) < 50 and f"{len(log)}/{len(log)}" in capsys.readouterr().err
    for codes, held in folds:
        nearest = torch.cdist(torch.tensor(codes[held]), torch.tensor(codes[~held])).argmin(1)
        assert np.mean(labels[~held][nearest] == labels[held]) < 0.7


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_resumed_run_ends_in_the_same_bytes(train, run, interrupt, precision):
    run = replace(run, compute=Compute.choose(precision, "cpu"))
    resumed, whole = train(interrupt(train, run)), train(run)
    np.testing.assert_equal(resumed.network.to_storage(), whole.network.to_storage())
    assert resumed.log == whole.log


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_trains_an_ensemble_as_the_processor_does(train, run):
    on_cuda, on_cpu = train(replace(run, compute=Compute.choose("auto", "cuda"))), train(run)
    assert on_cuda.log[-1] == pytest.approx(on_cpu.log[-1], rel=0.3)
