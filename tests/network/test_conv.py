from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier
from torch import nn

from sae_fknn.data.scaling import Scaling
from sae_fknn.errors import UserError
from sae_fknn.network.augment import augment
from sae_fknn.network.compute import Compute
from sae_fknn.network.finetuning import finetune
from sae_fknn.network.layers.conv import Conv
from sae_fknn.network.learner import Learner
from sae_fknn.network.muon import Muon
from sae_fknn.network.network import Network
from sae_fknn.network.objectives.neighborhood import neighborhood_loss
from sae_fknn.network.pretraining import add_layers
from sae_fknn.spec.finetune import AugmentSettings, FinetuneSettings
from sae_fknn.spec.layers import parse_layer
from sae_fknn.spec.model import Spec

SHAPE = (3, 13, 10)
UNSCALED = Scaling(np.zeros(390), np.ones(390))
CODE = {"hidden": 10, "hidden_units": "gaussian", "epochs": 0}
FOR_THE_VOTE = {"reconstruction": 0, "neighborhood": 1, "batch_norm": True, "unit_length": True}
MIRRORED = FOR_THE_VOTE | {"augment": {"flip": True}, "add_mirror_image": True}
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def conv(hidden, **settings):
    return {"kind": "conv", "hidden": hidden, **settings}


LAYERS = (
    conv(24, size=2, pretraining="whitening", fixed=True),
    conv(16, pool=2),
    conv(20, size=5, pool=3),
    CODE,
)


@pytest.fixture(scope="module")
def pictures():
    noise = torch.randn(120, *SHAPE, generator=torch.Generator().manual_seed(0))
    return (noise.cumsum(3) / 2 + noise[:, :1] + 1).flatten(1)


@pytest.fixture(scope="module")
def network(pictures, pretrain):
    return pretrain(pictures, *LAYERS, shape=SHAPE)[0]


def plain_modules(network, *, normalized=False):
    modules = []
    for layer, padding, pool in zip(network.encoder, (0, 1, 2), (1, 2, 3), strict=False):
        hidden, size, _, channels = layer.weight.shape
        convolution = nn.Conv2d(channels, hidden, size, padding=padding)
        convolution.load_state_dict({"weight": layer.weight.permute(0, 3, 1, 2), "bias": layer.bias})
        norm = [nn.BatchNorm2d(hidden)] if normalized and not layer.fixed else []
        modules += [convolution, nn.MaxPool2d(pool), *norm, nn.GELU()]
    return nn.Sequential(*modules)


def plain_codes(modules, network, pictures):
    features = modules(pictures.view(-1, *SHAPE)).permute(0, 2, 3, 1).flatten(1)
    return features @ network.encoder[-1].weight + network.encoder[-1].bias


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_a_stored_stack_computes_what_torchs_modules_do(device, network, pictures):
    codes = Network.from_storage(*network.to_storage()).encode(pictures.numpy(), UNSCALED, device)
    expected = plain_codes(plain_modules(network), network, pictures).detach()
    np.testing.assert_allclose(codes, expected, atol=2e-5)
    assert network.widths == [390, 24 * 12 * 9, 16 * 6 * 4, 20 * 2 * 1, 10]
    torch.testing.assert_close(network.encoder[0].filters(), plain_modules(network)[0].weight.flatten(1))


def test_a_stride_is_torchs(pictures, pretrain):
    (layer,) = pretrain(pictures, conv(6, size=4, stride=2, pool=2), shape=SHAPE)[0].encoder
    responses = nn.functional.conv2d(
        pictures.view(-1, *SHAPE), layer.weight.permute(0, 3, 1, 2), layer.bias, stride=2, padding=1
    )
    expected = nn.functional.max_pool2d(responses, 2)
    assert layer.output_shape == expected.shape[1:]
    torch.testing.assert_close(layer(pictures), expected.permute(0, 2, 3, 1).flatten(1))


def test_training_follows_torchs_batch_normalisation_and_folds_it_away(network, pictures, run):
    learner = Learner(network, pictures, FinetuneSettings(**FOR_THE_VOTE | {"unit_length": False}))
    modules = plain_modules(network, normalized=True)
    torch.testing.assert_close(
        learner.network().codes_of(pictures), network.codes_of(pictures), atol=1e-3, rtol=0
    )
    batch = 2 * pictures[:40]
    ours, theirs = learner.encode(batch, run.randomness(1)), plain_codes(modules, network, batch)
    torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=0)
    # A normalised kernel's length is free, so only its gradient's direction is defined.
    (our_slope,) = torch.autograd.grad(ours.square().sum(), learner.kernels[0])
    their_slope = torch.autograd.grad(theirs.square().sum(), modules[3].weight)[0].permute(0, 2, 3, 1)
    torch.testing.assert_close(
        our_slope / our_slope.norm(), their_slope / their_slope.norm(), atol=1e-4, rtol=0
    )

    with torch.no_grad():
        learner.offsets[0] += 0.5
        for _ in range(40):
            codes = learner.encode(batch, run.randomness(1))
    torch.testing.assert_close(learner.network().codes_of(batch), codes, atol=0.02, rtol=0)


