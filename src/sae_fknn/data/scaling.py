"""The map from a user's values to the network's inputs, learnt from training rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from sae_fknn.errors import UserError

ScalingKind = Literal["auto", "unit", "centered", "standard"]
_CHUNK_VALUES = 1 << 20
# Far enough out to stay an outlier, near enough that squared distances fit in float32.
_FARTHEST = 1e12


@dataclass(frozen=True)
class Scaling:
    """`(values − offset) / scale`, column by column."""

    offset: np.ndarray  # (features,) float64
    scale: np.ndarray  # (features,) float64
    # Squared error on scaled inputs times this is in reporting units: pixels in [0, 1] for pictures.
    error_factor: float = 1.0

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Scaled float32 rows. Wide types are shifted in float64, so that a large offset loses no digits."""
        scaled = np.empty(values.shape, np.float32)
        exact = np.float32 if values.dtype.itemsize == 1 else np.float64
        offset, scale = self.offset.astype(exact), self.scale.astype(exact)
        for rows in _chunks(values):
            np.clip((values[rows] - offset) / scale, -_FARTHEST, _FARTHEST, out=scaled[rows])
        return scaled

    def invert(self, scaled: np.ndarray) -> np.ndarray:
        return scaled * self.scale + self.offset

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {"offset": self.offset, "scale": self.scale, "error_factor": np.array(self.error_factor)}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Scaling":
        return cls(arrays["offset"], arrays["scale"], float(arrays["error_factor"]))


def fit_scaling(values: np.ndarray, kind: ScalingKind = "auto", *, is_image: bool = False) -> Scaling:
    """`unit` maps the range to [0, 1]. `centered` standardises all columns as one, `standard` each alone."""
    low, high = values.min(axis=0).astype(np.float64), values.max(axis=0).astype(np.float64)
    if max(-low.min(), high.max()) > 1e150:
        raise UserError("The data holds values beyond ±1e150, which are too large to scale.")
    if kind == "auto":
        kind = _suitable_kind(values, low, high, is_image)
    span = float(high.max() - low.min()) or 1.0
    ones = np.ones(values.shape[1])
    if kind == "unit":
        return Scaling(low.min() * ones, span * ones)
    mean = values.mean(axis=0, dtype=np.float64)
    variance = sum(((values[rows] - mean) ** 2).sum(axis=0) for rows in _chunks(values)) / len(values)
    if kind == "centered":
        # One offset for all pixels, so a scaled picture can still be warped and cut into patches.
        deviation = float(np.sqrt(np.mean(variance) + mean.var())) or 1.0
        return Scaling(mean.mean() * ones, deviation * ones, (deviation / span) ** 2)
    # A column that never varied has no unit of its own. Its size stands in, so a later change stays modest.
    return Scaling(mean, np.where(high > low, np.sqrt(variance), np.maximum(np.abs(mean), 1.0)))


def _suitable_kind(values: np.ndarray, low: np.ndarray, high: np.ndarray, is_image: bool) -> ScalingKind:
    sample = values[:: max(1, len(values) // 2000)]
    floor, ceiling = low.min(), high.max()
    near_an_end = np.abs((sample - floor) / ((ceiling - floor) or 1.0) - 0.5) > 0.4
    # Ink on paper, and yes-or-no columns, suit binary units. Photographs and measurements suit Gaussian ones.
    if is_image:
        return "unit" if near_an_end.mean() > 0.5 else "centered"
    # Columns that mostly share one floor and one ceiling are in one unit, as flattened pictures are.
    one_unit = np.mean(low == floor) > 0.9 and np.mean(high == ceiling) > 0.5
    return "unit" if one_unit and near_an_end.mean() > 0.5 else "standard"


def _chunks(values: np.ndarray) -> list[slice]:
    step = max(1, _CHUNK_VALUES // values.shape[1])
    return [slice(start, start + step) for start in range(0, len(values), step)]
