"""Deterministic principal components."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

_CHUNK_VALUES = 1 << 22
# A direction with less than this share of the largest variance is rounding noise, and whitening stops there.
_NOISE = 1e-6
# A full decomposition takes the cube of the smaller side. Past this, a few axes are found by iteration.
_LARGEST_FULL = 4096
_ITERATIONS = 8


@dataclass(frozen=True)
class PCA:
    mean: np.ndarray  # (features,)
    axes: np.ndarray  # (features, components) float64, orthonormal, largest variance first
    variances: np.ndarray  # (components,)
    total_variance: float

    def transform(self, rows: np.ndarray, whitening: float = 0.0) -> np.ndarray:
        """Coordinates over their deviations to the power `whitening`: 0 keeps distances, 1 whitens."""
        floor = _NOISE * self.variances[0] or 1.0
        axes = (self.axes / np.maximum(self.variances, floor) ** (whitening / 2)).astype(self.mean.dtype)
        return np.concatenate([chunk @ axes for chunk in _centred_chunks(rows, self.mean)])

    def reconstruct(self, rows: np.ndarray) -> np.ndarray:
        """The nearest point to each row that the components can express."""
        return self.transform(rows) @ self.axes.T.astype(self.mean.dtype) + self.mean

    def reconstruction_error(self, rows: np.ndarray) -> float:
        """Squared error summed over a row, averaged over the rows."""
        errors = (np.square(chunk - self.reconstruct(chunk)).sum(dtype=np.float64) for chunk in _chunks(rows))
        return float(sum(errors)) / len(rows)


def fit_pca(rows: np.ndarray, components: int) -> PCA:
    """At most `components` axes: never more than there are rows or features. float32 rows stay float32."""
    n_rows, n_features = rows.shape
    components = min(components, n_rows, n_features)
    mean = rows.mean(axis=0, dtype=np.float64).astype(np.result_type(rows, np.float32))
    if min(rows.shape) > max(_LARGEST_FULL, 20 * components):
        values, axes = _by_subspace_iteration(rows, mean, components)
    elif n_rows < n_features:
        # The Gram matrix is smaller and has the same eigenvalues.
        centred = rows - mean
        values, vectors = _leading_eigenpairs((centred @ centred.T).astype(np.float64), components)
        axes = np.linalg.qr(centred.T @ vectors).Q
    else:
        scatter = np.zeros((n_features, n_features))
        for chunk in _centred_chunks(rows, mean):
            scatter += chunk.T @ chunk
        values, axes = _leading_eigenpairs(scatter, components)
    # An eigenvector's sign is arbitrary, so make its largest entry positive.
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(components)])
    total = sum(np.square(chunk).sum(dtype=np.float64) for chunk in _centred_chunks(rows, mean))
    return PCA(mean, axes, np.maximum(values, 0) / n_rows, float(total) / n_rows)


def _by_subspace_iteration(rows: np.ndarray, mean: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The scatter matrix's leading eigenpairs, without forming it."""
    # Spare axes speed up the convergence of the wanted ones.
    images = np.random.default_rng(0).normal(size=(len(mean), 2 * count + 20))
    for _ in range(_ITERATIONS):
        basis = np.linalg.qr(images).Q
        probes, images = basis.astype(mean.dtype), np.zeros(basis.shape)
        for chunk in _centred_chunks(rows, mean):
            images += chunk.T @ (chunk @ probes)
    values, vectors = _leading_eigenpairs(basis.T @ images, count)
    return values, basis @ vectors


def _leading_eigenpairs(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def _chunks(rows: np.ndarray) -> list[np.ndarray]:
    return np.array_split(rows, 1 + rows.size // _CHUNK_VALUES)


def _centred_chunks(rows: np.ndarray, mean: np.ndarray) -> Iterator[np.ndarray]:
    return (chunk - mean for chunk in _chunks(rows))
