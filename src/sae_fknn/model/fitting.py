"""The whole method on a prepared data set: train, choose the vote, and score beside kNN on the raw input."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sae_fknn.data.dataset import Dataset
from sae_fknn.model.file import Model
from sae_fknn.model.training import train_network
from sae_fknn.neighbors.table import Neighbors, check_k
from sae_fknn.neighbors.voting import crisp_memberships, fuzzy_memberships, winners
from sae_fknn.spec.defaults import Recipe
from sae_fknn.spec.options import TrainingOptions, VoteOptions
from sae_fknn.spec.vote import KnnSettings
from study.predictions import Predictions
from study.split_votes import crisp_predictions, fuzzy_predictions, search_split, soft_labels_of

_log = logging.getLogger(__name__)
# Among equals the first wins, so the usual values lead.
_KS = (5, 3, 7, 10, 15, 20, 1)
_PS = (2.0, 1.5, 3.0, 1.2)
_MOST_TEST_ROWS = 20_000


@dataclass(frozen=True)
class Fitted:
    model: Model
    recipe: Recipe
    predictions: Predictions


def fit_model(
    dataset: Dataset,
    options: TrainingOptions,
    vote: VoteOptions,
    read_options: dict[str, Any],
    *,
    verbose: bool = False,
) -> Fitted:
    split, labels = dataset.split, dataset.labels
    check_k(vote.k or 1, split.n_fit, "rows to fit on")
    check_k(vote.soft_labels or 1, split.n_fit - 1, "other rows to fit on", "soft_labels")
    network, recipe, _ = train_network(
        dataset.values[split.fit],
        labels[split.fit],
        dataset.scaling,
        dataset.schema.image_shape,
        options,
        verbose=verbose,
    )
    _log.info("Encoding, and choosing the vote on %s validation rows.", f"{split.n_val:,}")
    codes = network.encode(dataset.values, dataset.scaling, options.device)
    ks = [vote.k] if vote.k else [k for k in _KS if k <= split.n_fit]
    table = search_split(codes, split, max(ks))
    soft = soft_labels_of(codes[split.fit], labels[split.fit], vote.soft_labels)

    def loss(k: int, p: float) -> float:
        found = table.val.first(k)
        return _validation_loss(
            fuzzy_memberships(found, labels, len(dataset.classes), p, soft), found, dataset
        )

    k, p = min(((k, p) for k in ks for p in ([vote.p] if vote.p else _PS)), key=lambda pair: loss(*pair))
    settings = KnnSettings(k=k, p=p, soft_labels=vote.soft_labels)
    model = Model.of(network.to_storage(), dataset, codes[split.train], settings, read_options)
    return Fitted(model, recipe, fuzzy_predictions(codes, labels, split, k, p, vote.soft_labels, table))


def raw_knn(dataset: Dataset) -> tuple[int, Predictions]:
    """Crisp kNN on the scaled input, and the k that the validation rows chose for it."""
    inputs, split, labels = dataset.inputs(), dataset.split, dataset.labels
    table = search_split(inputs, split, max(_KS))

    def loss(k: int) -> float:
        found = table.val.first(k)
        return _validation_loss(crisp_memberships(found, labels, len(dataset.classes)), found, dataset)

    k = min((k for k in _KS if k <= table.depth), key=loss)
    return k, crisp_predictions(inputs, labels, split, k, table=table)


def with_bounded_test(dataset: Dataset, seed: int) -> Dataset:
    """Scoring costs test rows × references, and this many rows already give the error to ±0.7 points."""
    split = dataset.split
    if split.n_test <= _MOST_TEST_ROWS:
        return dataset
    _log.info("Scoring a sample of %s of the %s test rows.", f"{_MOST_TEST_ROWS:,}", f"{split.n_test:,}")
    sample = np.random.default_rng(seed).choice(split.n_test, _MOST_TEST_ROWS, replace=False)
    rows = np.concatenate([np.arange(split.test.start), split.test.start + sample])
    split = replace(split, n_test=_MOST_TEST_ROWS)
    return replace(dataset, values=dataset.values[rows], labels=dataset.labels[rows], split=split)


def _validation_loss(memberships: np.ndarray, found: Neighbors, dataset: Dataset) -> float:
    """Errors plus the Brier score, which still tells votes apart when the validation rows are few."""
    truth = dataset.labels[dataset.split.val]
    errors = np.count_nonzero(winners(memberships, found, dataset.labels) != truth)
    misses = memberships - (truth[:, None] == np.arange(memberships.shape[1]))
    return errors + float(np.square(misses).sum())
