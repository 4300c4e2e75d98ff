"""What every classifier hands to the tables: its answers on the validation and test rows."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from sae_fknn.data.dataset import Split
from sae_fknn.storage import load_bundle, read_meta, save_bundle

_ARRAYS = ("val", "test", "val_truth", "test_truth")


@dataclass(frozen=True)
class Predictions:
    val: np.ndarray  # int32 class positions, as are the next three; a truth of −1 is an unseen class
    test: np.ndarray
    val_truth: np.ndarray
    test_truth: np.ndarray
    dims: int  # how many numbers describe a row to the classifier
    extras: dict[str, float] = field(default_factory=dict)

    @classmethod
    def on_split(cls, val: np.ndarray, test: np.ndarray, labels: np.ndarray, split: Split, dims: int) -> Self:
        """Pair the answers with the truth. `labels` covers every row of the split."""
        val, test, labels = (array.astype(np.int32) for array in (val, test, labels))
        return cls(val, test, labels[split.val], labels[split.test], dims)

    def noting(self, **extras: float | None) -> Self:
        given = {name: value for name, value in extras.items() if value is not None}
        return replace(self, extras=self.extras | given)


def save_predictions(path: Path, predictions: Predictions) -> None:
    arrays = {name: getattr(predictions, name).astype(np.int32) for name in _ARRAYS}
    extras = {name: np.asarray(value).item() for name, value in predictions.extras.items()}
    save_bundle(path, arrays, {"dims": int(predictions.dims), "extras": extras})


def load_predictions(path: Path) -> Predictions:
    arrays, meta, _ = load_bundle(path)
    return Predictions(**arrays, dims=meta["dims"], extras=meta["extras"])


def save_absence(path: Path, reason: str) -> None:
    """In place of a row that is left out, since DVC wants every stage's output."""
    save_bundle(path, {}, {"left_out": reason})


def absence(path: Path) -> str | None:
    return read_meta(path).get("left_out")
