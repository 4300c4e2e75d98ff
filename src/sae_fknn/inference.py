"""Apply a model to new rows."""

from typing import NamedTuple

import numpy as np

from sae_fknn.model.file import Model
from sae_fknn.neighbors.table import Neighbors
from sae_fknn.neighbors.voting import fuzzy_memberships, winners
from sae_fknn.network.network import Network
from study.split_votes import soft_labels_of

# One row encoded twice differs by float32 rounding, relative to the codes' size.
_SAME_CODE = 1e-5


class Answers(NamedTuple):
    labels: np.ndarray  # (rows,) positions in the model's classes
    memberships: np.ndarray  # (rows, classes)
    neighbors: Neighbors


def encode(model: Model, values: np.ndarray, device: str = "auto") -> np.ndarray:
    return Network.from_storage(*model.network).encode(values, model.scaling, device)


def classify(model: Model, values: np.ndarray, device: str = "auto") -> Answers:
    from sae_fknn.neighbors.search import nearest  # loads numba, which encoding alone can do without

    found = nearest(model.codes, encode(model, values, device), model.k)
    soft = soft_labels_of(model.codes, model.labels, model.keller_k)
    memberships = fuzzy_memberships(found, model.labels, len(model.classes), model.p, soft)
    return Answers(winners(memberships, found, model.labels), memberships, found)


def count_training_rows(model: Model, neighbors: Neighbors) -> int:
    """How many rows have a reference's own code. That finds the training data in any order or format."""
    sizes = np.linalg.norm(model.codes[neighbors.indices[:, 0]], axis=1)
    return int(np.count_nonzero(neighbors.distances[:, 0] <= _SAME_CODE * (sizes + np.median(sizes))))
