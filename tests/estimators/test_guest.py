"""The estimators inside someone else's program."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.datasets import load_digits

from sae_fknn import RBM, SAEFKNNClassifier, StackedAutoencoder

X, Y = (array[:120] for array in load_digits(return_X_y=True))
PICTURES = {
    "image_shape": (8, 8),
    "patches": True,
    "augment": {"elastic": 0.02},
    "patch_settings": {"samples": 500},
}
each_estimator = pytest.mark.parametrize(
    "estimator",
    [
        RBM(8, 2),
        StackedAutoencoder((8, 3), n_epochs=2),
        SAEFKNNClassifier(n_epochs=2),
        SAEFKNNClassifier((8, 3), n_epochs=2, **PICTURES),
    ],
    ids=["rbm", "autoencoder", "table", "pictures"],
)


@contextmanager
def default_float64():
    torch.set_default_dtype(torch.float64)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


@each_estimator
@pytest.mark.parametrize("mode", [default_float64, torch.inference_mode, lambda: torch.autocast("cpu")])
def test_the_hosts_torch_modes_change_nothing(estimator, mode):
    with mode():
        codes = clone(estimator).fit_transform(X, Y)
    np.testing.assert_array_equal(codes, clone(estimator).fit_transform(X, Y))


@each_estimator
def test_threads_fit_side_by_side_and_leave_the_thread_limit(estimator):
    def limit_in_a_new_thread():
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(torch.get_num_threads).result()

    usual = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        with ThreadPoolExecutor(4) as pool:
            codes = list(pool.map(lambda _: clone(estimator).fit_transform(X, Y), range(4)))
        assert torch.get_num_threads() == limit_in_a_new_thread() == 2
        assert all(np.array_equal(other, clone(estimator).fit_transform(X, Y)) for other in codes[:2])
    finally:
        torch.set_num_threads(usual)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks")
def test_a_forked_child_fits_and_answers_after_its_parent_and_the_environment_is_kept():
    script = """
import multiprocessing, os
import numpy as np
before = dict(os.environ)
from sae_fknn import SAEFKNNClassifier
assert "GOMP_SPINCOUNT" not in set(os.environ) - set(before)
X, y = np.random.default_rng(0).random((3000, 300)), np.arange(3000) % 2
def work(_):
    fitted = SAEFKNNClassifier((400, 30), pretrain_epochs=1, n_epochs=1, device="cpu").fit(X, y)
    return len(fitted.predict(X)) + len(SAEFKNNClassifier(n_epochs=1, device="cpu").fit(X, y).predict(X))
work(0)
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.map_async(work, [0]).get(60) == [6000]
"""
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ | {"OMP_NUM_THREADS": "2"})
