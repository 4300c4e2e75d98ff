"""`python -m benchmarks.tables FOLDER`: accuracy and CPU time on each CSV file there, beside six peers."""

import argparse
import logging
import time
import warnings
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.model_selection import StratifiedKFold
from tqdm import tqdm

from benchmarks.table_peers import PEERS
from sae_fknn import SAEFKNNClassifier
from sae_fknn.scores import brier_scores

Makers = dict[str, Callable[[], Any]]
OURS: Makers = {"ours": SAEFKNNClassifier}
# One dense network in place of the ensemble: trained for the vote from either start, or to reconstruct.
VARIANTS: Makers = {
    "pretrained": partial(SAEFKNNClassifier, pretrain_epochs=5),
    "unpretrained": partial(SAEFKNNClassifier, finetune_settings={"pretrained": False}),
    "paper": partial(SAEFKNNClassifier, neighborhood=0),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tables")
    parser.add_argument("folder", type=Path, help="of .csv or .csv.gz files")
    parser.add_argument("--label", default="class", help="the label column (default: class)")
    parser.add_argument("--variants", action="store_true", help="the RBM stacks in place of the peers")
    arguments = parser.parse_args()
    found = sorted([*arguments.folder.glob("*.csv"), *arguments.folder.glob("*.csv.gz")])
    paths = [path for path in found if arguments.label in pd.read_csv(path, nrows=0)]
    if not paths:
        parser.error(f"{arguments.folder} holds no CSV file with a column {arguments.label!r}")
    for path in sorted(set(found) - set(paths)):
        print(f"{path.name} has no column {arguments.label!r}, and is left out.")
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    makers = OURS | (VARIANTS if arguments.variants else PEERS)
    for make in makers.values():  # imports and compilation are no part of any one table's time
        make().fit(pd.DataFrame({"x": np.sin(np.arange(40))}), np.arange(40) % 2)

    results = []
    for path in tqdm(paths, unit="table", disable=None):
        rows = pd.read_csv(path)
        labels, table = pd.factorize(rows.pop(arguments.label), sort=True)[0], path.name.partition(".csv")[0]
        results += [{"table": table, "model": name} | scores(makers[name], rows, labels) for name in makers]
    print_comparison(pd.DataFrame(results))


def scores(make: Callable[[], Any], rows: pd.DataFrame, labels: np.ndarray) -> dict[str, float]:
    """On stratified fifths. A large table has test rows enough in one or two of them."""
    n_folds = 1 if len(rows) >= 8000 else 2 if len(rows) >= 2000 else 5
    folds = islice(StratifiedKFold(5, shuffle=True, random_state=0).split(rows, labels), n_folds)
    memberships, is_tested, seconds = np.zeros((len(rows), labels.max() + 1)), np.zeros(len(rows), bool), 0.0
    for train, test in folds:
        start = time.process_time()
        answers = make().fit(rows.iloc[train], labels[train]).predict_proba(rows.iloc[test])
        seconds += time.process_time() - start
        memberships[np.ix_(test, np.unique(labels[train]))], is_tested[test] = answers, True
    memberships, truth = memberships[is_tested], labels[is_tested]
    is_right = memberships.argmax(1) == truth
    return {
        "error": round(100 * np.mean(~is_right), 2),
        "brier": brier_scores(memberships, truth).mean(),
        "calibration": calibration_error(memberships.max(1), is_right),
        "seconds": seconds / n_folds,
    }


def calibration_error(confidences: np.ndarray, is_right: np.ndarray) -> float:
    """How far the share of right answers lies from the confidence, within ten equal steps of confidence."""
    excess = np.histogram(confidences, np.linspace(0, 1, 11), weights=confidences - is_right)[0]
    return np.abs(excess).sum() / len(confidences)


def print_comparison(results: pd.DataFrame) -> None:
    results["rank"] = results.groupby("table")["error"].rank()
    by_model = results.groupby("model", sort=False)
    summary = by_model[["error", "rank", "brier", "calibration"]].mean()
    summary["seconds"] = by_model["seconds"].agg(gmean)
    summary["times ours"] = summary["seconds"] / summary["seconds"]["ours"]
    for title, figure in (("Error in per cent", "error"), ("CPU seconds to fit and predict", "seconds")):
        table = results.pivot(index="table", columns="model", values=figure)[summary.index]
        print(f"{title}\n{table.round(2).to_string()}\n")
    print(f"Means over the tables; that of the seconds is geometric\n{summary.round(4).to_string()}")


if __name__ == "__main__":
    main()
