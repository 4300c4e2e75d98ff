"""Fit a model, and say how it will do on new rows."""

import logging
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from sae_fknn.data.dataset import Dataset
from sae_fknn.data.prepare import labelled_rows
from sae_fknn.data.readers.samples import Samples
from sae_fknn.data.splits import folds
from sae_fknn.model.answers import Classifier
from sae_fknn.model.file import Model
from sae_fknn.model.fitting import fit_model, validation_folds, vote_for
from sae_fknn.model.importance import Trial, weightiest_columns
from sae_fknn.model.training import training_rows
from sae_fknn.neighbors.poll import Vote
from sae_fknn.neighbors.references import References
from sae_fknn.scores import all_scores, error_figures
from sae_fknn.spec.data import DataSettings
from sae_fknn.spec.defaults import network_for
from sae_fknn.spec.options import Options
from sae_fknn.spec.vote import VoteSettings

_log = logging.getLogger(__name__)
FOLDS = 5
_SUREST_PCT = (50, 80, 95)
# Data within both limits is small: a test split would cost rows that the model needs, and say little.
_SMALL_ROWS, _SMALL_VALUES = 5000, 1 << 22
_SCORED_PICTURES = 400  # convolutions take long to train, so only enough folds for about this many are scored
_UNLABELLED_PICTURES, _EFFORT_OF_FOLDS = 15_000, 0.5  # what the folds share, if some pictures have no label
# Scoring costs test rows × references, and this many rows already give the error to ±0.7 points.
_MOST_TEST_ROWS = 20_000


def settings_to_assess(
    train: Samples, test: Samples | None, settings: DataSettings, options: Options
) -> DataSettings:
    """Small data gets no test split unless one is asked for, since `assess` cross-validates it."""
    n_rows = len(labelled_rows(train)[0])
    is_small = n_rows <= _SMALL_ROWS and (
        options.backbone or n_rows * train.schema.n_features <= _SMALL_VALUES
    )
    return (
        settings.model_copy(update={"test": 0})
        if is_small and test is None and settings.test is None
        else settings
    )


def assess(model: Model, dataset: Dataset, settings: DataSettings, options: Options) -> dict[str, Any]:
    """On the test rows. Without any, the whole of fitting is repeated for each fold, choices and all."""
    if dataset.split.n_test:
        parts, method = [(model, dataset)], "held-out"
    else:
        parts, count = [], FOLDS
        if network_for(options, dataset.image_shape) == "conv":
            count = max(1, min(round(FOLDS * _SCORED_PICTURES / len(dataset.labels)), FOLDS))
            if n_unlabelled := len(dataset.unlabelled.values):
                some = training_rows(n_unlabelled, _UNLABELLED_PICTURES // count, options.seed)
                dataset = replace(dataset, unlabelled=dataset.unlabelled.of_rows(some))
                options = options.with_share_of_effort(_EFFORT_OF_FOLDS / count)
        method = "cross-validated" if count > 1 else "held-out"
        for number, part in enumerate(cross_validation(dataset, settings, options.seed, count), 1):
            _log.info("Cross-validating: fold %d of %d.", number, count)
            parts.append((fit_model(part, settings, options, is_final=False), part))

    trials, raw_answers, groups = [], [], []
    for fitted, part in parts:
        rows = training_rows(part.split.n_test, _MOST_TEST_ROWS, options.seed)
        if part.split.n_test > _MOST_TEST_ROWS:
            _log.info(
                "Scoring a sample of %s of the %s test rows.",
                f"{_MOST_TEST_ROWS:,}",
                f"{part.split.n_test:,}",
            )
        values, truth, own_groups = (
            array[part.split.test][rows] for array in (part.values, part.labels, part.groups)
        )
        trials.append(Trial(Classifier(fitted, options.device), values, truth))
        raw_answers.append(_raw_knn(part, values))
        groups.append(own_groups)
    answers = Vote.joined(trial.classifier.classify(trial.values) for trial in trials)
    truth = np.concatenate([trial.truth for trial in trials])
    return {
        "method": method,
        **scores_of(model, answers, truth, np.concatenate(groups)),
        "raw_knn_error_pct": error_figures(np.concatenate(raw_answers), truth)["error_pct"],
        "columns": [] if dataset.schema.image_shape else weightiest_columns(trials, options.seed),
    }


def scores_of(model: Model, answers: Vote, truth: np.ndarray, groups: np.ndarray) -> dict[str, Any]:
    largest_class, n_distinct = (
        int(np.bincount(model.labels[len(model.inferred) :]).argmax()),
        len(np.unique(groups)),
    )
    scores = all_scores(answers.labels, truth, model.classes, largest_class, n_distinct)
    return scores | {"surest": [_among_surest(answers, truth, share) for share in _SUREST_PCT]}


def _among_surest(answers: Vote, truth: np.ndarray, share_pct: int) -> dict[str, float]:
    """A threshold cannot part answers that tie, so it may keep more than the share."""
    sureness = answers.memberships.max(1)
    # Rounded down, so that the printed threshold keeps just these rows.
    threshold = math.floor(1e4 * np.sort(sureness)[-math.ceil(len(truth) * share_pct / 100)]) / 1e4
    kept = sureness >= threshold
    figures = error_figures(answers.labels[kept], truth[kept])
    return {
        "share_pct": share_pct,
        "membership": threshold,
        "kept_pct": round(100 * kept.mean(), 2),
        **figures,
    }


def cross_validation(
    dataset: Dataset, settings: DataSettings, seed: int, count: int = FOLDS
) -> Iterator[Dataset]:
    fold_of = folds(dataset.labels, dataset.groups, FOLDS, seed)
    rows = np.arange(len(fold_of))
    is_fit = rows < dataset.split.n_fit
    for held in fold_of == np.unique(fold_of)[:count, None]:
        yield dataset.resplit(rows[is_fit & ~held], rows[~is_fit & ~held], rows[held], settings.scaling)


def _raw_knn(dataset: Dataset, queries: np.ndarray) -> np.ndarray:
    """Crisp kNN on the scaled input, with k chosen as the model's is."""
    split, n_classes = dataset.split, len(dataset.classes)
    points, labels = dataset.inputs(split.train), dataset.labels[split.train]
    k, _ = vote_for(
        VoteSettings(), validation_folds(points, split.n_val), labels, n_classes, None, crisp=True
    )
    return References(points, labels, n_classes).vote(dataset.scaling.apply(queries), k, None).labels
