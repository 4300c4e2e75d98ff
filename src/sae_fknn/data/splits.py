"""Seeded, stratified choices of rows that keep copies together."""

import numpy as np


def hold_out(
    labels: np.ndarray, groups: np.ndarray, count: int, generator: np.random.Generator
) -> np.ndarray:
    """A mask of `count` rows, or a few more to complete a group, or fewer so that every class keeps one."""
    row_groups, group_classes, group_sizes = _grouped(labels, groups)
    sizes = np.unique(group_classes, return_counts=True)[1]
    shuffled = generator.permutation(len(group_classes))
    by_class = shuffled[np.argsort(group_classes[shuffled], kind="stable")]
    size = np.repeat(sizes, sizes)
    rank = np.arange(len(size)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    # Each class's groups are spread evenly over (0, 1), so the lowest of all are in proportion.
    turn = np.empty(len(size))
    turn[by_class] = np.where(rank == size - 1, np.inf, (rank + 0.5) / size)
    queue = shuffled[np.argsort(turn[shuffled], kind="stable")][: len(size) - len(sizes)]
    held = np.zeros(len(size), bool)
    held[queue] = np.cumsum(group_sizes[queue]) - group_sizes[queue] < count
    return held[row_groups]


def folds(labels: np.ndarray, groups: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Each row's fold, from 0 to `count` − 1. No fold is empty unless there are fewer groups than folds."""
    row_groups, group_classes, group_sizes = _grouped(labels, groups)
    shuffled = np.random.default_rng(seed).permutation(len(group_classes))
    # Dealt like cards, class by class, so that two groups of a class never share a fold before they must.
    dealt = shuffled[np.lexsort((group_sizes[shuffled], group_classes[shuffled]))]
    group_folds = np.empty(len(dealt), np.int64)
    group_folds[dealt] = np.arange(len(dealt)) % count
    return group_folds[row_groups]


def _grouped(labels: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's group, and each group's class and size. Copies that disagree count as their rarest class."""
    _, row_groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    _, row_classes, class_sizes = np.unique(labels, return_inverse=True, return_counts=True)
    order = np.lexsort((class_sizes[row_classes], row_groups))
    return row_groups, row_classes[order[np.cumsum(sizes) - sizes]], sizes
