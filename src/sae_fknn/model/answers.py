"""Apply a model to new rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sae_fknn.errors import UserError
from sae_fknn.model.file import Model
from sae_fknn.neighbors.poll import Vote
from sae_fknn.neighbors.references import References
from sae_fknn.neighbors.voting import class_weights
from sae_fknn.network.network import Network


@dataclass(frozen=True)
class Classifier:
    """A model that is ready to answer. It keeps its search index from one call to the next."""

    model: Model
    device: str = "auto"

    def encode(self, values: np.ndarray) -> np.ndarray:
        values, n_features = np.asarray(values), self.model.schema.n_features
        if values.ndim != 2 or values.shape[1] != n_features or values.dtype.kind not in "biuf":
            raise UserError(
                f"Expected rows of {n_features:,} numbers, not {values.dtype} of shape {values.shape}."
            )
        return self._network.encode(values, self.model.scaling, self.device)

    def classify(self, values: np.ndarray) -> Vote:
        return self.vote(self.encode(values))

    def vote(self, codes: np.ndarray) -> Vote:
        return self.references.vote(codes, self.model.k, self.model.p, self.class_weights)

    @cached_property
    def class_weights(self) -> np.ndarray | None:
        return class_weights(self.model.class_weight, self.model.labels, self.model.classes)

    @cached_property
    def references(self) -> References:
        model = self.model
        return References(
            model.codes, model.labels, len(model.classes), model.soft_labels, None, model.distance_floor
        )

    @cached_property
    def _network(self) -> Network:
        return Network.from_storage(*self.model.network)

    def __reduce__(self) -> tuple[Any, ...]:
        # Only NumPy arrays are pickled, so the result opens on a machine without this one's GPU.
        return type(self), (self.model, self.device)
