import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.integrate import quad

from sae_fknn.errors import UserError
from sae_fknn.network.compute import Compute
from sae_fknn.network.contrastive import likelihood_gradients, train_rbm
from sae_fknn.network.machine import Machine, sample
from sae_fknn.network.randomness import Randomness
from sae_fknn.spec.layers import RbmSettings

CPU = torch.device("cpu")


def states(n):
    return torch.tensor(list(itertools.product([0.0, 1.0], repeat=n)), dtype=torch.float64)


def tiny(visible_units="binary", hidden_units="binary"):
    generator = torch.Generator().manual_seed(1)
    tensors = (torch.randn(shape, generator=generator, dtype=torch.float64) for shape in ((4, 3), (4,), (3,)))
    return Machine(*tensors, visible_units, hidden_units)


def enumerated_free_energy(machine, visible):
    hidden = states(len(machine.hidden_bias))
    own = visible @ machine.visible_bias
    if machine.visible_units == "gaussian":
        own = -((visible - machine.visible_bias) ** 2).sum(1) / 2
    return -(own[:, None] + hidden @ machine.hidden_bias + visible @ machine.weight @ hidden.T).logsumexp(1)


def log_probabilities(machine):
    return (-enumerated_free_energy(machine, states(len(machine.visible_bias)))).log_softmax(0)


@pytest.mark.parametrize("visible_units", ["binary", "gaussian"])
def test_free_energy_matches_a_sum_over_hidden_states(visible_units):
    machine = tiny(visible_units)
    torch.testing.assert_close(machine.free_energy(states(4)), enumerated_free_energy(machine, states(4)))


@pytest.mark.parametrize(("hidden_units", "lowest"), [("gaussian", -np.inf), ("rectified", 0)])
def test_free_energy_matches_an_integral_over_continuous_hidden_units(hidden_units, lowest):
    machine = tiny("binary", hidden_units)

    def log_integral(drive):
        return np.log(quad(lambda h: np.exp(h * drive - h * h / 2), lowest, np.inf)[0])

    drives = (states(4) @ machine.weight + machine.hidden_bias).numpy()
    expected = -(states(4) @ machine.visible_bias).numpy() - np.vectorize(log_integral)(drives).sum(1)
    assert np.ptp(machine.free_energy(states(4)).numpy() - expected) < 1e-6


def test_gradients_match_the_exact_likelihoods():
    machine, rows = tiny(), [1, 6, 6, 13, 8]
    leaves = [tensor.requires_grad_() for tensor in machine.tensors.values()]
    expected = torch.autograd.grad(log_probabilities(machine)[rows].mean(), leaves)
    with torch.no_grad():
        # Each state in proportion to its probability stands in for the chains.
        model = states(4).repeat_interleave((log_probabilities(machine).exp() * 2e5).round().long(), 0)
        data = states(4)[rows]
        actual = likelihood_gradients(data, machine.hidden_mean(data), model, machine.hidden_mean(model))
    for ours, exact in zip(actual, expected, strict=True):
        torch.testing.assert_close(ours.double(), exact, atol=1e-4, rtol=0)


def test_gibbs_sampling_reaches_the_models_distribution():
    machine, randomness = tiny(), Randomness(CPU, 0)
    visible = torch.zeros(40_000, 4, dtype=torch.float64)
    for _ in range(30):
        visible = machine.gibbs_step(visible, randomness)
    shares = (visible[:, None] == states(4)).all(2).double().mean(0)
    torch.testing.assert_close(shares, log_probabilities(machine).exp(), atol=0.01, rtol=0)


def test_pseudo_likelihood_averages_to_the_sum_of_conditionals():
    machine, joint = tiny(), log_probabilities(tiny())
    numbers = torch.arange(16)
    expected = sum(joint - torch.logaddexp(joint, joint[numbers ^ (1 << bit)]) for bit in range(4))
    estimates = [machine.pseudo_likelihood(states(4), torch.full((16,), unit)) for unit in range(4)]
    torch.testing.assert_close(sum(estimates) / 4, expected)


