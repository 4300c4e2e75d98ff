"""What the encode stage hands on: codes, their neighbours, and the data set without its values."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sae_fknn.data.dataset import Dataset
from sae_fknn.storage import load_bundle, save_bundle, under_prefix, with_prefix
from study.split_votes import SplitNeighbors


class Encoded(NamedTuple):
    dataset: Dataset  # its `values` are the codes
    neighbors: SplitNeighbors
    extras: dict[str, float]  # reconstruction errors, if the network has a decoder


def save_encoded(
    path: Path, dataset: Dataset, codes: np.ndarray, neighbors: SplitNeighbors, extras: dict[str, float]
) -> None:
    arrays, meta = replace(dataset, values=codes).to_storage()
    save_bundle(path, arrays | with_prefix("neighbors", neighbors.to_arrays()), meta | {"extras": extras})


def load_encoded(path: Path) -> Encoded:
    arrays, meta, _ = load_bundle(path)
    neighbors = SplitNeighbors.from_arrays(under_prefix("neighbors", arrays))
    return Encoded(Dataset.from_storage(arrays, meta), neighbors, meta["extras"])
