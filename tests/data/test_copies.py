import numpy as np
import pytest

from sae_fknn.data.copies import copy_groups, find_copies, row_keys


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def is_distinctive(values):
    return find_copies(values).keys == row_keys(values)


def grouped_share(groups):
    return np.mean(np.bincount(groups)[groups] > 1)


def test_keys_follow_the_numbers_and_not_their_type(rng):
    values = rng.integers(256, size=(300, 400))
    keys = row_keys(values)
    for dtype in ("u1", ">i2", "f4", "f8"):
        assert np.array_equal(row_keys(np.asfortranarray(values.astype(dtype))), keys)
    assert len(set(row_keys(np.array([[0.0, np.nan], [-0.0, -np.nan]])))) == 1


def test_rows_that_differ_have_different_keys():
    bits = (np.arange(1 << 16)[:, None] >> np.arange(16)) & 1
    for values in (bits, 1 - 2.0 * bits, np.where(bits, np.nan, 0), 1 + bits * 2.0**-52):
        assert len(set(row_keys(values))) == len(bits)


@pytest.mark.parametrize("times", [5, 50, "uneven"])
@pytest.mark.parametrize("kind", ["measurements", "many categories", "ink"])
def test_copies_are_grouped(rng, kind, times):
    values = {
        "measurements": rng.normal(size=(200, 3)).round(2),
        "many categories": rng.integers(5, size=(200, 10)),
        "ink": (rng.random((200, 400)) < 0.1).astype("u1"),
    }[kind]
    originals = np.repeat(np.arange(200), rng.integers(1, 8, 200) if times == "uneven" else times)
    assert np.array_equal(copy_groups(values[originals]), originals)
    assert is_distinctive(values).all()


@pytest.mark.parametrize(("levels", "columns"), [(4, 5), (3, 4)])
def test_a_table_of_categories_that_was_copied_five_times(rng, levels, columns):
    values, labels = rng.integers(levels, size=(300, columns)), rng.integers(2, size=300)
    order = rng.permutation(1500) % 300
    groups = copy_groups(values[order], labels[order])
    assert np.mean(np.bincount(groups) == 5) > 0.9
    assert np.bincount(groups).min() == 5


@pytest.mark.parametrize("kind", ["bits", "categories", "one-hot", "implied columns", "products", "design"])
def test_equal_rows_among_a_few_categories_are_natural(rng, kind):
    codes = rng.integers(10, size=(2000, 3))
    facts = rng.normal(size=(10, 6))[codes[:, 0]]
    values = {
        "bits": codes % 2,
        "categories": codes,
        "one-hot": np.eye(10)[codes].reshape(2000, -1),
        "implied columns": np.hstack([facts, codes]),
        "products": facts,
        "design": np.tile(np.indices((4, 3, 3)).reshape(3, -1).T, (50, 1)),
    }[kind]
    assert grouped_share(copy_groups(values)) < 0.01
    assert is_distinctive(values).mean() < 0.01


def test_an_oversampled_class_is_copies_but_common_answers_are_not(rng):
    originals = np.repeat(np.arange(510), [40] * 10 + [1] * 500)
    assert np.array_equal(copy_groups(rng.normal(size=(510, 4))[originals]), originals)
    answers = rng.integers(2, size=(4, 30))[np.arange(2000) % 4] ^ (rng.random((2000, 30)) < 0.05)
    assert np.bincount(copy_groups(answers)).max() < 20


def test_a_floor_row_is_natural_among_measurements_whose_copies_are_not(rng):
    values = rng.normal(size=(1000, 6))
    values[:200], values[-1] = -3, values[500]
    groups = copy_groups(values)
    assert np.array_equal(groups, [*range(999), 500])
    assert np.array_equal(is_distinctive(values), np.arange(1000) >= 200)
