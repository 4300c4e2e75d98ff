import numpy as np
import pytest

from sae_fknn.data.dataset import Schema
from sae_fknn.data.scaling import Scaling, fit_scaling
from sae_fknn.errors import UserError

NOISE = np.random.default_rng(0).normal(size=(200, 3))
PICTURES = Schema(3, image_shape=(1, 1, 3))
NAN = np.nan


def fitted(*columns, kinds=None, kind="auto"):
    values = np.array(columns, float).T
    scaling = fit_scaling(values, kind, Schema(len(columns), kinds=kinds))
    return Scaling.from_arrays(scaling.to_arrays()), values


def standardised(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


def test_columns_in_any_unit_come_out_standardised():
    values = NOISE * [1e6, 1e-3, 1] + [0, 0, 1e10]
    scaled = fit_scaling(values).apply(values)
    assert scaled.dtype == np.float32
    assert scaled == pytest.approx((NOISE - NOISE.mean(axis=0)) / NOISE.std(axis=0), abs=1e-4)


def test_ink_fills_the_unit_range_and_photographs_are_centred():
    ink = np.where(NOISE > 0, 255, 0).astype(np.uint8)
    assert set(fit_scaling(ink, "auto", PICTURES).apply(ink).ravel()) == {0, 1}
    photographs = (128 + 30 * NOISE).astype(np.uint8)
    scaled = fit_scaling(photographs, "auto", PICTURES).apply(photographs)
    assert (scaled.mean(), scaled.std()) == pytest.approx((0, 1), abs=1e-4)


@pytest.mark.parametrize("kind", ["auto", "unit", "centered", "standard"])
def test_a_constant_column_that_later_varies_stays_finite(kind):
    assert np.isfinite(fit_scaling(np.ones((5, 2)), kind).apply(np.array([[2, 1e100]]))).all()


@pytest.mark.parametrize("kind", ["unit", "centered", "standard"])
def test_a_stored_scaling_inverts(kind):
    scaling = Scaling.from_arrays(fit_scaling(NOISE, kind).to_arrays())
    assert scaling.invert(scaling.apply(NOISE)) == pytest.approx(NOISE, abs=1e-5)


def test_values_whose_squares_overflow_are_refused():
    with pytest.raises(UserError, match="too large"):
        fit_scaling(NOISE * 1e200)


@pytest.mark.parametrize("wild", [[-9999] * 3, [1e30, -1e30, 1e300], [9999] * 30])
@pytest.mark.parametrize("column", [NOISE[:, 0], NOISE[:, 0] > 0, NOISE[:, 0] > -0.9])
def test_wild_cells_leave_the_others_as_they_were(column, wild):
    scaling, values = fitted([*column, *wild])
    inputs = scaling.apply(values)[:, 0]
    assert inputs[:200] == pytest.approx(standardised(column), abs=1e-5)
    assert np.abs(inputs).max() < 13
    assert scaling.invert(inputs[:202, None]) == pytest.approx(values[:202], rel=1e-3, abs=1e-5)


def test_a_wild_row_does_not_pass_for_a_shared_ceiling():
    bits = NOISE > 0
    scaling, _ = fitted(*np.vstack([bits, [9999] * 3]).T)
    assert scaling.apply(bits) == pytest.approx(standardised(bits), abs=1e-5)


@pytest.mark.parametrize(
    "column",
    [
        np.arange(200) < 10,
        np.where(np.arange(200) < 30, 5000 + 1000 * NOISE[:, 0], 0),
        np.where(np.arange(200) < 70, 1000, 0) + NOISE[:, 0] / 1000,
        np.exp(NOISE[:, 0] / 2),
    ],
)
def test_sparse_and_skewed_columns_are_not_taken_for_wild(column):
    scaling, _ = fitted(column, kind="standard")
    assert (scaling.offset[0], scaling.scale[0]) == pytest.approx((column.mean(), column.std()))


def test_a_long_tail_keeps_its_order():
    scaling, values = fitted(np.exp(3 * np.sort(NOISE[:, 0])))
    assert (np.diff(scaling.apply(values)[:, 0]) > 0).all()


def test_a_steady_column_that_later_moves_stays_modest():
    scaling, _ = fitted([0.3, 0.1 + 0.2] * 3, [5, 5, 5.001] * 2, [NAN] * 6)
    never, barely, empty = scaling.apply(np.array([[1e6, 5.1, 7]]))[0]
    assert (never, empty) == (0, 0)
    assert 6 < barely < 8


def test_words_and_gaps():
    scaling, values = fitted(
        [7, 7, 9, NAN], [1, NAN, 3, NAN], [0, 0, 2, 2], kinds=["word", "number", "number"]
    )
    assert (scaling.sources.tolist(), scaling.is_uniform) == ([1, 2, 0, 0, 0, 1], False)
    assert scaling.apply(values).tolist() == [
        [-1, -1, 1, 0, 0, 0], [0, -1, 1, 0, 0, 1], [1, 1, 0, 1, 0, 0], [0, 1, 0, 0, 1, 1],
    ]  # fmt: skip
    assert scaling.apply(np.array([[8, 2, NAN]])).tolist() == [[0] * 6]
    np.testing.assert_array_equal(scaling.invert(scaling.apply(values)), values)


@pytest.mark.parametrize("kind", ["auto", "unit", "centered", "standard"])
def test_any_kind_takes_gaps_and_tables_of_words_alone(kind):
    scaling, values = fitted([0, 4, 4, 4, NAN], [NAN] * 5, kind=kind)
    assert scaling.apply(values)[4, 0] == pytest.approx(scaling.apply(np.array([[3.0, 0]]))[0, 0])
    assert np.isfinite(scaling.apply(values)).all()
    scaling, values = fitted([5, 6, 5], kinds=["word"], kind=kind)
    assert scaling.apply(values).tolist() == [[1, 0], [0, 1], [1, 0]]


def test_only_the_commonest_of_very_many_words_get_an_input():
    scaling, _ = fitted([*range(5000), 4000], kinds=["word"])
    assert (scaling.n_inputs, scaling.apply(np.array([[4000.0]])).sum()) == (256, 1)


@pytest.mark.parametrize(
    ("unit", "step", "count", "periods"),
    [("h", 1, 100, [1]), ("D", 1, 100, [7]), ("D", 7, 200, [365.2425]), ("M", 1, 40, [365.2425]),
     ("Y", 1, 40, []), ("h", 5, 4000, [365.2425, 7, 1])],
)  # fmt: skip
def test_dates_get_the_cycles_that_they_have(unit, step, count, periods):
    dates = np.datetime64("2001", unit) + step * np.arange(count)
    days = dates.astype("M8[h]").astype(float) / 24
    scaling, values = fitted(days, kinds=["date"])
    angles = 2 * np.pi * days[:, None] / periods
    expected = np.column_stack([standardised(days), np.cos(angles), np.sin(angles)])
    np.testing.assert_allclose(scaling.apply(values), expected, atol=1e-5)


def test_a_scaling_of_format_1_stays_linear():
    scaling = Scaling.from_arrays(
        {"offset": np.ones(3), "scale": np.full(3, 0.01), "error_factor": np.array(1.0)}
    )
    assert np.array_equal(scaling.apply(NOISE), ((NOISE - 1) / 0.01).astype("f4"))


@pytest.mark.parametrize("kind", ["unit", "centered"])
def test_pixels_in_another_range_are_refused(kind):
    bytes_ = (128 + 30 * NOISE).astype(np.uint8)
    for trained, other in ((bytes_, bytes_ / 255), (bytes_ / 255, bytes_)):
        scaling = fit_scaling(trained, kind, PICTURES)
        scaling.check_range(trained[:5])
        with pytest.raises(UserError, match="same range"):
            scaling.check_range(other)
