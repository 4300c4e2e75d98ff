import numpy as np
import pytest
import torch
from scipy.ndimage import center_of_mass

from sae_fknn.data.scaling import Scaling
from sae_fknn.errors import UserError
from sae_fknn.network.augment import augment
from sae_fknn.network.finetuning import finetune
from sae_fknn.network.layers.patch import Patch
from sae_fknn.network.network import Network
from sae_fknn.network.views import Views
from sae_fknn.spec.finetune import AugmentSettings, FinetuneSettings

SHAPE = (3, 20, 30)
PATCHES = {"hidden": 16, "epochs": 5, "patch": {"size": 3, "pool": 2, "samples": 20_000}}


def moved_dot(run, **changes):
    """Where a dot 6 pixels right of the centre goes, as offsets (down, across) from the centre."""
    picture = torch.zeros(SHAPE)
    picture[:, 9:11, 20:22] = 1
    changed = augment(picture.flatten().expand(200, -1), SHAPE, AugmentSettings(**changes), run.randomness(1))
    return np.array([center_of_mass(image[0]) for image in changed.view(-1, *SHAPE).numpy()]) - [9.5, 14.5]


def test_no_change_and_flips_are_exact(run):
    images = run.randomness(0).uniform(50, *SHAPE)
    same = augment(images.flatten(1), SHAPE, AugmentSettings(), run.randomness(1))
    torch.testing.assert_close(same, images.flatten(1), atol=1e-5, rtol=0)
    changed = augment(images.flatten(1), SHAPE, AugmentSettings(flip=True), run.randomness(1)).view_as(images)
    kept, flipped = ((changed - other).abs().amax((1, 2, 3)) < 1e-5 for other in (images, images.flip(3)))
    assert (kept ^ flipped).all()
    assert 10 < flipped.sum() < 40


def test_warps_have_their_stated_size_on_oblong_pictures(run):
    np.testing.assert_allclose(np.abs(moved_dot(run, shift=0.1) - [0, 6]).max(0), [2, 3], rtol=0.05)
    np.testing.assert_allclose(moved_dot(run, elastic=0.02).std(0), [0.4, 0.6], rtol=0.2)
    down, across = moved_dot(run, rotation=40).T
    np.testing.assert_allclose(np.hypot(down, across), 6, atol=0.15)
    assert np.abs(np.degrees(np.arctan2(down, across))).max() == pytest.approx(40, abs=2)


def test_a_picture_is_mirrored_in_every_other_pass(run):
    images, rows = run.randomness(0).uniform(30, 1800), torch.arange(30)
    views = Views(images, SHAPE, Network(), AugmentSettings(flip=True, whole_pixels=True), run)
    first, second = (views.changed(rows, 1, epoch, run.randomness(epoch)) for epoch in (1, 2))
    assert torch.equal(first.view(-1, *SHAPE).flip(3).flatten(1), second)
    assert 5 < (first == images).all(1).sum() < 25


def test_light_multiplies_a_blank_picture_by_a_slope_of_its_stated_size(run):
    lit = augment(torch.ones(500, 1800), SHAPE, AugmentSettings(light=0.2), run.randomness(1))
    logs = lit.view(-1, *SHAPE).log()
    assert logs.mean((1, 2, 3)).std() == pytest.approx(0.2, rel=0.1)
    assert logs.diff(2, dim=3).abs().max() < 1e-4 < logs.diff(dim=3).abs().mean()


def test_two_views_of_a_row_are_different_copies_of_it(run):
    images = torch.arange(20.0)[:, None] + run.randomness(0).uniform(20, 1800) / 2
    views = Views(images, SHAPE, Network(), AugmentSettings(shift=0.2, copies=2), run)
    rows = torch.tensor([7, 3, 19])
    first, second = views.changed(rows, 2, 1, run.randomness(1)).chunk(2)
    assert (first != second).any(1).all()
    assert (first.floor() == rows[:, None]).all() and (second.floor() == rows[:, None]).all()


@pytest.mark.parametrize("stride", [1, 3])
def test_patch_features_match_a_loop_over_positions(stride, run):
    random = run.randomness(0)
    images, weight, bias = random.normal(2, *SHAPE), random.normal(48, 5), random.normal(5)
    layer = Patch(
        "gaussian", weight, bias, torch.zeros(5), torch.ones(5), SHAPE, 4, stride, 1, 0.1, "rectified"
    )
    for image, features in zip(images.numpy(), layer(images.flatten(1)), strict=True):
        responses = np.zeros((len(range(0, 17, stride)), len(range(0, 27, stride)), 5))
        for y, x in np.ndindex(responses.shape[:2]):
            patch = image[:, y * stride : y * stride + 4, x * stride : x * stride + 4].ravel()
            drive = (patch - patch.mean()) / np.sqrt(patch.var() + 0.1) @ weight.numpy() + bias.numpy()
            responses[y, x] = np.maximum(drive, 0)
        for n in responses.shape[:2]:
            tent = 1 - np.abs((np.arange(n) + 0.5) / n - 0.5)
            responses = np.average(responses, axis=0, weights=tent)
        np.testing.assert_allclose(features, np.sqrt(responses), rtol=1e-4)


def test_a_patch_model_reconstructs_features_and_says_it_has_no_pictures(pretrain, digits, run):
    _, log = pretrain(digits[0], PATCHES, shape=(1, 8, 8))
    assert log[-1]["reconstruction_error"] < 0.8 * log[0]["reconstruction_error"]
    stack, _ = pretrain(digits[0], PATCHES, {"hidden": 12, "hidden_units": "gaussian"}, shape=(1, 8, 8))
    network, _, _ = finetune(stack, digits[0], FinetuneSettings(epochs=5, batch_size=50), run)
    assert torch.equal(network.encoder[0].weight, stack.encoder[0].weight)
    scaling = Scaling(np.zeros(64), np.ones(64))
    codes, errors = network.encode_with_errors(digits[0].numpy(), scaling)
    assert errors.mean() < 0.5 * stack.encoder[0](digits[0]).var(0).sum()
    with pytest.raises(UserError, match="cannot give pictures back"):
        network.decode(codes, scaling)


@pytest.mark.parametrize(("shape", "message"), [(None, "needs pictures"), ((1, 2, 32), "too small")])
def test_a_patch_layer_refuses_other_data(shape, message, digits, pretrain):
    with pytest.raises(UserError, match=message):
        pretrain(digits[0], PATCHES, shape=shape)
