"""A frozen layer for tables: each number softly clipped, and beside it ramps between its quantiles.

The ramps are the piecewise-linear encoding of Gorishniy, Rubachev and Babenko (2022). They let the layers
above place a sharp threshold, whatever the shape of a column's distribution.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sae_fknn.network.epochs import Run
from sae_fknn.network.layer import Below, Layer, Pretrained
from sae_fknn.spec.layers import BinsSettings

_SAMPLE_ROWS, _SAMPLE_VALUES = 20_000, 1 << 24
_LEAST_SPAN = 1e-12
_HEIGHT = 2.0  # the distance that all of a number's ramps span together
_BOUND = 3.0  # in deviations


@dataclass(frozen=True)
class Bins(Layer):
    kind = "bins"
    sources: Tensor  # (ramps,) the input that each ramp reads
    center: Tensor  # (inputs,)
    gain: Tensor  # 0 for an input that never varied
    starts: Tensor  # (ramps,)
    slopes: Tensor
    heights: Tensor

    @classmethod
    def pretrain(cls, inputs: Tensor, below: Below, settings: BinsSettings, run: Run) -> Pretrained:
        n_rows = min(_SAMPLE_ROWS, _SAMPLE_VALUES // inputs.shape[1] + 1000)
        sample = inputs[run.randomness(0).order(len(inputs))[:n_rows].to(inputs.device)].cpu().numpy()
        low, high = sample.min(0), sample.max(0)
        is_number = ((sample > low) & (sample < high)).any(0)
        numbers = np.flatnonzero(is_number).tolist()
        # Numbers share one unit, which keeps what the scaling chose. The two values of a flag lie 1 apart.
        deviation = np.sqrt(sample.var(0)[numbers].mean()) if numbers else 1.0
        spans = np.where(is_number, deviation, high - low)
        gain = np.divide(1, spans, out=np.zeros(len(spans)), where=spans > _LEAST_SPAN)
        count = min(settings.bins, settings.most_ramps // max(len(numbers), 1))
        ramps = [ramp for source in numbers if count > 1 for ramp in _ramps(source, sample[:, source], count)]
        sources, *shapes = np.array(ramps).reshape(-1, 4).T
        floats = (torch.from_numpy(array.astype(np.float32)) for array in (sample.mean(0), gain, *shapes))
        return Pretrained(cls("gaussian", torch.from_numpy(sources.astype(np.int64)), *floats), None, [])

    def __call__(self, values: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        scores = (values - self.center) * self.gain
        clipped = scores * (1 + (scores / _BOUND).square()).rsqrt()
        ramps = (values.index_select(1, self.sources) - self.starts).mul_(self.slopes).clamp_(0, 1)
        return torch.cat([clipped, ramps.mul_(self.heights)], 1).to(dtype)

    @property
    def widths(self) -> tuple[int, ...]:
        return len(self.center), len(self.center) + self.ramps

    @property
    def ramps(self) -> int:
        return len(self.sources)


def _ramps(source: int, column: np.ndarray, count: int) -> list[tuple[float, float, float, float]]:
    """Source, start, slope and height of each ramp, which together vary about as the number does."""
    values, repeats = np.unique(column, return_counts=True)
    # A value that fills most of a column still leaves ramps for the others.
    ranks = np.cumsum(np.sqrt(repeats))
    edges = np.unique(values[np.searchsorted(ranks, np.linspace(0, ranks[-1], count + 1))]).astype(np.float64)
    widths = np.maximum(np.diff(edges), _LEAST_SPAN)
    if len(widths) < 2:
        return []
    return [
        (source, start, 1 / width, _HEIGHT / len(widths) ** 0.5)
        for start, width in zip(edges, widths, strict=False)
    ]


KIND = Bins
