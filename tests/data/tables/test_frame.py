import numpy as np
import pandas as pd
import pytest

from sae_fknn.data.readers.frame import samples_from_frame
from sae_fknn.errors import UserError

PLAIN = pd.DataFrame({"x": [1.5, None, 3.0], "tree": ["oak", "elm", None], "old": [True, None, False]})


@pytest.mark.parametrize(
    "table",
    [
        PLAIN.convert_dtypes(),
        PLAIN.convert_dtypes(dtype_backend="pyarrow"),
        PLAIN.astype({"tree": "category", "x": "float32"}),
        PLAIN.astype(object),
        PLAIN.set_axis([7, 7, 2]),
        PLAIN.to_numpy(),
        PLAIN.to_numpy().tolist(),
        np.array([["1.5", "Oak", "yes"], ["", "elm", "?"], ["3", "", "no"]]),
    ],
)
def test_the_types_that_hold_the_cells_do_not_matter(table):
    expected = samples_from_frame(PLAIN, None)
    for schema in (None, expected.schema):
        np.testing.assert_array_equal(samples_from_frame(table, schema).values, expected.values)


def test_a_category_of_numbers_is_words_and_later_matches_plain_numbers():
    train = samples_from_frame(pd.DataFrame({"zone": pd.Categorical([1, 2])}), None)
    assert train.schema.kinds == ["word"]
    assert samples_from_frame(np.array([[2.0]]), train.schema).values[0] == train.values[1]


def test_times_with_zones_and_durations():
    times = pd.to_datetime(["1970-01-02 06:00+06:00"])
    assert samples_from_frame(
        pd.DataFrame({"t": times, "d": pd.to_timedelta(["36h"])}), None
    ).values.tolist() == [[1, 1.5]]


def test_numbers_are_never_refused_and_strays_become_gaps(caplog):
    frame = pd.DataFrame({"n": range(40), "x": [*np.arange(38) / 2, "broken", np.inf]})
    values = samples_from_frame(frame, None).values
    np.testing.assert_array_equal(values.T, [range(40), [*np.arange(38) / 2, np.nan, np.nan]])
    assert "'broken'" in caplog.text


def test_columns_that_were_left_out_are_passed_over_later():
    frame = pd.DataFrame({"id": range(20), "x": np.arange(20) / 4, "name": list("abcdefghijklmnopqrst")})
    schema = samples_from_frame(frame, None).schema
    for later in (frame[:1], frame[:1].to_numpy(), frame.iloc[:1, ::-1]):
        assert samples_from_frame(later, schema).values.tolist() == [[0]]
    with pytest.raises(UserError, match=r"4 columns.*3 features"):
        samples_from_frame(np.zeros((1, 4)), schema)


def test_a_wide_frame_keeps_its_columns_in_order():
    values = np.random.default_rng(0).normal(size=(5, 300))
    frame = pd.DataFrame(values).add_prefix("x")
    frame.insert(7, "tree", list("aabbc"))
    np.testing.assert_array_equal(np.delete(samples_from_frame(frame, None).values, 7, axis=1), values)
