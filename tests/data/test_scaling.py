import numpy as np
import pytest

from sae_fknn.data.scaling import Scaling, fit_scaling
from sae_fknn.errors import UserError

NOISE = np.random.default_rng(0).normal(size=(200, 3))


def test_columns_in_any_unit_come_out_standardised():
    values = NOISE * [1e6, 1e-3, 1] + [0, 0, 1e10]
    scaled = fit_scaling(values).apply(values)
    assert scaled.dtype == np.float32
    assert scaled == pytest.approx((NOISE - NOISE.mean(axis=0)) / NOISE.std(axis=0), abs=1e-4)


def test_ink_fills_the_unit_range_and_photographs_are_centred():
    ink = np.where(NOISE > 0, 255, 0).astype(np.uint8)
    assert set(fit_scaling(ink, is_image=True).apply(ink).ravel()) == {0, 1}
    photographs = (128 + 30 * NOISE).astype(np.uint8)
    scaled = fit_scaling(photographs, is_image=True).apply(photographs)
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
