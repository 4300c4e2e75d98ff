"""Which columns matter: how much worse the held-out answers get when one is shuffled."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sae_fknn.model.answers import Classifier
from sae_fknn.scores import brier_scores

_SHOWN = 5
_GROUPS = 64  # shuffles in a round. More columns are shuffled in groups, and the weightiest groups are split
_MOST_ROWS = 1000
_MOST_VALUES = 1 << 18
_MOST_PAIRS = 4e8  # of a row and a reference, in one shuffle


class Trial(NamedTuple):
    """A model, and rows that it never saw."""

    classifier: Classifier
    values: np.ndarray
    truth: np.ndarray


def weightiest_columns(trials: Sequence[Trial], seed: int) -> list[dict[str, Any]]:
    generator, model = np.random.default_rng(seed), trials[0].classifier.model
    n_columns = model.schema.n_features
    n_rows = max(50, min(_MOST_ROWS, _MOST_VALUES // n_columns, int(_MOST_PAIRS / len(model.codes))))
    samples = []
    for classifier, values, truth in trials:
        rows = generator.permutation(len(values))[: n_rows // len(trials)]
        samples.append(Trial(classifier, values[rows], truth[rows]))

    columns = np.arange(n_columns)
    while True:
        groups = np.array_split(columns, min(len(columns), _GROUPS))
        # The first shuffles nothing.
        scores = np.hstack([_brier_scores(sample, [columns[:0], *groups]) for sample in samples]).mean(1)
        rises = scores[1:] - scores[0]
        order = np.argsort(-rises, kind="stable")
        if len(groups) == len(columns):
            break
        columns = np.concatenate([groups[i] for i in order[: 2 * _SHOWN]])
    names = model.schema.columns or [f"feature {number + 1}" for number in range(n_columns)]
    return [
        {"column": names[columns[i]], "brier_rise": rise}
        for i in order[:_SHOWN]
        if (rise := round(float(rises[i]), 3)) > 0
    ]


def _brier_scores(sample: Trial, groups: list[np.ndarray]) -> np.ndarray:
    """(groups, rows). The rows are in random order, so each takes the cells of the one before it."""
    shuffled = np.repeat(sample.values[None], len(groups), axis=0)
    for copy, columns in zip(shuffled, groups, strict=True):
        copy[:, columns] = np.roll(copy[:, columns], 1, axis=0)
    memberships = sample.classifier.classify(shuffled.reshape(-1, shuffled.shape[2])).memberships
    return brier_scores(memberships, np.tile(sample.truth, len(groups))).reshape(len(groups), -1)
