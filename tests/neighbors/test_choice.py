import numpy as np
import pytest
from scipy.spatial.distance import cdist

from sae_fknn.neighbors import choice
from sae_fknn.neighbors.choice import KS, PS, choose_vote
from sae_fknn.neighbors.references import References
from sae_fknn.neighbors.voting import class_weights
from sae_fknn.spec.vote import VoteSettings
from tests.neighbors.plain_votes import plain_keller, plain_vote

AUTO = VoteSettings()


def noisy(rows, n_classes=3, seed=0, flags=False):
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, n_classes, rows)
    points = rng.normal(size=(n_classes, 5))[labels] + rng.normal(size=(rows, 5))
    return (points > 0) * 1.0 if flags else points, labels


def plain_loss(all_distances, matrix, truth, k, p, weights, counts_errors=True):
    loss = 0
    for distances, label in zip(all_distances, truth, strict=True):
        winner, memberships = plain_vote(distances, matrix, k, p, weights)
        miss = (
            counts_errors * (winner != label) + np.square(memberships - np.eye(matrix.shape[1])[label]).sum()
        )
        loss += miss * (1 if weights is None else weights[label])
    return loss


@pytest.mark.parametrize("flags", [False, True])
@pytest.mark.parametrize(
    ("crisp", "soft", "floor", "weights", "held_out"),
    [
        (False, 0, 0, None, 2),
        (True, 0, 0, None, 1),
        (False, 0, 4, None, 1),
        (False, 3, 0, np.arange(1.0, 7), 1),
        (False, 0, 0, None, 0),
    ],
)
def test_the_choice_has_the_least_loss(flags, crisp, soft, floor, weights, held_out):
    points, labels = noisy(60, 6, flags=flags)
    odd = np.arange(60) % 2 == 1
    folds = [(odd, ~odd), (~odd, odd)][:held_out] or [(odd, odd)]
    losses = {(k, p): 0 for k in KS if k <= 30 - (not held_out) for p in ([None] if crisp else PS)}
    for known, asked in folds:
        matrix, distances = np.eye(6)[labels[known]], cdist(points[asked], points[known])
        if soft:
            matrix = plain_keller(cdist(points[known], points[known]), matrix, soft)
        if not held_out:
            np.fill_diagonal(distances, np.inf)
        for k, p in losses:
            losses[k, p] += plain_loss(
                np.hypot(distances, floor), matrix, labels[asked], k, p, weights, not floor
            )
    references = [References(points[known], labels[known], 6, soft, None, floor) for known, _ in folds]
    queries, truths = ([array[asked] for _, asked in folds[:held_out]] for array in (points, labels))
    chosen = choose_vote(AUTO, references, queries, truths, weights, crisp)
    assert losses[chosen] <= min(losses.values()) * 1.001


def test_a_given_k_or_p_stays_even_if_a_fold_is_too_small_for_it():
    points, labels = noisy(40)
    fold = [References(points[:20], labels[:20], 3)], [points[20:]], [labels[20:]]
    assert choose_vote(VoteSettings(k=25), *fold)[0] == 25
    assert choose_vote(VoteSettings(p=1.7), *fold)[1] == 1.7
    assert choose_vote(VoteSettings(k=4, p=1.7), *fold) == (4, 1.7)


def test_without_evidence_the_usual_vote_wins():
    points, labels = np.repeat([[0.0], [1e9]], 9, axis=0), np.repeat([0, 1], 9)
    assert choose_vote(AUTO, [References(points, labels, 2)], [], []) == (5, 2.0)
    assert choose_vote(AUTO, [References(points[:1], labels[:1], 2)], [], []) == (1, 2.0)


def test_rows_of_an_unseen_class_are_passed_over():
    points, labels = noisy(200)
    references, truth = [References(points[:100], labels[:100], 3)], np.append(labels[100:150], [-1] * 50)
    expected = choose_vote(AUTO, references, [points[100:150]], [truth[:50]])
    assert choose_vote(AUTO, references, [points[100:]], [truth]) == expected


def test_balanced_weights_find_a_class_in_one_row_of_a_hundred(monkeypatch):
    monkeypatch.setattr(choice, "_QUERY_LIMITS", (300, 300))
    labels = (np.arange(8000) % 100 == 0).astype(int)
    points = np.random.default_rng(0).normal(size=(8000, 3)) + 1.3 * labels[:, None]
    references, recalls = References(points[:4000], labels[:4000], 2), {}
    for setting in (None, "balanced"):
        weights = class_weights(setting, labels[:4000], [0, 1])
        answers = references.vote(points[4000:], *choose_vote(AUTO, [references], [], [], weights), weights)[
            0
        ]
        recalls[setting] = [np.mean(answers[labels[4000:] == label] == label) for label in (0, 1)]
    assert recalls[None][1] < 0.35
    assert min(recalls["balanced"]) > 0.75
