"""The votes by their definitions, one query at a time."""

import numpy as np


def places_held(distances, k):
    """Each row's part of a place. Rows that tie for the last places share them."""
    last = np.sort(distances)[k - 1]
    nearer, tied = distances < last, distances == last
    return nearer + tied * (k - nearer.sum()) / tied.sum()


def row_weights(distances, k, p):
    weights = places_held(distances, k)
    if p is not None and distances.min() == 0:
        weights = weights * (distances == 0)
    elif p is not None:
        weights = weights * (distances / distances.min()) ** (-2 / (p - 1))
    return weights / weights.sum()


def plain_vote(distances, label_matrix, k, p, class_weights=None):
    memberships = (
        row_weights(distances, k, p) @ label_matrix * (1 if class_weights is None else class_weights)
    )
    memberships /= memberships.sum()
    tied = np.flatnonzero(memberships > memberships.max() - 1e-12)
    return min(tied, key=lambda label: distances[label_matrix[:, label] > 0].min()), memberships


def plain_keller(all_distances, label_matrix, k):
    others = all_distances + np.diag(np.full(len(all_distances), np.inf))
    return 0.51 * label_matrix + 0.49 * np.array([places_held(row, k) for row in others]) @ label_matrix / k
