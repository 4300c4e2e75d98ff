"""`python -m benchmarks.pictures NAME.npz …`: `sae-fknn fit` with no flags, beside classifiers on pixels."""

import argparse
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from benchmarks.commands import run
from sae_fknn import SAEFKNNClassifier

_PEERS = {
    "kNN": (KNeighborsClassifier(), {"n_neighbors": [1, 3, 9]}),
    "SVM": (SVC(), {"C": [1, 10, 100]}),
    "logistic": (LogisticRegression(solver="lbfgs", max_iter=200), {"alpha": [0.1, 1, 10, 100]}),
    "discriminant": (LinearDiscriminantAnalysis("lsqr"), {"shrinkage": [0.01, 0.1, 0.5, 0.9]}),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.pictures")
    parser.add_argument("files", nargs="+", type=Path, help="with X and y, each beside a NAME_test.npz")
    warnings.simplefilter("ignore")
    for path in parser.parse_args().files:
        train, test = np.load(path), np.load(path.with_stem(f"{path.stem}_test"))
        with tempfile.TemporaryDirectory() as folder:
            model, start = Path(folder, "model.safetensors"), time.perf_counter()
            megabytes = run("sae-fknn", "fit", path, "--out", model)
            seconds = time.perf_counter() - start
            scores = {"ours": SAEFKNNClassifier.load(model).score(test["X"], test["y"])}
        scores |= _peer_scores(train["X"], train["y"], test["X"], test["y"])
        errors = ", ".join(f"{name} {100 - 100 * score:.1f}" for name, score in scores.items())
        print(f"{path.stem}: {seconds:.0f} s, {megabytes:.0f} MB. Error in per cent: {errors}", flush=True)


def _peer_scores(
    pictures: np.ndarray, labels: np.ndarray, new: np.ndarray, truth: np.ndarray
) -> dict[str, float]:
    """Each is tuned by three folds."""
    pixels, new = (array.reshape(len(array), -1) / 255 for array in (pictures, new))
    return {
        name: GridSearchCV(peer, grid, cv=3).fit(pixels, labels).score(new, truth)
        for name, (peer, grid) in _PEERS.items()
    }


if __name__ == "__main__":
    main()
