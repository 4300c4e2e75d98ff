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
