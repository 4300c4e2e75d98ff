import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_digits

from sae_fknn import SAEFKNNClassifier


def shuffled(load):
    rows, labels = load(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(rows))
    return rows[order], labels[order]


def test_one_in_a_hundred_ordinary_rows_is_flagged():
    rows = np.random.default_rng(0).normal(size=(9000, 8)) ** 3
    fitted = SAEFKNNClassifier(n_epochs=1).fit(rows[:4000], rows[:4000, 0] > 0)
    assert 0.004 < fitted.unfamiliar(rows[4000:]).mean() < 0.02


@pytest.mark.parametrize("copies", [1, 3])
def test_noise_and_other_units_are_flagged_in_a_table(copies):
    rows, labels = shuffled(load_breast_cancer)
    fitted = SAEFKNNClassifier(n_epochs=1).fit(
        np.tile(rows[:400], (copies, 1)), np.tile(labels[:400], copies)
    )
    new, noise = rows[400:], np.random.default_rng(0).uniform(rows.min(0), rows.max(0), rows.shape)
    assert fitted.unfamiliar(new).mean() < 0.03
    for strange in (noise, new * 10, new / 10, new * 1e30, new * 0):
        assert fitted.unfamiliar(strange).mean() >= 0.95


def test_rows_that_shrink_into_the_middle_of_the_data_are_flagged():
    rows = np.random.default_rng(0).normal(size=(600, 10))
    assert SAEFKNNClassifier(n_epochs=1).fit(rows, rows[:, 0] > 0).unfamiliar(rows / 1000).all()


def test_other_pictures_are_flagged():
    rows, labels = shuffled(load_digits)
    pictures = (rows.reshape(-1, 8, 8) * 15).astype(np.uint8).repeat(2, 1).repeat(2, 2)
    fitted = SAEFKNNClassifier(n_epochs=1).fit(pictures[:1200], labels[:1200])
    new = pictures[1200:]
    assert fitted.unfamiliar(new).mean() < 0.03
    noise = np.random.default_rng(0).integers(0, 256, new.shape, np.uint8)
    for strange in (noise, 255 - new, new.swapaxes(1, 2), np.zeros_like(new)):
        assert fitted.unfamiliar(strange).mean() >= 0.95
