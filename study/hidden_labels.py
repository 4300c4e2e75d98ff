"""Hide all but a few of a data set's training labels."""

from dataclasses import replace

import numpy as np

from sae_fknn.data.dataset import Dataset, Unlabelled
from sae_fknn.data.scaling import ScalingKind


def with_few_labels(dataset: Dataset, count: int, n_val: int, scaling: ScalingKind, seed: int) -> Dataset:
    """Each class keeps `count` labels. Of those, `n_val` are validation rows, or more if fit rows run out."""
    split, order = dataset.split, np.random.default_rng(seed).permutation(dataset.split.train.stop)
    is_kept = np.zeros(len(order), bool)
    for label in range(len(dataset.classes)):
        own = order[dataset.labels[order] == label]
        fit, val = own[own < split.n_fit], own[own >= split.n_fit]
        val = val[: max(n_val, count - len(fit))]
        is_kept[val] = is_kept[fit[: count - len(val)]] = True
    fit, val = np.split(np.flatnonzero(is_kept), [is_kept[split.fit].sum()])
    # A copy of a validation row would carry it into training.
    hidden = np.flatnonzero(~is_kept & ~np.isin(dataset.groups[split.train], dataset.groups[val]))
    values, origins = dataset.unlabelled
    unlabelled = Unlabelled(
        np.concatenate([dataset.values[hidden], values]), dataset.origins[hidden] + origins
    )
    return replace(dataset, unlabelled=unlabelled).resplit(
        fit, val, np.arange(split.test.start, split.test.stop), scaling
    )
