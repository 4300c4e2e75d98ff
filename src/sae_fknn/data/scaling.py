"""The map from a user's columns to the network's inputs, learnt from the fit rows."""

from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from sae_fknn.data.indicators import Indicators, fit_indicators
from sae_fknn.data.moments import chunks, tame_moments, tame_range
from sae_fknn.errors import UserError
from sae_fknn.storage import under_prefix, with_prefix

if TYPE_CHECKING:
    from sae_fknn.data.dataset import Schema

ScalingKind = Literal["auto", "unit", "centered", "standard"]
# Far enough out to stay an outlier, near enough that squared distances fit in float32.
_FARTHEST = 1e12
_LINEAR_DEVIATIONS = 6.0


@dataclass(frozen=True)
class Scaling:
    """First `(value − offset) / scale` for each column of numbers or dates, then the `indicators`."""

    offset: np.ndarray  # (numbers,) float64
    scale: np.ndarray  # (numbers,) float64; 0 for a column that never varied, whose input stays 0
    # Squared error on scaled inputs times this is in reporting units: pixels in [0, 1] for pictures.
    error_factor: float = 1.0
    linear_to: float = np.inf  # inputs beyond ± this are compressed
    gap_inputs: np.ndarray = field(default_factory=lambda: np.zeros(1))  # (numbers,), or one for all
    indicators: Indicators = field(default_factory=Indicators)

    @property
    def n_numbers(self) -> int:
        return len(self.offset)

    @property
    def n_inputs(self) -> int:
        return self.n_numbers + len(self.indicators.sources)

    @property
    def sources(self) -> np.ndarray:
        """Each input's column."""
        return np.concatenate([np.flatnonzero(self._is_number()), self.indicators.sources])

    @property
    def is_uniform(self) -> bool:
        """Whether the inputs are the columns, all scaled alike, as warps and patches of a picture need."""
        return self.n_inputs == self.n_numbers and not np.ptp(self.scale) and not np.ptp(self.offset)

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Finite float32 inputs. Wide types are shifted in float64, so a large offset loses no digits."""
        inputs = np.empty((len(values), self.n_inputs), np.float32)
        exact = np.float32 if values.dtype.itemsize == 1 else np.float64
        offset, scale = self.offset.astype(exact), np.where(self.scale > 0, self.scale, np.inf).astype(exact)
        columns = slice(None) if values.shape[1] == self.n_numbers else self._is_number()
        for rows in chunks(inputs):
            with np.errstate(over="ignore"):
                scaled = (values[rows, columns] - offset) / scale
            if values.dtype.kind == "f":
                np.copyto(scaled, self.gap_inputs, where=np.isnan(scaled))
            if self.linear_to < np.inf:
                self._compress(scaled)
            np.clip(scaled, -_FARTHEST, _FARTHEST, out=inputs[rows, : self.n_numbers])
            if self.n_inputs > self.n_numbers:
                self.indicators.write(values[rows], inputs[rows, self.n_numbers :])
        return inputs

    def invert(self, inputs: np.ndarray) -> np.ndarray:
        """The values that would give these inputs, with the likeliest word for a column of words."""
        scaled = inputs[:, : self.n_numbers].astype(np.float64)
        far = np.abs(scaled) > self.linear_to
        excess = np.minimum(np.abs(scaled[far]) - self.linear_to, 6.0)  # any more would overflow
        scaled[far] = np.copysign(self.linear_to + np.expm1(np.expm1(excess)), scaled[far])
        is_number = self._is_number()
        values = np.full((len(inputs), len(is_number)), np.nan)
        values[:, is_number] = scaled * self.scale + self.offset
        self.indicators.read(inputs[:, self.n_numbers :], values)
        return values

    def check_range(self, pixels: np.ndarray) -> None:
        """Pixels come as 0 to 1 or as 0 to 255, and a model would take the wrong kind for noise or blanks."""
        if self.linear_to < np.inf or not self.is_uniform or not pixels.size:
            return
        trained = self.scale[0] / self.error_factor**0.5
        span = float(np.fmax.reduce(pixels, None)) - float(np.fmin.reduce(pixels, None))
        if span > 10 * trained or (pixels.dtype.kind == "f" and 0 < span < trained / 100):
            raise UserError(
                f"These pixels span {span:g}, but the model was trained on pixels that span {trained:g}. "
                "Bring them to the same range."
            )

    def to_arrays(self) -> dict[str, np.ndarray]:
        own = {name: np.asarray(value) for name, value in vars(self).items() if name != "indicators"}
        return own | with_prefix("indicators", vars(self.indicators))

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Scaling:
        """What a file of format 1 lacks takes its default."""
        stored = {part.name: arrays[part.name] for part in fields(cls) if part.name in arrays}
        own: dict[str, Any] = {name: array if array.ndim else array.item() for name, array in stored.items()}
        return cls(**own, indicators=Indicators(**under_prefix("indicators", arrays)))

    def _is_number(self) -> np.ndarray:
        words = self.indicators.word_columns
        is_number = np.ones(self.n_numbers + len(words), bool)
        is_number[words] = False
        return is_number

    def _compress(self, scaled: np.ndarray) -> None:
        """Two logarithms keep the order of far cells, and bring even 1e30 within twice the linear range."""
        far = np.abs(scaled) > self.linear_to
        if far.any():
            excess = np.minimum(np.abs(scaled[far]) - self.linear_to, np.finfo(scaled.dtype).max)
            scaled[far] = np.copysign(self.linear_to + np.log1p(np.log1p(excess)), scaled[far])


def fit_scaling(values: np.ndarray, kind: ScalingKind = "auto", schema: Schema | None = None) -> Scaling:
    """`unit` maps the range to [0, 1]. `centered` standardises all columns as one, `standard` each alone."""
    is_image = schema is not None and schema.image_shape is not None
    kinds = (schema and schema.kinds) or ["number"] * values.shape[1]
    indicators = Indicators() if is_image else fit_indicators(values, kinds)
    if len(indicators.word_columns):
        values = np.delete(values, indicators.word_columns, axis=1)
    with np.errstate(over="ignore", invalid="ignore"):
        if kind == "auto" and not is_image:
            kind = "unit" if set(kinds) == {"number"} and _is_ink(values) else "standard"
        if kind == "standard" or not values.size:
            scaling = Scaling(*tame_moments(values), linear_to=_LINEAR_DEVIATIONS, indicators=indicators)
        else:
            scaling = _shared_scaling(values, kind, is_image, indicators)
    if not (np.abs([scaling.offset, scaling.scale]) < 1e150).all():
        raise UserError("The data holds values beyond ±1e150, which are too large to scale.")
    return scaling


def _shared_scaling(values: np.ndarray, kind: ScalingKind, is_image: bool, indicators: Indicators) -> Scaling:
    """One offset and one scale for all columns, so a scaled picture can be warped and cut into patches."""
    floor, ceiling = np.nan_to_num([float(end.reduce(values, None)) for end in (np.fmin, np.fmax)])
    if values.dtype.kind == "f" and (gaps := np.isnan(values)).any():
        values = np.where(gaps, tame_moments(values)[0].clip(floor, ceiling), values)
    mean = values.mean(axis=0, dtype=np.float64)
    offset, scale = floor, (span := ceiling - floor or 1.0)
    if kind == "centered" or (kind == "auto" and not _mostly_near_an_end(values, floor, ceiling)):
        variance = sum(((values[rows] - mean) ** 2).sum(axis=0) for rows in chunks(values)) / len(values)
        offset, scale = mean.mean(), np.sqrt(np.mean(variance) + mean.var()) or 1.0
    linear_to = _LINEAR_DEVIATIONS if kind == "unit" and not is_image else np.inf
    ones, error_factor = np.ones(len(mean)), float(np.square(scale / span))
    return Scaling(offset * ones, scale * ones, error_factor, linear_to, (mean - offset) / scale, indicators)


def _mostly_near_an_end(values: np.ndarray, floor: float, ceiling: float) -> bool:
    """Ink on paper, and yes-or-no columns, suit binary units. Photographs and measurements, Gaussian ones."""
    sample = values[:: max(1, len(values) // 2000)].astype(np.float64)
    return bool(np.mean(np.abs((sample - floor) / (ceiling - floor or 1.0) - 0.5) > 0.4) > 0.5)


def _is_ink(values: np.ndarray) -> bool:
    """Columns that mostly share one floor and one ceiling are in one unit, as flattened pictures are."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    floor, ceiling = float(np.fmin.reduce(low)), float(np.fmax.reduce(high))
    if np.mean(low == floor) <= 0.9 or np.mean(high == ceiling) <= 0.5:
        return False
    # A row of 9999s gives every column one ceiling too.
    (median,), (reach,) = tame_range(values.reshape(-1, 1))
    return max(ceiling - median, median - floor) <= reach and _mostly_near_an_end(values, floor, ceiling)