@pytest.mark.parametrize("method", [{}, {"gibbs_steps": 3}, {"persistent": True, "gibbs_steps": 10}])
def test_training_raises_the_exact_likelihood(method, run):
    rows = [12, 3] * 160 + list(range(16)) * 5
    settings = RbmSettings(
        hidden=3, epochs=60, batch_size=50, learning_rate=0.02, initial_scale=0.1, **method
    )
    machine, _ = train_rbm(states(4)[rows].float(), settings, run)
    # Independent units reach log(1/16) = −2.77, and a perfect model −1.50.
    assert log_probabilities(machine.to(Compute(CPU, torch.float64)))[rows].mean() > -1.9


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("hidden_units", ["binary", "gaussian", "rectified"])
@pytest.mark.parametrize("visible_units", ["binary", "gaussian"])
def test_every_pair_of_units_learns(visible_units, hidden_units, precision, digits, run):
    data = digits[0] if visible_units == "binary" else (digits[0] - 0.3) / 0.2
    settings = RbmSettings(hidden=32, hidden_units=hidden_units, epochs=10, batch_size=25)
    machine, log = train_rbm(data, settings, replace(run, compute=Compute.choose(precision, "cpu")))
    assert machine.visible_units == visible_units
    assert machine.weight.dtype == torch.float32
    assert log[-1]["reconstruction_error"] < 0.6 * data.var(0).sum()
    assert ("pseudo_likelihood" in log[-1]) == (visible_units == "binary")


def test_a_short_last_batch_trains_as_well(digits, run):
    settings = RbmSettings(hidden=32, epochs=15, batch_size=100)
    errors = [
        train_rbm(digits[0][:n], settings, run)[1][-1]["reconstruction_error"] for n in (1000, 1001, 30)
    ]
    assert errors[1] < 1.05 * errors[0]
    assert errors[2] < digits[0][:30].var(0).sum()


def test_weight_decay_shrinks_weights_and_sparsity_quietens_units(digits, run):
    def trained(**settings):
        return train_rbm(digits[0], RbmSettings(hidden=32, batch_size=25, **settings), run)[0]

    assert trained(weight_decay=0.02).weight.norm() < 0.7 * trained(weight_decay=0).weight.norm()
    assert trained(sparsity=0.05).hidden_mean(digits[0]).mean() == pytest.approx(0.05, abs=0.02)


def test_momentum_changes_after_the_set_epoch(digits, run):
    scheduled, constant = (
        train_rbm(digits[0], RbmSettings(hidden=8, epochs=3, momentum_after=2, momentum=momentum), run)[1]
        for momentum in (0.9, 0.5)
    )
    assert scheduled[:2] == constant[:2]
    assert scheduled[2] != constant[2]


def test_binary_units_refuse_unscaled_values(digits, run):
    with pytest.raises(UserError, match="from 0 to 255"):
        train_rbm(digits[0] * 255, RbmSettings(hidden=4, visible_units="binary"), run)


@pytest.mark.parametrize("hidden_units", ["binary", "gaussian"])
def test_divergence_names_the_layer_the_epoch_and_the_setting(hidden_units, digits, run):
    settings = RbmSettings(hidden=500, hidden_units=hidden_units, learning_rate=0.1)
    with pytest.raises(UserError, match=r"layer diverged in epoch \d.*learning_rate, now 0.1"):
        train_rbm((digits[0] - 0.3) / 0.3, settings, run)


def test_training_neither_reads_nor_changes_global_randomness(digits, run):
    first, _ = train_rbm(digits[0], RbmSettings(hidden=8, epochs=1), run)
    torch.rand(3)
    state = torch.get_rng_state()
    second, _ = train_rbm(digits[0], RbmSettings(hidden=8, epochs=1), run)
    assert torch.equal(first.weight, second.weight)
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("chance", [2**-9, 0.3, 1 - 2**-8])
def test_bfloat16_samples_are_unbiased(chance):
    mean = torch.full((2_000_000,), chance, dtype=torch.bfloat16)
    exact = mean[0].item()
    share = sample(mean, "binary", Randomness(CPU, 0)).double().mean().item()
    assert share == pytest.approx(exact, abs=4 * (exact * (1 - exact) / len(mean)) ** 0.5)
