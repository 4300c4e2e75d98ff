"""kNN on a split: validation rows look among the fit rows, test rows among all training rows.

A data set's `values` are the points. Voting on stored polls searches nothing, so it loads no numba.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from sae_fknn.data.dataset import Dataset
from sae_fknn.neighbors.choice import KS, choose_by_polls, choose_vote
from sae_fknn.neighbors.poll import Poll
from sae_fknn.neighbors.references import References
from sae_fknn.neighbors.table import FeatureWeights, check_k
from sae_fknn.neighbors.voting import class_weights
from sae_fknn.spec.vote import VoteSettings
from sae_fknn.storage import under_prefix, with_prefix
from study.knn_settings import KnnSettings
from study.predictions import Predictions


class SplitPolls(NamedTuple):
    val: Poll
    test: Poll

    def to_arrays(self) -> dict[str, np.ndarray]:
        return with_prefix("val", self.val.to_arrays()) | with_prefix("test", self.test.to_arrays())

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], dataset: Dataset) -> Self:
        labels, n_classes = dataset.labels, len(dataset.classes)
        return cls(*(Poll.from_arrays(under_prefix(part, arrays), labels, n_classes) for part in cls._fields))


class Votes(NamedTuple):
    fuzzy: Predictions
    crisp: Predictions


class CurvePoint(NamedTuple):
    k: int
    p: float | None  # None for the crisp vote
    val_error_pct: float


def search_split(dataset: Dataset, depth: int = KS[-1]) -> SplitPolls:
    """Polls to store. By default they are as deep as `auto` looks, unless the fit rows are fewer."""
    points, split, depth = dataset.values, dataset.split, min(depth, dataset.split.n_fit)
    return SplitPolls._make(
        References(points[known], dataset.labels[known], len(dataset.classes)).poll(points[asked], depth)
        for known, asked in ((split.fit, split.val), (split.train, split.test))
    )


def vote_split(dataset: Dataset, settings: KnnSettings, stored: SplitPolls | None = None) -> Votes:
    """Both votes of a `knn` entry."""
    if settings.crisp_k != "auto":
        check_k(settings.crisp_k, dataset.split.n_fit, name="crisp_k")
    return Votes(
        vote_on(dataset, settings, stored),
        vote_on(dataset, settings.crisp, stored, crisp=True, feature_weights=settings.feature_weights),
    )


def vote_on(
    dataset: Dataset,
    settings: VoteSettings,
    stored: SplitPolls | None = None,
    *,
    crisp: bool = False,
    feature_weights: FeatureWeights = None,
) -> Predictions:
    """One vote, with its k and p in `extras`. `stored` saves a search where it can, and changes no result."""
    points, split, labels = dataset.values, dataset.split, dataset.labels
    depth = min(KS[-1], split.n_fit) if settings.k == "auto" else settings.k
    check_k(depth, split.n_fit)
    truth = labels[split.val]
    weights = class_weights(settings.class_weight, labels[split.train], dataset.classes)
    is_plain = not settings.soft_labels and feature_weights is None and (truth >= 0).any()
    if stored and is_plain and depth <= stored.val.neighbors.depth:
        val_poll, test_poll = (replace(poll, distance_floor=settings.distance_floor) for poll in stored)
        polls = [lambda rows, k: val_poll.of_queries(rows).first(k)]
        k, p = choose_by_polls(settings, polls, [truth], split.n_fit, weights, crisp)
        val, test = val_poll.first(k).vote(p, weights), test_poll.first(k).vote(p, weights)
    else:
        options = settings.soft_labels, feature_weights, settings.distance_floor
        fit, train = (
            References(points[rows], labels[rows], len(dataset.classes), *options)
            for rows in (split.fit, split.train)
        )
        k, p = choose_vote(settings, [fit], [points[split.val]], [truth], weights, crisp)
        val, test = fit.vote(points[split.val], k, p, weights), train.vote(points[split.test], k, p, weights)
    predictions = Predictions.on_split(val.labels, test.labels, labels, split, points.shape[1])
    return replace(predictions, extras={"k": k} if p is None else {"k": k, "p": p})


def validation_curve(
    stored: SplitPolls,
    dataset: Dataset,
    ks: Sequence[int],
    ps: Sequence[float],
    settings: VoteSettings | None = None,
) -> list[CurvePoint]:
    """For each k, the error of the crisp vote and then of the fuzzy vote at each p, without soft labels."""
    settings, split = settings or VoteSettings(), dataset.split
    weights = class_weights(settings.class_weight, dataset.labels[split.train], dataset.classes)
    deepest = replace(stored.val, distance_floor=settings.distance_floor)
    return [
        CurvePoint(k, p, 100 * float(np.mean(poll.vote(p, weights).labels != dataset.labels[split.val])))
        for k, poll in zip(ks, map(deepest.first, ks), strict=True)
        for p in (None, *ps)
    ]
