import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sae_fknn.data.dataset import Schema, Split, load_dataset, save_dataset
from sae_fknn.data.labels import label_positions
from sae_fknn.data.prepare import dataset_from_samples, prepare_dataset
from sae_fknn.data.readers.samples import Samples
from sae_fknn.errors import UserError
from sae_fknn.spec.data import DataSettings


def numbered(labels):
    """Rows whose one value is their own position."""
    return Samples(np.arange(len(labels), dtype=float)[:, None], np.array(labels), None, Schema(1))


def prepare(labels, test=None, seed=0, **settings):
    return dataset_from_samples(numbered(labels), test and numbered(test), DataSettings(**settings), seed)


def test_the_shipped_digits(tmp_path):
    dataset = prepare_dataset(
        Path(__file__).parents[2] / "data/digits", DataSettings(image_shape=[1, 8, 8]), 0
    )
    assert (dataset.values.shape, dataset.classes) == ((1797, 64), list(range(10)))
    assert (dataset.inputs().min(), dataset.inputs().max()) == (0, 1)
    save_dataset(tmp_path / "digits", dataset)
    loaded, _ = load_dataset(tmp_path / "digits")
    assert (loaded.schema, loaded.split) == (dataset.schema, dataset.split)


@given(st.lists(st.integers(1, 40), min_size=1, max_size=5), st.integers(0, 99))
def test_splits_are_a_stratified_partition_in_the_original_order(sizes, seed):
    labels = np.repeat(np.arange(len(sizes) + 1), [20, *sizes])
    dataset = prepare(labels, seed=seed)
    rows, split = dataset.values[:, 0].astype(int), dataset.split
    assert sorted(rows) == list(range(len(labels)))
    assert np.array_equal(dataset.labels, labels[rows])
    assert all(
        len(rows[part]) and (np.diff(rows[part]) > 0).all() for part in (split.fit, split.val, split.test)
    )
    assert set(dataset.labels[split.fit]) == set(labels)
    held = np.bincount(dataset.labels[split.test], minlength=len(sizes) + 1)
    assert np.abs(held - 0.2 * np.bincount(labels)).max() < 2.5


def test_the_seed_decides_the_split():
    first, again, other = (prepare([0, 1] * 50, seed=seed).values for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_split_sizes():
    assert prepare([0, 1, 2] * 50).split == Split(102, 18, 30)
    assert prepare([0, 1] * 30_000, test=[0]).split == Split(55_000, 5000, 1)
    assert prepare([0, 1] * 50, test=[0], validation=7).split == Split(93, 7, 1)
    assert prepare([0, 1] * 50, test=[0], validation=0.5).split == Split(50, 50, 1)


def test_scaling_sees_only_the_fit_rows():
    dataset = prepare([0, 1] * 50, scaling="standard")
    assert dataset.scaling.offset == pytest.approx(dataset.values[dataset.split.fit].mean())


@pytest.mark.parametrize(
    ("test", "classes"),
    [(["7", "-1.0"], [-1, 7, 100]), ([7, 3], [-1, 3, 7, 100]), (["7", "new"], ["-1", "100", "7", "new"])],
)
def test_classes_are_sorted_and_cover_the_test_split(test, classes):
    dataset = prepare([7, -1, 100] * 5, test=test)
    assert json.dumps(dataset.classes) == json.dumps(classes)
    assert dataset.labels.min() == 0
    assert str(dataset.classes[dataset.labels[-2]]) == "7"


@pytest.mark.parametrize(
    ("labels", "settings", "message"),
    [
        (["a"] * 9, {}, "only one class"),
        (["a", "b", "b"], {}, "Too few rows"),
        ([0, 1] * 9, {"validation": 50}, "`validation`"),
        (np.linspace(0, 1, 50), {}, "continuous"),
        ([0, 1] * 9, {"test": ["a"]}, "shares no class"),
    ],
)
def test_labels_that_cannot_train_a_classifier(labels, settings, message):
    with pytest.raises(UserError, match=message):
        prepare(labels, **settings)


@pytest.mark.parametrize(
    ("labels", "classes", "positions"),
    [
        (["7", "7.0", "8"], [3, 7], [1, 1, -1]),
        ([7.0], ["7", "x"], [0]),
        (["007", "7", "07"], ["007", "7"], [0, 1, -1]),
        (["a", "A", "b"], ["A", "B", "a"], [2, 0, 1]),
        ([2**60 + 1], [2**60, 5], [-1]),
    ],
)
def test_labels_find_their_class(labels, classes, positions):
    assert label_positions(np.array(labels), classes).tolist() == positions


@pytest.mark.parametrize(
    "values",
    [{"validation": 2.5}, {"test": 1}, {"image_shape": "8"}, {"separator": "ab"}, {"encoding": "hex"}],
)
def test_a_bad_setting_is_named(values):
    with pytest.raises(UserError, match=f"datasets.mine.{next(iter(values))}"):
        DataSettings.parse(values, "datasets.mine")