def test_whitening_decorrelates_patches_and_loses_nothing_to_rectifying(network, pictures):
    responses = network.encoder[0](pictures).view(-1, 24)
    torch.testing.assert_close(responses[:, ::2], -responses[:, 1::2])
    torch.testing.assert_close(responses[:, ::2].T.cov(), torch.eye(12), atol=0.05, rtol=0)
    assert responses.mean(0).abs().max() < 0.02


@pytest.mark.parametrize("shape", [(6, 3, 3, 4), (40, 1, 1, 9)])
def test_muon_matches_torchs_on_kernels_of_constant_length(shape):
    random = torch.Generator().manual_seed(0)
    kernel = torch.randn(shape, generator=random)
    matrix = kernel.flatten(1).clone()
    # torch raises the rate of a tall matrix.
    rate = 0.1 / max(1, len(matrix) / matrix.shape[1]) ** 0.5
    ours = Muon([kernel], 0.2, torch.bfloat16)
    theirs = torch.optim.Muon([matrix], rate, weight_decay=0, momentum=0.6, ns_steps=3)
    for gradient in torch.randn(5, *shape, generator=random):
        ours.step([gradient], 0.5)
        matrix *= len(matrix) ** 0.5 / matrix.norm()
        matrix.grad = gradient.flatten(1)
        theirs.step()
    torch.testing.assert_close(kernel.flatten(1), matrix, atol=2e-3, rtol=0)


def test_smoothing_mixes_in_the_cross_entropy_with_equal_chances():
    codes, groups = torch.randn(8, 3, generator=torch.Generator().manual_seed(0)), torch.arange(8) // 2
    closeness = (-torch.cdist(codes, codes).square() / 0.7)[~torch.eye(8, dtype=bool)].view(8, 7)
    # Without the row itself, its one partner comes at the pair's first place.
    expected = nn.functional.cross_entropy(closeness, 2 * groups, label_smoothing=0.2)
    torch.testing.assert_close(neighborhood_loss(codes, groups, 0.7, 0.2), expected)


def test_whole_pixels_moves_a_picture_without_blurring_it(pictures, run):
    moved = augment(pictures, SHAPE, AugmentSettings(shift=0.2, whole_pixels=True), run.randomness(0))
    assert all(torch.isin(after, before).all() for after, before in zip(moved, pictures, strict=True))
    assert (moved != pictures).any(1).sum() > 100


@pytest.mark.parametrize("batch_norm", [True, False])
@pytest.mark.parametrize("pretraining", ["none", "whitening", "rbm"])
def test_a_stack_learns_the_digits_end_to_end(pretraining, batch_norm, digits, pretrain, run):
    (inputs, labels), shape = digits, (1, 8, 8)
    quick = {"epochs": 1, "batch_size": 500} if pretraining == "rbm" else {}
    layers = [conv(hidden, pool=2, pretraining=pretraining, **quick) for hidden in (12, 32)]
    stack, _ = pretrain(inputs[:1200], *layers, CODE, shape=shape)
    settings = FOR_THE_VOTE | {"batch_norm": batch_norm, "temperature": 0.3, "learning_rate": 0.01}
    settings = FinetuneSettings(epochs=8, batch_size=100, **settings)
    trained = finetune(stack, inputs[:1200], settings, run, labels=labels[:1200], image_shape=shape).network
    codes = trained.encode(inputs.numpy(), Scaling(np.zeros(64), np.ones(64)))
    assert KNeighborsClassifier().fit(codes[:1200], labels[:1200]).score(codes[1200:], labels[1200:]) > 0.94
    directions = (nn.functional.normalize(net.encoder[0].filters()) for net in (stack, trained))
    assert torch.dist(*directions) > 0.1


def test_a_picture_and_its_mirror_image_share_a_code_that_ignores_other_rows(network, pictures, run):
    settings = FinetuneSettings(epochs=1, **MIRRORED)
    trained = finetune(network, pictures, settings, run, labels=np.arange(120) % 3, image_shape=SHAPE).network
    trained, values = Network.from_storage(*trained.to_storage()), pictures.numpy()
    flipped = values.reshape(-1, *SHAPE)[..., ::-1].reshape(120, -1)
    total = sum(replace(trained, mirrored=None).encode(rows, UNSCALED) for rows in (values, flipped))
    expected = total / np.linalg.norm(total, axis=1, keepdims=True)
    np.testing.assert_allclose(trained.encode(values, UNSCALED), expected, atol=1e-5)
    np.testing.assert_allclose(trained.encode(flipped[7:8], UNSCALED), expected[7:8], atol=1e-5)
    assert torch.equal(trained.encoder[0].weight, network.encoder[0].weight)


