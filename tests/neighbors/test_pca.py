import numpy as np
import pytest
from sklearn.decomposition import PCA

from sae_fknn.pca import fit_pca


@pytest.mark.parametrize("shape", [(200, 12), (12, 200)])
def test_pca_matches_scikit_learn(shape):
    rows = np.random.default_rng(0).normal(size=shape) * np.linspace(1, 5, shape[1]) + 1000
    pca, peer = fit_pca(rows, 5), PCA(5, svd_solver="full").fit(rows)
    np.testing.assert_allclose(pca.transform(rows), peer.transform(rows), atol=1e-8)
    residuals = rows - peer.inverse_transform(peer.transform(rows))
    assert pca.reconstruction_error(rows) == pytest.approx((residuals**2).sum(axis=1).mean())
    np.testing.assert_allclose(pca.transform(rows, whitening=1).std(axis=0), 1)


@pytest.mark.parametrize("rows", [np.ones((5, 3)), np.ones((3, 5)), np.outer(np.arange(4), np.arange(9))])
def test_too_many_components_stay_orthonormal_and_finite(rows):
    pca = fit_pca(rows, 40)
    np.testing.assert_allclose(pca.axes.T @ pca.axes, np.eye(min(rows.shape)), atol=1e-12)
    assert np.isfinite(pca.transform(rows + 1, whitening=1)).all()


def test_iteration_on_large_input_finds_the_axes_of_the_full_decomposition(monkeypatch):
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(400, 300)) / np.arange(1, 301) ** 0.5 + 5).astype(np.float32)
    full = fit_pca(rows, 6)
    monkeypatch.setattr("sae_fknn.pca._LARGEST_FULL", 100)
    iterated = fit_pca(rows, 6)
    assert not np.array_equal(iterated.axes, full.axes)
    np.testing.assert_allclose(iterated.variances, full.variances, rtol=1e-5)
    np.testing.assert_allclose(iterated.axes, full.axes, atol=1e-3)
