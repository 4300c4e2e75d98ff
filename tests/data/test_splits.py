import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sae_fknn.data.splits import folds, hold_out


@given(st.lists(st.integers(2, 30), min_size=3, max_size=8), st.integers(2, 6), st.integers(0, 99))
def test_folds_are_even_in_every_class(sizes, count, seed):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    numbers = folds(labels, np.arange(len(labels)), count, seed)
    for rows in [labels >= 0, *(labels == label for label in range(len(sizes)))]:
        assert np.ptp(np.bincount(numbers[rows], minlength=count)) <= 1


@given(st.integers(0, 99))
def test_copies_stay_together_even_if_their_labels_differ(seed):
    rng = np.random.default_rng(seed)
    groups, labels = 7 * rng.integers(60, size=200), rng.integers(3, size=200)
    held = hold_out(labels, groups, 40, rng)
    for parts in (held, folds(labels, groups, 5, seed)):
        assert len(set(zip(groups, parts, strict=True))) == len(set(groups))
    assert 40 <= held.sum() < 40 + np.bincount(groups).max()


def test_the_seed_decides_the_folds():
    first, again, other = (folds(np.arange(50) % 2, np.arange(50), 5, seed).tolist() for seed in (0, 0, 1))
    assert first == again != other
