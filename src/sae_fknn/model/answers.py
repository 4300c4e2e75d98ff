"""Apply a model to new rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sae_fknn.data.readers.samples import Samples
from sae_fknn.errors import UserError
from sae_fknn.model.file import Model
from sae_fknn.neighbors.poll import Poll, Vote
from sae_fknn.neighbors.references import References
from sae_fknn.neighbors.table import Neighbors
from sae_fknn.neighbors.voting import class_weights
from sae_fknn.network.compute import Compute
from sae_fknn.network.epochs import Run
from sae_fknn.network.network import Network
lazy from sae_fknn.data.readers.originals import Originals
lazy from sae_fknn.network.embedder import Embedder

_P_OF_SKETCHES = 1.1  # sharp, so that a few added rows are not outvoted by many that lie further off
# One row encoded twice differs by rounding, relative to the codes' size. A backbone may round to bfloat16.
_SAME_CODE, _SAME_EMBEDDED_CODE = 1e-5, 1e-2


@dataclass(frozen=True)
class Classifier:
    """A model that is ready to answer. It keeps its search index from one call to the next."""

    model: Model
    device: str = "auto"
    backbone: str | None = None  # where the model's backbone is now. Only one named here is downloaded
    verbose: bool = False

    def __post_init__(self) -> None:
        if self.backbone and not self.model.backbone:
            raise UserError("The model was trained without a `backbone`. Leave the option out.")

    def values_of(self, samples: Samples) -> np.ndarray:
        """What the other methods take: the rows as they were read, or a backbone's features of them."""
        if not self.model.backbone:
            return samples.values
        return self._embedder(len(samples.values), Originals(samples, self.model.backbone.white).picture)

    def encode(self, values: np.ndarray) -> np.ndarray:
        return self._network.encode(values, self.model.scaling, self.device)

    def classify(self, values: np.ndarray, codes: np.ndarray | None = None) -> Vote:
        """`codes` are those of `values`, if the caller has them."""
        codes = self.encode(values) if codes is None else codes
        vote = self.references.vote(codes, self.model.k, self.model.p, self.class_weights)
        if self.model.untaught and self.model.sketches:
            rows, poll = self._untaught_rows(values)
            if len(rows):
                vote.labels[rows], vote.memberships[rows] = poll.vote(_P_OF_SKETCHES, self.class_weights)
        return vote

    def voters(self, values: np.ndarray, codes: np.ndarray) -> tuple[Neighbors, np.ndarray]:
        """The references behind each answer of `classify`, and their weights."""
        poll = self.references.poll(codes, self.model.k)
        found, weights = poll.neighbors, poll.weights(self.model.p, self.class_weights)
        if self.model.untaught and self.model.sketches:
            rows, poll = self._untaught_rows(values)
            if len(rows):
                weights[rows], listed = 0, (rows, slice(poll.neighbors.depth))
                found.indices[listed] = self.model.sketches.rows[poll.neighbors.indices]
                found.distances[listed] = poll.neighbors.distances
                weights[listed] = poll.weights(_P_OF_SKETCHES, self.class_weights)
        return found, weights

    def twins(self, codes: np.ndarray) -> np.ndarray:
        """For each code, a reference that has the same one, or −1."""
        distances, nearest = (array[:, 0] for array in self.references.poll(codes, 1).neighbors)
        sizes = np.linalg.norm(self.model.codes[nearest], axis=1)
        tolerance = _SAME_EMBEDDED_CODE if self.model.backbone else _SAME_CODE
        return np.where(distances <= tolerance * (sizes + np.median(sizes)), nearest, -1)

    def are_unfamiliar(self, values: np.ndarray) -> np.ndarray | None:
        """None if the model cannot tell."""
        sketches = self.model.sketches
        return sketches.are_unfamiliar(self.sketch(values)) if sketches else None

    def sketch(self, values: np.ndarray) -> np.ndarray:
        assert self.model.sketches
        return self.model.sketches.draw(values, self.model.scaling, self.model.image_shape)

    @cached_property
    def class_weights(self) -> np.ndarray | None:
        return class_weights(self.model.class_weight, self.model.labels, self.model.classes)

    @cached_property
    def references(self) -> References:
        model = self.model
        return References(
            model.codes, model.labels, len(model.classes), model.soft_labels, None, model.distance_floor,
            model.inferred,
        )  # fmt: skip

    def _untaught_rows(self, values: np.ndarray) -> tuple[np.ndarray, Poll]:
        """The rows that a vote among the sketches gives to a class that was never taught, and their poll."""
        assert self.model.sketches
        points, k = (
            self.sketch(values)[:, : self.model.sketches.n_plain],
            min(self.model.k, len(self._sketched)),
        )
        winners = self._sketched.vote(points, k, _P_OF_SKETCHES, self.class_weights).labels
        rows = np.flatnonzero(np.isin(winners, self.model.untaught))
        return rows, self._sketched.poll(points[rows], k)

    @cached_property
    def _sketched(self) -> References:
        model, known = self.model, self.model.sketches
        assert known
        return References(known.points[:, : known.n_plain], model.labels[known.rows], len(model.classes))

    @cached_property
    def _network(self) -> Network:
        return Network.from_storage(*self.model.network)

    @cached_property
    def _embedder(self) -> Embedder:
        recorded = self.model.backbone
        assert recorded
        precision = "float32" if self.model.options.get("precision") == "float32" else "auto"
        run = Run("backbone", 0, Compute.choose(precision, self.device), self.verbose)
        settings = recorded.model_copy(update={"name": self.backbone or recorded.name})
        return Embedder(settings, run, may_download=bool(self.backbone))

    def __reduce__(self) -> tuple[Any, ...]:
        # Only NumPy arrays are pickled, so the result opens on a machine without this one's GPU.
        return type(self), (self.model, self.device, self.backbone, self.verbose)
