"""Exact search against faiss and scikit-learn, and the paper's claim that codes classify more cheaply."""

import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

from benchmarks.inputs import mnist, mnist_codes
from benchmarks.timing import race, report, require
from sae_fknn import FuzzyKNNClassifier
from sae_fknn.data.dataset import Dataset
from sae_fknn.neighbors.search import nearest
from sae_fknn.network.network import Network
from study import paths
from study.training import load_trained

K = 10


def search(repeats: int) -> None:
    noise = np.random.default_rng(0).random((70_000, 784), np.float32)
    codes = mnist_codes().values
    _compare("pixels", mnist().inputs(), repeats)
    _compare("codes", codes, repeats, trees=True)
    _compare("uniform noise", np.ascontiguousarray(noise[:, :30]), repeats)
    _compare("uniform noise", noise, repeats)


def _compare(what: str, points: np.ndarray, repeats: int, trees: bool = False) -> None:
    import faiss

    references, queries = points[:60_000], points[60_000:]

    def flat_index(_: int) -> np.ndarray:
        index = faiss.IndexFlatL2(references.shape[1])
        index.add(references)
        return index.search(queries, K)[1]

    def scikit_learn(algorithm: str) -> Callable[[int], np.ndarray]:
        finder = NearestNeighbors(n_neighbors=K, algorithm=algorithm, n_jobs=-1)
        return lambda _: finder.fit(references).kneighbors(queries, return_distance=False)

    nearest(references, queries[:1000], K)  # compiles
    contestants = {"ours": lambda _: nearest(references, queries, K).indices, "faiss": flat_index}
    timings = race(contestants | {"scikit-learn, brute": scikit_learn("brute")}, repeats)
    if trees:  # too far behind to need repeats
        timings |= race({f"scikit-learn, {tree}": scikit_learn(tree) for tree in ("kd_tree", "ball_tree")}, 1)
    checked = slice(0, None, 100)
    exact = cdist(queries[checked], references, "sqeuclidean").argsort(axis=1, kind="stable")[:, :K]
    ours = timings["ours"].results[0]
    shares = {name: np.mean(timed.results[0] == ours) for name, timed in timings.items() if name != "ours"}
    title = f"{K} neighbours, {len(queries):,} × {len(references):,} × {references.shape[1]}, {what}"
    report(title, timings, {name: f"{share:.3%} the same as ours" for name, share in shares.items()})
    require(np.array_equal(ours[checked], exact), "ours differ from a float64 brute force")
    require(min(shares.values()) > 0.99, "a peer found other neighbours")


def claim_d(repeats: int) -> None:
    dataset, codes = mnist(), mnist_codes()
    split, network = dataset.split, load_trained(paths.network("mnist")).network
    pixels = dataset.inputs()

    def classify(points: np.ndarray, queries: np.ndarray) -> np.ndarray:
        return FuzzyKNNClassifier(5).fit(points[split.train], dataset.labels[split.train]).predict(queries)

    def encode(rows: slice) -> np.ndarray:
        return network.encode(dataset.values[rows], dataset.scaling, "cpu")

    contestants: dict[str, Callable[[int], Any]] = {
        "pixels": lambda _: classify(pixels, pixels[split.test]),
        "ours: codes": lambda _: classify(codes.values, codes.values[split.test]),
        "ours: codes, encoding the queries": lambda _: classify(codes.values, encode(split.test)),
        "ours: codes, encoding the references too": lambda _: classify(
            encode(split.train), encode(split.test)
        ),
    }
    notes = {}
    for name, contestant in contestants.items():
        held = _held_bytes(name, pixels, codes, network)
        tracemalloc.start()
        contestant(0)
        notes[name] = (
            f"holds {held / 1e6:.0f} MB; {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB more at its peak"
        )
        tracemalloc.stop()
    report("Claim D: fuzzy kNN on MNIST's 10,000 test rows", race(contestants, repeats), notes)


def _held_bytes(name: str, pixels: np.ndarray, codes: Dataset, network: Network) -> int:
    encoder = 4 * network.n_weights if "encoding" in name else 0  # float32
    return (pixels if name == "pixels" else codes.values)[codes.split.train].nbytes + encoder
