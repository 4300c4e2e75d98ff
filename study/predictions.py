"""What every classifier hands to the tables: its answers on the validation and test rows."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from sae_fknn.data.dataset import Split
from sae_fknn.storage import load_bundle, save_bundle

_ARRAYS = ("val", "test", "val_truth", "test_truth")


@dataclass(frozen=True)
class Predictions:
    val: np.ndarray  # int32 class positions, as are the next three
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


def save_predictions(path: Path, predictions: Predictions) -> None:
    arrays = {name: getattr(predictions, name).astype(np.int32) for name in _ARRAYS}
    extras = {name: float(value) for name, value in predictions.extras.items()}
    save_bundle(path, arrays, {"dims": int(predictions.dims), "extras": extras})


def load_predictions(path: Path) -> Predictions:
    arrays, meta, _ = load_bundle(path)
    return Predictions(**arrays, dims=meta["dims"], extras=meta["extras"])
