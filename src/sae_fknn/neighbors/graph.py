"""Labels diffused over the graph that joins each row to its nearest others."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from sae_fknn.neighbors.search import NeighborIndex

_NEIGHBORS = 10


class Graph:
    def __init__(self, points: np.ndarray) -> None:
        n_rows, k = len(points), min(_NEIGHBORS + 1, len(points))
        distances, indices = NeighborIndex(points).nearest(points, k)
        ratios = np.divide(distances, distances[:, -1:], out=np.zeros(distances.shape), where=distances > 0)
        rows = np.arange(n_rows).repeat(k)
        weights = np.exp(-4 * ratios**2).ravel() * (rows != indices.ravel())
        joined = sparse.csr_array((weights.astype(np.float32), (rows, indices.ravel())), (n_rows, n_rows))
        self._weights = joined + joined.T
        self._degrees = self._weights.sum(1)[:, None]

    def diffused(self, rows: np.ndarray, labels: np.ndarray, n_classes: int, leak: float) -> np.ndarray:
        """(all rows, classes): scores that flow from the labelled `rows`, and lose `leak` at each step.

        Each class pours in as much as any other. As the leak nears 0, this is Poisson learning (Calder, Cook,
        Thorpe and Slepčev 2020), and with a large one it is label spreading.
        """
        sources = np.zeros((len(self._degrees), n_classes), np.float32)
        sources[rows, labels] = 1 / np.bincount(labels)[labels]
        sources[rows] -= sources[rows].mean(1, keepdims=True)
        scale = self._degrees**-0.5

        def laplacian(flat: np.ndarray) -> np.ndarray:
            values = flat.reshape(sources.shape)
            return ((1 + leak) * values - scale * (self._weights @ (scale * values))).ravel()

        system = LinearOperator((sources.size,) * 2, laplacian, dtype=np.float32)
        return scale * cg(system, (scale * sources).ravel(), rtol=1e-3, maxiter=300)[0].reshape(sources.shape)

    def smoothed(self, values: np.ndarray) -> np.ndarray:
        """The mean over each row's neighbours."""
        return self._weights @ values / self._degrees
