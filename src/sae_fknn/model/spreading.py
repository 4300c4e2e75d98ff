"""Infer labels for the unlabelled rows.

Neither a graph nor a classifier of the labelled rows wins on all data. So their scores are added, with the
weights under which held-out labels are likeliest.
"""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from sae_fknn.data.dataset import Dataset, Unlabelled
from sae_fknn.data.splits import folds
from sae_fknn.model.opinions import first_opinion
from sae_fknn.model.training import training_rows
from sae_fknn.neighbors.graph import Graph
from sae_fknn.spec.options import Options

_MOST_ROWS, _MOST_SCORES = 60_000, 1 << 23  # that are unlabelled, and of rows × classes
_LEAKS = (0.3, 0.02, 0.0003)
# The weights of the classifier, of the classes' sizes and of each leak, where the labels are too few to say.
_USUAL_WEIGHTS, _PULL = np.array([0.35, 0.2, 0.2, 0.5, 0.5]), 1.0
_FOLDS = 5
_RECOUNTS, _STEADYING_ROWS = 3, 50  # more recounts would feed on their own errors
_AGREEMENT = 2.0  # the weight of the neighbours' memberships, in a last step
_LEAST_MEMBERSHIP = 0.01  # smaller ones would only slow the vote


def inferred_memberships(dataset: Dataset, options: Options) -> tuple[Unlabelled, np.ndarray]:
    """From the labels of the fit rows alone. Of very many unlabelled rows, a seeded sample is given back."""
    fit, n_classes = dataset.split.fit, len(dataset.classes)
    most = min(_MOST_ROWS, _MOST_SCORES // n_classes)
    others = dataset.unlabelled.of_rows(training_rows(len(dataset.unlabelled.values), most, options.seed))
    labels = dataset.labels[fit]
    opinion = first_opinion(dataset, np.concatenate([dataset.values[fit], others.values]), options)
    graph, fold_of = Graph(opinion.points), folds(labels, dataset.groups[fit], _FOLDS, options.seed)
    sizes = np.log(np.bincount(labels, minlength=n_classes) + 0.5)
    voices = [
        (opinion.scores, opinion.held_out),
        (sizes, sizes),
        *_diffusions(graph, labels, fold_of, n_classes),
    ]
    weights = _weights(np.stack(np.broadcast_arrays(*(held for _, held in voices)), -1), labels)
    scores = np.asarray(sum(weight * voice for weight, (voice, _) in zip(weights, voices, strict=True)))
    scores = _for_true_sizes(scores, fit.stop, log_softmax(sizes))
    memberships = softmax(scores, 1)
    memberships[fit] = labels[:, None] == np.arange(n_classes)
    memberships = softmax(scores + _AGREEMENT * graph.smoothed(memberships), 1)[fit.stop :]
    memberships *= memberships >= _LEAST_MEMBERSHIP * memberships.max(1, keepdims=True)
    return others, memberships / memberships.sum(1, keepdims=True)


def _for_true_sizes(scores: np.ndarray, n_labelled: int, log_shares: np.ndarray) -> np.ndarray:
    """People label as many of a rare class as of a common one, so the unlabelled rows correct the shares."""
    shift = np.zeros(len(log_shares))
    for _ in range(_RECOUNTS):
        shift = (
            np.log(softmax(scores[n_labelled:] + shift, 1).sum(0) + _STEADYING_ROWS * np.exp(log_shares))
            - log_shares
        )
    return scores + shift


def _diffusions(
    graph: Graph, labels: np.ndarray, fold_of: np.ndarray, n_classes: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each leak, the scores of all rows, and those of the labelled rows while they were held out."""
    rows = np.arange(len(labels))
    for leak in _LEAKS:
        scores, held_out = graph.diffused(rows, labels, n_classes, leak), np.zeros((len(rows), n_classes))
        for held in fold_of == np.unique(fold_of)[:, None]:
            held_out[held] = graph.diffused(rows[~held], labels[~held], n_classes, leak)[rows[held]]
        # Scores fall by orders of magnitude away from the labels. Faint ones should still have a say.
        usual = np.quantile(scores.var(1), 0.2) + 1e-30
        yield scores / _spread(scores, usual), held_out / _spread(held_out, usual)


def _spread(scores: np.ndarray, usual: float) -> np.ndarray:
    return np.sqrt(scores.var(1, keepdims=True) + usual)


def _weights(voices: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """`voices` is (rows, classes, voices). A row that is alone in its class cannot be held out."""
    is_judge = np.bincount(labels)[labels] > 1
    voices, truth = voices[is_judge], labels[is_judge, None] == np.arange(voices.shape[1])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        chances, away = log_softmax(voices @ weights, 1), weights - _USUAL_WEIGHTS
        slope = np.einsum("rc,rcv->v", np.exp(chances) - truth, voices) + 2 * _PULL * away
        return _PULL * away @ away - chances[truth].sum(), slope

    if not is_judge.any():
        return _USUAL_WEIGHTS
    return minimize(loss, _USUAL_WEIGHTS, jac=True, bounds=[(0, None)] * len(_USUAL_WEIGHTS)).x
