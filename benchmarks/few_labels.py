"""`python -m benchmarks.few_labels FILE …`: errors with few labels, beside two methods on a graph."""

import argparse
import logging
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.neighbors import kneighbors_graph
from sklearn.semi_supervised import LabelSpreading

from sae_fknn import SAEFKNNClassifier, StackedAutoencoder
from sae_fknn.data.readers.read import read_labelled
from sae_fknn.data.scaling import fit_scaling
from sae_fknn.spec.data import ReadOptions

_MOST_ROWS, _TRAINING_SHARE = 6000, 0.7
_NEIGHBORS, _POISSON_STEPS = 10, 300


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.few_labels")
    parser.add_argument(
        "files", nargs="+", type=Path, help="CSV tables with a column `class`, or .npz pictures"
    )
    parser.add_argument("--labels", type=int, nargs="+", default=[5, 20], help="in each class")
    parser.add_argument("--draws", type=int, default=3)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    results = pd.DataFrame(
        {"data": path.name.partition(".")[0], "labels": count} | found
        for path in arguments.files
        for count in arguments.labels
        for draw in range(arguments.draws)
        if (found := errors(path, count, draw))
    )
    means = results.groupby(["labels", "data"]).mean()
    print(f"Error in per cent\n{means.round(1).to_string()}\n\n{means.groupby('labels').mean().round(1)}")


def errors(path: Path, count: int, draw: int) -> dict[str, float]:
    """Nothing if most rows would keep their label. The peers have the test rows in their graph."""
    is_table = path.suffix != ".npz"
    samples, _ = read_labelled(path, ReadOptions(label="class" if is_table else None))
    rows = np.random.default_rng(draw).permutation(len(samples.values))[:_MOST_ROWS]
    assert samples.labels is not None
    truth, n = pd.factorize(samples.labels[rows])[0], round(_TRAINING_SHARE * len(rows))
    is_known = (pd.Series(truth).groupby(truth).cumcount().to_numpy() < count) & (np.arange(len(rows)) < n)
    if is_known.sum() > n / 2:
        return {}
    labels, values = np.where(is_known, truth, -1), samples.values[rows]
    if shape := samples.schema.image_shape:
        given = values.reshape(-1, *shape)
        points = StackedAutoencoder(image_shape=shape, patches=True).fit_transform(values)
    else:
        given = pd.read_csv(path).drop(columns="class").iloc[rows]
        points = fit_scaling(values, "auto", samples.schema).apply(values)

    def error(answers: np.ndarray) -> float:
        return 100 * float(np.mean(answers != truth[n:]))

    spreadings = (
        LabelSpreading("knn", n_neighbors=_NEIGHBORS, alpha=alpha, max_iter=100) for alpha in (0.2, 0.9)
    )
    return {
        "ours": error(SAEFKNNClassifier(unlabeled=-1).fit(given[:n], labels[:n]).predict(given[n:])),
        "labelled alone": error(SAEFKNNClassifier().fit(given[is_known], truth[is_known]).predict(given[n:])),
        "spreading": min(error(peer.fit(points, labels).transduction_[n:]) for peer in spreadings),
        "Poisson": error(_poisson_learning(points, labels)[n:]),
    }


def _poisson_learning(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """As Calder, Cook, Thorpe and Slepčev (2020) give it: a fixed-point iteration on Gaussian weights."""
    weights = kneighbors_graph(points, _NEIGHBORS, mode="distance")
    distances = weights.data.reshape(-1, _NEIGHBORS)
    weights.data = np.exp(-4 * (distances / distances.max(1, keepdims=True).clip(1e-12)) ** 2).ravel()
    weights = weights + weights.T
    sources = (labels[:, None] == np.arange(labels.max() + 1)).astype(float)
    sources[labels >= 0] -= sources[labels >= 0].mean(0)
    degrees, scores = np.asarray(weights.sum(1)), np.zeros(sources.shape)
    for _ in range(_POISSON_STEPS):
        scores = (sources + weights @ scores) / degrees
    return scores.argmax(1)


if __name__ == "__main__":
    main()
