"""Short float32 stand-ins for rows, whose distances never exceed those of the rows.

A sketch is a row's leading principal coordinates and the length of what they leave out. When the variance
is spread too evenly for that to save work, it is the whole centred row.
"""

from dataclasses import dataclass

import numpy as np

from sae_fknn.neighbors.kernels import centre_rows
from sae_fknn.neighbors.threads import map_blocks
from sae_fknn.pca import fit_pca

_SAMPLE_ROWS = 1024
_KEPT_VARIANCE = 0.92
_NARROW = 64  # up to this many features, a projection costs more than it saves
_BLOCK_VALUES = 1 << 17
_LONGEST = 1e15  # squares of longer sketches could overflow float32


@dataclass(frozen=True)
class Sketcher:
    mean: np.ndarray  # (features,)
    stretch: np.ndarray  # (features,) square roots of the feature weights, times `scale`
    scale: float  # brings the references near unit length, whatever their units
    axes: np.ndarray | None  # (features, components)

    @property
    def width(self) -> int:
        return len(self.mean) if self.axes is None else self.axes.shape[1] + 1

    @property
    def slack(self) -> float:
        """Rounding moves a squared sketch distance by less than this times the two squared lengths."""
        product = (self.width + 8) * 2.0**-22
        # The residual length is the root of a float64 difference, and so has half its digits.
        residual = 0.0 if self.axes is None else 8 * np.sqrt(len(self.mean) * self.width * 2.0**-52)
        return product + float(residual)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """(rows, width + 1): each sketch, then its squared length. That is infinite if it would overflow."""
        sketches = np.empty((len(rows), self.width + 1), np.float32)
        step = max(64, _BLOCK_VALUES // rows.shape[1])
        for start in range(0, len(rows), step):
            out = sketches[start : start + step]
            centred, lengths = centre_rows(rows[start : start + step], self.mean, self.stretch)
            too_long = lengths > _LONGEST**2
            centred[too_long] = lengths[too_long] = 0
            if self.axes is None:
                out[:, :-1] = centred
            else:
                out[:, :-2] = kept = centred @ self.axes
                out[:, -2] = np.sqrt(np.maximum(lengths - np.einsum("ij,ij->i", kept, kept), 0))
            out[:, -1] = np.where(too_long, np.inf, lengths)
        return sketches

    def in_parallel(self, rows: np.ndarray) -> np.ndarray:
        sketches = np.empty((len(rows), self.width + 1), np.float32)
        map_blocks(lambda block: np.copyto(sketches[block], self(rows[block])), len(rows), 2048)
        return sketches


def fit_sketcher(references: np.ndarray, weights: np.ndarray, largest: float) -> Sketcher:
    """`largest` is the greatest magnitude among the references."""
    sample = spread_sample(references, _SAMPLE_ROWS)
    mean = sample.mean(axis=0, dtype=np.float64)
    roots = np.sqrt(weights)
    spread = float(np.abs((sample - mean) * roots).max())
    # The second term keeps an outlier that the sample missed from overflowing.
    scale = 1 / max(spread, largest * float(np.linalg.norm(roots)) * 4 / _LONGEST, 1e-140)
    axes = None
    if len(mean) > _NARROW:
        pca = fit_pca((sample - mean) * (roots * scale), min(len(mean), len(sample)) // 3 + 1)
        enough = np.cumsum(pca.variances) >= _KEPT_VARIANCE * pca.total_variance
        if enough.any():
            axes = np.ascontiguousarray(pca.axes[:, : enough.argmax() + 1])
    return Sketcher(mean, roots * scale, scale, axes)


def spread_sample(rows: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` rows, the same on every call. A random draw cannot fall in step with a periodic order."""
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), min(count, len(rows)), replace=False))]
