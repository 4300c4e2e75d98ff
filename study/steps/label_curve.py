"""Test errors with few labels: of the defaults of `sae-fknn fit`, and of two peers on the scaled input."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.semi_supervised import LabelSpreading

from sae_fknn.data.dataset import Dataset
from sae_fknn.data.origins import Origins
from sae_fknn.model.answers import Classifier
from sae_fknn.model.fitting import fit_model
from sae_fknn.neighbors.references import References
from sae_fknn.neighbors.search import NeighborIndex
from sae_fknn.scores import error_figures
from sae_fknn.spec.data import DataSettings
from sae_fknn.spec.options import Options
from study.hidden_labels import with_few_labels
from study.prepared import load_prepared

# No label is left to choose by. So that the peers lose nothing by that, each gets its best on the test rows.
_KS, _ALPHAS = (1, 3, 5), (0.2, 0.9, 0.99)
_NEIGHBORS = 10


def rows(name: str, order: Mapping[str, Any]) -> Iterator[dict[str, float]]:
    """One for each draw of the labels."""
    whole = load_prepared(name)[0]
    whole = replace(whole, origins=Origins.of(len(whole.values)))
    settings, options = DataSettings(scaling=order["scaling"]), Options(**order["options"])
    queries, truth, graph = (
        whole.values[whole.split.test],
        whole.labels[whole.split.test],
        _graph(whole.inputs()),
    )

    def least_error(*answers: np.ndarray) -> float:
        return min(error_figures(labels, truth)["error_pct"] for labels in answers)

    for draw, count in enumerate(order["counts"]):
        few = with_few_labels(whole, count, 0, settings.scaling, draw).rescaled(settings.scaling)
        model = fit_model(few, settings, options, verbose=True, is_final=False)
        known = few.origins.places[few.split.train]
        raw = References(few.inputs(few.split.train), whole.labels[known], len(few.classes))
        yield {
            "labels_per_class": count,
            "error_pct": least_error(Classifier(model, options.device).classify(queries).labels),
            "raw_knn_error_pct": least_error(
                *(raw.vote(few.inputs(few.split.test), min(k, len(raw)), None).labels for k in _KS)
            ),
            "label_spreading_error_pct": least_error(
                *(_spread(graph, whole, known, alpha) for alpha in _ALPHAS)
            ),
        }


def _graph(points: np.ndarray) -> sparse.csr_matrix:
    """Of all rows, the test rows too. One serves every draw."""
    near = NeighborIndex(points).nearest(points, min(_NEIGHBORS, len(points))).indices
    joined = sparse.csr_matrix(
        (np.ones(near.size), near.ravel(), np.arange(0, near.size + 1, near.shape[1])), (len(near),) * 2
    )
    return joined + joined.T


def _spread(graph: sparse.csr_matrix, dataset: Dataset, known: np.ndarray, alpha: float) -> np.ndarray:
    labels = np.full(len(dataset.labels), -1)
    labels[known] = dataset.labels[known]
    spreading = LabelSpreading(lambda *_: graph, alpha=alpha, max_iter=300)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return spreading.fit(np.zeros((len(labels), 1)), labels).transduction_[dataset.split.test]
