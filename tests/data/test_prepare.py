import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sae_fknn.data.copies import row_keys
from sae_fknn.data.dataset import Schema, Split, load_dataset, save_dataset
from sae_fknn.data.labels import label_positions
from sae_fknn.data.prepare import dataset_from_samples
from sae_fknn.data.readers.read import read_labelled
from sae_fknn.data.readers.samples import Samples
from sae_fknn.errors import UserError
from sae_fknn.spec.data import DataSettings


def numbered(labels, start=0):
    """Rows whose one value is their own position."""
    return Samples(start + np.arange(len(labels), dtype=float)[:, None], np.array(labels), None, Schema(1))


def prepare(labels, test=None, seed=0, **settings):
    return dataset_from_samples(
        numbered(labels), test and numbered(test, 0.5), DataSettings(**settings), seed
    )


def test_the_shipped_digits(tmp_path):
    settings = DataSettings(image_shape=[1, 8, 8])
    dataset = dataset_from_samples(
        *read_labelled(Path(__file__).parents[2] / "data/digits", settings), settings, 0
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
    ("test", "positions"), [(["7", "-1.0"], [1, 0]), ([7, 3], [1, -1]), (["7", "new"], [1, -1])]
)
def test_the_test_rows_shape_nothing(test, positions):
    dataset, other = (prepare([7, -1, 100] * 5, test=labels) for labels in (test, [100] * 9))
    assert json.dumps(dataset.classes) == "[-1, 7, 100]"
    assert dataset.labels[dataset.split.test].tolist() == positions
    for name in ("values", "labels", "groups"):
        assert np.array_equal(getattr(dataset, name)[:15], getattr(other, name)[:15])


def test_splits_of_no_rows():
    assert dataset_from_samples(numbered([0, 1]), None, DataSettings(test=0, validation=0), 0).split == Split(
        2, 0, 0
    )


def test_many_classes_of_two_rows_and_a_class_of_one():
    dataset = prepare([*range(300), *range(301)])
    assert (dataset.split, len(set(dataset.labels[dataset.split.fit]))) == (Split(409, 72, 120), 301)


def test_rows_without_a_label_are_kept_apart(caplog, tmp_path):
    prepared = prepare([None, "a", "b"] * 10, test=["a", None])
    assert prepared.unlabelled.origins.places.tolist() == list(range(0, 30, 3))
    save_dataset(tmp_path / "set", prepared)
    dataset, _ = load_dataset(tmp_path / "set")
    assert (dataset.classes, len(dataset.values)) == (["a", "b"], 21)
    assert dataset.origins.texts() == [f"row {int(value) + 1}" for value in dataset.values[:, 0]]
    assert "1 of the 2 test rows" in caplog.text


def test_a_test_split_without_labels_is_as_none():
    assert prepare([0, 1, 2] * 50, test=[None] * 4).split == Split(102, 18, 30)


def measured(rows, labels, **more):
    values = np.random.default_rng(0).normal(size=(100, 4))[rows]
    return Samples(values, np.array(labels), None, Schema(4), **more)


def test_copies_cross_no_split_whatever_their_labels():
    samples = measured(np.arange(500) % 100, np.random.default_rng(0).integers(2, size=500))
    dataset = dataset_from_samples(samples, None, DataSettings(), 0)
    parts = (dataset.split.fit, dataset.split.val, dataset.split.test)
    assert [len(set(dataset.values[part, 0])) for part in parts] == [68, 12, 20]
    assert len(set(zip(dataset.groups, dataset.values[:, 0], strict=True))) == len(set(dataset.groups)) == 100


def test_test_rows_that_copy_training_rows_are_left_out(caplog):
    train = measured(np.arange(60), [0, 1] * 30)
    dataset = dataset_from_samples(train, measured([70, 3, 71, 4], [0, 1] * 2), DataSettings(), 0)
    assert dataset.origins[dataset.split.test].texts() == ["row 1", "row 3"]
    assert "2 test rows" in caplog.text
    with pytest.raises(UserError, match="Every test row is a copy"):
        dataset_from_samples(train, measured([3, 4], [1, 0]), DataSettings(), 0)
    categories = measured(np.arange(200) % 4, [0, 1] * 100)
    assert dataset_from_samples(categories, measured([0, 1], [0, 1]), DataSettings(), 0).split.n_test == 2


def test_the_parts_that_the_data_brings_are_used():
    train = measured([*range(59), 0], [0, 1] * 30, is_validation=np.arange(60) >= 56)
    test = measured([70, 71], [0, 1])
    dataset = dataset_from_samples(train, test, DataSettings(), 0)
    assert dataset.origins[dataset.split.val].texts() == ["row 57", "row 58", "row 59"]
    assert dataset_from_samples(train, test, DataSettings(validation=0), 0).split == Split(60, 0, 2)
    for option in ("test", "validation"):
        with pytest.raises(UserError, match=f"`{option}` option has no use"):
            dataset_from_samples(train, test, DataSettings(**{option: 0.1}), 0)


def test_a_new_split_learns_its_scaling_anew():
    dataset = dataset_from_samples(measured(np.arange(100), [0, 1] * 50), None, DataSettings(), 0)
    other = dataset.resplit(np.array([5, 90, 7]), np.array([]), np.array([1]), "standard")
    assert (other.split, other.origins.texts()) == (Split(3, 0, 1), dataset.origins[[5, 90, 7, 1]].texts())
    assert np.array_equal(other.labels, other.origins.places % 2)
    assert np.array_equal(other.keys, np.sort(row_keys(other.values[:3])))
    assert other.scaling.offset == pytest.approx(dataset.values[[5, 90, 7]].mean(axis=0))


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
