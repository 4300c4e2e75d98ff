"""What `fit` chooses for pictures, on drawings whose classes do or do not survive a change."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from sae_fknn import SAEFKNNClassifier

FLAG = np.array([[1, 1, 1, 1, 1], [1, 1, 1, 1, 1], [1, 0, 0, 0, 0], [1, 0, 0, 0, 0], [1, 0, 0, 0, 0]])
CROSS, RING = np.eye(5) + np.eye(5)[::-1] > 0, np.pad(np.zeros((3, 3)), 1, constant_values=1)


def scattered(marks, count, seed):
    """Each picture holds its class's mark, anywhere."""
    random, labels = np.random.default_rng(seed), np.arange(count) % len(marks)
    pictures = random.uniform(0, 60, (count, 16, 16))
    for picture, label, (y, x) in zip(pictures, labels, random.integers(1, 11, (count, 2)), strict=True):
        picture[y : y + 5, x : x + 5] += 190 * marks[label]
    return pictures.astype(np.uint8), labels


def barred(count, seed):
    """The class is which of the two middle columns holds a faint bar, so a shift or a flip can reverse it."""
    labels, pictures = np.arange(count) % 2, np.random.default_rng(seed).uniform(0, 150, (count, 16, 32))
    pictures[np.arange(count), :, 15 + labels] += 50
    return pictures.astype(np.uint8), labels


def fitted(pictures, labels, **options):
    model = SAEFKNNClassifier(n_epochs=30, batch_size=25, **options).fit(pictures, labels)
    return model, model.spec_["finetune"]


@pytest.mark.parametrize(("marks", "flips"), [((CROSS, RING), True), ((FLAG, FLAG[:, ::-1]), False)])
def test_flips_are_used_only_where_they_keep_the_class_and_pixels_are_beaten(marks, flips):
    (pictures, labels), (new, truth) = scattered(marks, 100, 0), scattered(marks, 200, 1)
    model, chosen = fitted(pictures, labels)
    assert chosen["augment"]["shift"] and chosen["augment"]["flip"] == chosen["add_mirror_image"] == flips
    linear = LogisticRegression().fit(pictures.reshape(100, -1) / 255, labels)
    assert model.score(new, truth) > max(0.95, linear.score(new.reshape(200, -1) / 255, truth))


def test_a_large_class_does_not_outvote_two_small_ones():
    marks = (FLAG,) * 18 + (CROSS, RING)
    (pictures, labels), (new, truth) = scattered(marks, 100, 0), scattered(marks[-3:], 150, 1)
    model, _ = fitted(pictures, np.maximum(labels - 17, 0))
    assert model.score(new, truth) > 0.9


def test_no_change_is_used_where_each_would_reverse_the_class():
    model, chosen = fitted(*barred(100, 0))
    assert not any((chosen["augment"] or {}).get(change) for change in ("shift", "flip"))
    assert model.score(*barred(200, 1)) > 0.95


@pytest.mark.parametrize(("augment", "kept"), [("none", None), ({"rotation": 5}, {"rotation": 5})])
def test_given_settings_are_not_overruled(augment, kept):
    options = {"augment": augment, "finetune_settings": {"shortcut": 0}, "n_epochs": 2}
    chosen = SAEFKNNClassifier(**options).fit(*barred(20, 0)).spec_["finetune"]
    assert (chosen["augment"] and {key: by for key, by in chosen["augment"].items() if by}) == kept
    assert chosen["shortcut"] == 0


@pytest.mark.parametrize("labels", [[0, 1], [0, 0, 1, 2, 2, 2]])
def test_a_handful_of_pictures_is_learnt_and_stored(labels, tmp_path):
    pictures = np.random.default_rng(0).integers(0, 256, (len(labels), 17, 90, 3), np.uint8)
    model = SAEFKNNClassifier(n_epochs=5, n_neighbors=1).fit(pictures, labels)
    model.save(tmp_path / "model")
    loaded = SAEFKNNClassifier.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.transform(pictures), model.transform(pictures))
    assert loaded.predict(pictures).tolist() == labels
