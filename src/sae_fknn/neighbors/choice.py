"""Choosing k and p: the one meaning of `auto`."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from sae_fknn.neighbors.poll import Poll
from sae_fknn.neighbors.references import References
from sae_fknn.neighbors.voting import closeness
from sae_fknn.spec.vote import VoteSettings

KS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100, 140, 200)
PS = (1.05, 1.1, 1.15, 1.2, 1.25, 1.35, 1.5, 2.0, 3.0, 5.0, 10.0)
_USUAL_K, _USUAL_P = 5, 2.0
_AS_GOOD = 1.001  # among losses within this factor of the least, the most usual k and p win
# One row is asked for every few references, within these limits, so choosing costs a small part of training.
_REFERENCES_PER_QUERY, _QUERY_LIMITS = 5, (2000, 10_000)

PollOf = Callable[[np.ndarray, int], Poll]  # for the held-out rows with these numbers, at this depth


def choose_vote(
    settings: VoteSettings,
    references: Sequence[References],
    queries: Sequence[np.ndarray],
    truths: Sequence[np.ndarray],
    class_weights: np.ndarray | None = None,
    crisp: bool = False,
) -> tuple[int, float | None]:
    """The k and p with the fewest errors plus Brier score, where `settings` leave them to `auto`.

    With a distance floor, the Brier score alone decides: it is the steadier judge of such smooth votes.

    Each set of references answers its held-out `queries`. If there are none, the first set answers its own
    rows, leaving one out. A truth of -1 is passed over. p is None for a `crisp` vote.
    """
    if not any((truth >= 0).any() for truth in truths):
        own = references[0]
        return choose_by_polls(settings, [own.poll_others], [own.labels], len(own) - 1, class_weights, crisp)
    polls = [partial(_poll_of, *pair) for pair in zip(references, queries, strict=True)]
    return choose_by_polls(settings, polls, truths, min(map(len, references)), class_weights, crisp)


def choose_by_polls(
    settings: VoteSettings,
    polls: Sequence[PollOf],
    truths: Sequence[np.ndarray],
    n_references: int,
    class_weights: np.ndarray | None = None,
    crisp: bool = False,
) -> tuple[int, float | None]:
    """`choose_vote`, for a caller that may have the neighbours already."""
    ks = [k for k in KS if k <= max(n_references, 1)] if settings.k == "auto" else [settings.k]
    ps: Sequence[float | None] = [None] if crisp else PS if settings.p == "auto" else [settings.p]
    losses = np.zeros((len(ks), len(ps)))
    if losses.size > 1 and n_references:
        depths = [min(k, n_references) for k in ks]  # a fold can be too small for a given k
        most = int(np.clip(n_references // _REFERENCES_PER_QUERY, *_QUERY_LIMITS))
        samples = _sample_weights(truths, class_weights, most)
        for poll_of, truth, weights in zip(polls, truths, samples, strict=True):
            if len(rows := np.flatnonzero(weights)):
                poll = poll_of(rows, depths[-1])
                losses += _losses(poll, truth[rows], weights[rows], depths, ps, class_weights)
    good = np.argwhere(losses <= losses.min() * _AS_GOOD + 1e-9)
    return min(((ks[row], ps[column]) for row, column in good), key=_strangeness)


def _poll_of(references: References, queries: np.ndarray, rows: np.ndarray, depth: int) -> Poll:
    return references.poll(queries[rows], depth)


def _strangeness(vote: tuple[int, float | None]) -> tuple[float, float]:
    k, p = vote
    return abs(np.log(k / _USUAL_K)), abs(np.log(((p or _USUAL_P) - 1) / (_USUAL_P - 1)))


def _sample_weights(
    truths: Sequence[np.ndarray], class_weights: np.ndarray | None, most: int
) -> list[np.ndarray]:
    """What each row counts for; 0 if it is not asked. Of too many rows, each class gives its share."""
    truth = np.concatenate(truths)
    weights = np.where(truth >= 0, 1.0 if class_weights is None else class_weights[truth], 0)
    if np.count_nonzero(weights) > most:
        rng, total = np.random.default_rng(0), weights.sum()
        for label in np.unique(truth[truth >= 0]):
            rows = rng.permutation(np.flatnonzero(truth == label))
            asked = min(len(rows), int(np.ceil(most * weights[rows].sum() / total)))
            weights[rows[:asked]] *= len(rows) / asked
            weights[rows[asked:]] = 0
    return np.split(weights / weights.sum(), np.cumsum([len(part) for part in truths])[:-1])


def _losses(
    poll: Poll,
    truth: np.ndarray,
    weights: np.ndarray,
    ks: Sequence[int],
    ps: Sequence[float | None],
    class_weights: np.ndarray | None,
) -> np.ndarray:
    """(ks, ps). Each k only adds its further neighbours to the totals of the one before."""
    ballots, queries = poll.ballots(), np.arange(len(truth))
    ranks = _class_ranks(ballots.queries, ballots.classes, len(truth), poll.n_classes)
    rank, true_rank = ranks[ballots.queries, ballots.classes], ranks[queries, truth]
    slots, seats = rank * len(truth) + ballots.queries, ballots.queries * ks[-1] + ballots.places
    shares = ballots.amounts / ballots.crowds
    if class_weights is not None:
        shares *= class_weights[ballots.classes]
    steps, n_ranks, ends = [], 0, ballots.places + ballots.crowds
    for done, k in pairwise([0, *ks]):
        due = np.flatnonzero((ballots.places < k) & (ends > done))
        places = np.minimum(ends[due], k) - np.maximum(ballots.places[due], done)
        n_ranks = max(n_ranks, rank[due].max() + 1)
        steps.append((slots[due], seats[due], shares[due] * places, n_ranks))

    losses, distances = np.empty((len(ks), len(ps))), poll.floored_distances
    for column, p in enumerate(ps):
        near = closeness(distances, p).ravel()
        totals = np.zeros((n_ranks + 1, len(truth)))  # the last line, for classes that got no vote, stays 0
        for row, (slot, seat, amount, n_seen) in enumerate(steps):
            np.add.at(totals.reshape(-1), slot, amount * near[seat])
            seen = totals[:n_seen]
            sums = seen.sum(axis=0)
            brier = np.einsum("ij,ij->j", seen, seen) / sums**2 - 2 * totals[true_rank, queries] / sums + 1
            errors = 0 if poll.distance_floor and p else seen.argmax(axis=0) != true_rank
            losses[row, column] = (errors + np.maximum(brier, 0)) @ weights
    return losses


def _class_ranks(queries: np.ndarray, classes: np.ndarray, n_queries: int, n_classes: int) -> np.ndarray:
    """(queries, classes): the order in which each query meets its classes, or -1 for those it never does.

    So a small k touches few totals however many classes there are, and a tie goes to the nearer neighbour.
    """
    pairs, entries = queries * n_classes + classes, np.arange(len(queries))
    ranks = np.full(n_queries * n_classes, len(pairs))
    np.minimum.at(ranks, pairs, entries)
    firsts = np.flatnonzero(ranks[pairs] == entries)
    owners = queries[firsts]
    ranks[:] = -1
    ranks[pairs[firsts]] = np.arange(len(firsts)) - np.searchsorted(owners, np.arange(n_queries))[owners]
    return ranks.reshape(n_queries, n_classes)
