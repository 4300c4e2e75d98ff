"""The search inside another program: beside its threads, across its forks, and on its read-only disks."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import ThreadpoolController

from sae_fknn import FuzzyKNNClassifier, TangentKNNClassifier
from sae_fknn.neighbors import search
from sae_fknn.neighbors.threads import one_blas_thread

POINTS = np.random.default_rng(0).random((700, 100))


@pytest.fixture
def blas_threads():
    """Gives the thread counts of the BLAS libraries, which start at three."""
    import scipy.linalg  # noqa: F401 (loads its BLAS)

    libraries = ThreadpoolController().select(user_api="blas").select(threading_layer="pthreads")
    if not len(libraries):
        pytest.skip("no BLAS with a process-wide limit")
    with libraries.limit(limits=3):
        yield lambda: {library["num_threads"] for library in libraries.info()}


def run(script, **environment):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **environment}
    subprocess.run([sys.executable, "-c", script], check=True, env=environment, timeout=120)


def test_overlapping_searches_give_the_limit_back(blas_threads):
    first, second = one_blas_thread(), one_blas_thread()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    during = blas_threads()
    second.__exit__(None, None, None)
    assert (during, blas_threads()) == ({1}, {3})


@pytest.mark.parametrize("step", ["fit_sketcher", "build_cells", "measure_survivors"])
def test_no_step_of_a_search_leaves_blas_threads_to_spin(blas_threads, monkeypatch, step):
    seen, real = set(), getattr(search, step)
    monkeypatch.setattr(search, step, lambda *job: seen.update(blas_threads()) or real(*job))
    search.nearest(POINTS, POINTS, 3)
    assert (seen, blas_threads()) == ({1}, {3})


@pytest.mark.parametrize("model", [FuzzyKNNClassifier(), TangentKNNClassifier(shortlist=5)])
def test_threads_share_one_estimator(blas_threads, model):
    model.fit(POINTS, np.arange(700) % 3)
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(model.predict_proba, [POINTS[:300] + 0.1] * 4))
    np.testing.assert_array_equal(answers, [model.predict_proba(POINTS[:300] + 0.1)] * 4)
    assert blas_threads() == {3}


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_forked_child_searches_even_if_its_parent_was_in_a_search():
    script = """
import multiprocessing, numpy as np, threadpoolctl
from sae_fknn.neighbors.search import nearest
from sae_fknn.neighbors.threads import one_blas_thread

def search():
    points = np.random.default_rng(0).random((1000, 400))
    nearest(points, points[:100], 3)
    return [library["num_threads"] for library in threadpoolctl.threadpool_info()]

def in_child():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(search).get(30)

limits = search()
assert in_child() == limits
with one_blas_thread():
    assert in_child() == limits
assert search() == limits
"""
    run(script, OMP_NUM_THREADS="2")


def test_loops_compile_where_no_cache_can_be_written():
    script = """
import tempfile

def refuse(*args, **kwargs):
    raise PermissionError

tempfile.TemporaryFile = refuse  # how numba tries each folder
import sae_fknn.neighbors.tangent, sae_fknn.perceptron
from sae_fknn.neighbors.search import nearest
assert nearest([[0], [3]], [[2]], 1).indices.tolist() == [[1]]
"""
    run(script)