def test_a_softmax_networks_largest_number_is_the_class(digits, pretrain, run):
    (inputs, labels), shape = digits, (1, 8, 8)
    stack, _ = pretrain(inputs[:1200], conv(16, pool=2), CODE, shape=shape)
    settings = FinetuneSettings(epochs=8, batch_size=100, learning_rate=0.01, reconstruction=0, softmax=1)
    trained = finetune(stack, inputs[:1200], settings, run, labels=labels[:1200], image_shape=shape).network
    assert np.mean(trained.codes_of(inputs[1200:]).argmax(1).numpy() == labels[1200:]) > 0.9
    with pytest.raises(UserError, match="needs a code of 3 numbers"):
        finetune(stack, inputs, settings, run, labels=labels % 3, image_shape=shape)


def test_the_shortcut_adds_a_linear_map_that_alone_tells_the_digits_apart(digits, pretrain, run):
    (inputs, labels), shape, unscaled = digits, (1, 8, 8), Scaling(np.zeros(64), np.ones(64))
    stack, _ = pretrain(inputs[:1200], conv(16, pool=2), CODE, shape=shape)

    def codes(weight):
        settings = FinetuneSettings(epochs=3, shortcut=weight, **FOR_THE_VOTE)
        result = finetune(stack, inputs[:1200], settings, run, labels=labels[:1200], image_shape=shape)
        return Network.from_storage(*result.network.to_storage()).encode(inputs.numpy(), unscaled)

    plain = codes(0)
    added = codes(1) - plain
    np.testing.assert_allclose(codes(3), plain + 3 * added, atol=1e-4)
    np.testing.assert_allclose(LinearRegression().fit(inputs, added).predict(inputs), added, atol=1e-3)
    assert KNeighborsClassifier().fit(added[:1200], labels[:1200]).score(added[1200:], labels[1200:]) > 0.85


def test_pretraining_holds_the_pictures_between_layers_for_few_rows(pretrain, monkeypatch):
    seen, call = [], Conv.__call__
    monkeypatch.setattr(
        Conv, "__call__", lambda self, rows, *rest: seen.append(len(rows)) or call(self, rows, *rest)
    )
    joined, propagate = [], Network.propagate
    monkeypatch.setattr(Network, "propagate", lambda *given: joined.append(propagate(*given)) or joined[-1])
    pretrain(torch.rand(5000, 16), conv(8), conv(2, pool=4), CODE, shape=(1, 4, 4))
    assert [tuple(rows.shape) for rows in joined] == [(1000, 16), (1000, 128), (5000, 2)]
    assert max(seen) == 1000


@needs_cuda
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_cuda_gives_the_same_bytes_twice(precision, pictures, run):
    run = replace(run, compute=Compute.choose(precision, "cuda"))
    layers = {
        str(i): parse_layer(layer, "")
        for i, layer in enumerate((*LAYERS[:2], conv(9, pretraining="rbm"), CODE))
    }

    def codes():
        stack, _ = add_layers(Network(), pictures, SHAPE, layers, run)
        settings = FinetuneSettings(epochs=5, **MIRRORED)
        result = finetune(stack, pictures, settings, run, labels=np.arange(120) % 3, image_shape=SHAPE)
        return result.network.encode(pictures.numpy(), UNSCALED)

    np.testing.assert_array_equal(codes(), codes())


@pytest.mark.parametrize(
    ("layers", "shape", "message"),
    [
        ([conv(4)], None, "needs pictures"),
        ([conv(4, pool=4), conv(4, pretraining="rbm")], SHAPE, "3×2 pixels is too small for size 3"),
        ([conv(4, pool=11)], SHAPE, "too small for size 3 and pool 11"),
        ([conv(25, size=2, pretraining="whitening")], SHAPE, "at most 24 channels"),
        ([conv(4, epochs=3)], SHAPE, "epochs has no effect unless pretraining is rbm"),
    ],
)
def test_a_layer_that_cannot_be_is_refused(layers, shape, message, pictures, pretrain):
    with pytest.raises(UserError, match=message):
        pretrain(pictures, *layers, shape=shape)


@pytest.mark.parametrize(
    ("layers", "settings", "message"),
    [
        ([CODE, conv(4), CODE], FOR_THE_VOTE, "conv layer cannot lie above a dense"),
        (
            [{"kind": "patch", "hidden": 4}, conv(4), CODE],
            FOR_THE_VOTE,
            "conv layer cannot lie above a patch",
        ),
        ([conv(4)], FOR_THE_VOTE, "needs a dense layer above"),
        ([conv(4), CODE], {}, "reconstruction must be 0"),
        ([conv(4, fixed=True), CODE], FOR_THE_VOTE | {"kernel_rate": 0.5}, "kernel_rate has no effect"),
        ([conv(4), CODE], FOR_THE_VOTE | {"add_mirror_image": True}, "needs augment's flip"),
        ([CODE], {"neighborhood": 1, "distance": "plain", "smoothing": 0.1}, "smoothing needs distance"),
    ],
)
def test_a_model_that_cannot_be_is_refused(layers, settings, message):
    with pytest.raises(UserError, match=message):
        Spec.parse({"layers": layers, "finetune": settings}, "")
