"""Reference sketches grouped into Voronoi cells, so that a query can rule out a whole cell at once."""

import numpy as np

from sae_fknn.neighbors.kernels import Cells
from sae_fknn.neighbors.sketch import spread_sample
from sae_fknn.neighbors.threads import map_blocks

_SAMPLE_PER_CELL = 32
_LLOYD_STEPS = 3


def build_cells(sketches: np.ndarray, slack: float) -> Cells:
    """`sketches` end in their squared lengths."""
    n_cells = max(1, int(np.sqrt(len(sketches)) / 2))
    points, lengths = sketches[:, :-1], sketches[:, -1]
    centres = _k_means(spread_sample(points, n_cells * _SAMPLE_PER_CELL), n_cells)
    centre_probes = _probes(centres)
    homes = np.concatenate(map_blocks(lambda block: _homes(points[block], centre_probes), len(points), 2048))
    rows = np.argsort(homes, kind="stable")
    starts = np.searchsorted(homes[rows], np.arange(n_cells + 1))
    probes = sketches[rows]
    probes *= np.append(np.full(points.shape[1], -2.0), 1 - slack).astype(np.float32)
    gram = centres.astype(np.float64) @ centres.T
    sums = gram.diagonal()[:, None] + gram.diagonal()
    return Cells(
        probes, rows, starts, centre_probes, sums * (1 + slack) - 2 * gram, float(lengths.max()), slack
    )


def centre_scores(points: np.ndarray, centre_probes: np.ndarray) -> np.ndarray:
    """(points, cells): squared distance to each centre, less the point's own squared length."""
    scores = points @ centre_probes[:, :-1].T
    scores += centre_probes[:, -1]
    return scores


def _homes(points: np.ndarray, centre_probes: np.ndarray) -> np.ndarray:
    return centre_scores(points, centre_probes).argmin(axis=1)


def _probes(centres: np.ndarray) -> np.ndarray:
    return np.column_stack([-2 * centres, np.einsum("ij,ij->i", centres, centres)])


def _k_means(sample: np.ndarray, n_cells: int) -> np.ndarray:
    centres = spread_sample(sample, n_cells)
    for _ in range(_LLOYD_STEPS):
        members = (_homes(sample, _probes(centres)) == np.arange(n_cells)[:, None]).astype(np.float32)
        counts = members.sum(axis=1, keepdims=True)
        np.divide(members @ sample, counts, out=centres, where=counts > 0)
    return centres
