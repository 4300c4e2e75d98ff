"""What a report shows of one autoencoder. It is stored, so that drawing needs no model and no data."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sae_fknn.storage import load_bundle, save_bundle

Curve = dict[str, list[float]]  # a training log, column by column


@dataclass(frozen=True)
class Exhibit:
    """Pictures are uint8 (…, height, width, 3), and are None for a plain table."""

    classes: list[str]  # with one more at the end, for the label −1, if some test rows have it
    sizes: list[int]  # fit, validation and test rows
    n_features: int
    outline: list[int | str]  # the input's width, and the layers
    kinds: list[str]  # of the layers
    front: str  # the kind of the first layer if it is frozen, and otherwise empty
    shaped_by: list[str]  # labels, augmentation, mirrored views
    k: int
    p: float
    layers: list[str]  # the entries of `rbms`, lowest first
    curves: list[Curve]  # one for each of `layers`, then fine-tuning's
    map_codes: np.ndarray  # of some test rows
    map_labels: np.ndarray
    mistake_rows: np.ndarray  # (mistakes,) positions in the test split
    mistake_memberships: np.ndarray  # (mistakes, classes)
    neighbor_labels: np.ndarray  # (mistakes, neighbours)
    neighbor_weights: np.ndarray
    n_inferred: int = 0  # of the fit rows, those whose labels were not given
    mistake_pictures: np.ndarray | None = None  # (mistakes, 1 + neighbours, …)
    samples: np.ndarray | None = None  # (classes, samples, …)
    filters: np.ndarray | None = None  # (units, …)
    reconstructions: np.ndarray | None = None  # (3, rows, …): originals, the autoencoder's and PCA's


def save_exhibit(path: Path, exhibit: Exhibit) -> None:
    arrays = {name: value for name, value in vars(exhibit).items() if isinstance(value, np.ndarray)}
    save_bundle(path, arrays, {name: value for name, value in vars(exhibit).items() if name not in arrays})


def load_exhibit(path: Path) -> Exhibit:
    arrays, meta, _ = load_bundle(path)
    values: dict[str, Any] = arrays | meta
    return Exhibit(**values)
