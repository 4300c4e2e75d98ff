"""The model file: all that is needed to classify new rows. Reading and writing it need no torch."""

import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from sae_fknn.data.dataset import Dataset, ImageShape, Schema
from sae_fknn.data.origins import Origins
from sae_fknn.data.scaling import Scaling
from sae_fknn.errors import UserError
from sae_fknn.model.migration import from_format_1
from sae_fknn.model.sketches import Sketches
from sae_fknn.spec.layers import BackboneSettings
from sae_fknn.spec.model import Spec
from sae_fknn.storage import (
    load_bundle,
    read_meta,
    save_bundle,
    under_prefix,
    with_prefix,
)
from sae_fknn.version import VERSION

FORMAT_VERSION = 2
StoredNetwork = tuple[dict[str, np.ndarray], dict[str, Any]]  # as `Network.to_storage` gives it
_VOTE = {"soft_labels", "distance_floor", "class_weight"}
_ARRAYS = ("codes", "labels", "keys", "inferred")
_PLAIN = ("read_options", "classes", "k", "p", *_VOTE, "spec", "options", "version")


@dataclass(frozen=True)
class Model:
    network: StoredNetwork
    scaling: Scaling
    schema: Schema
    read_options: dict[str, Any]  # those that were given for the training data
    classes: list[Any]
    codes: np.ndarray  # (references, code width)
    labels: np.ndarray  # (references,) positions in `classes`
    origins: Origins  # each reference's place in the training data
    keys: np.ndarray  # of the training rows that could come again only as copies
    inferred: np.ndarray  # (some, classes): the memberships of the first references, which had no label
    k: int
    p: float
    soft_labels: int
    distance_floor: float
    class_weight: Any
    # What made it. These are records, which no later release needs to understand.
    spec: dict[str, Any] | None
    options: dict[str, Any] = field(default_factory=dict)  # the flags or arguments that the spec came from
    version: str = VERSION
    sketches: Sketches | None = None  # without them, it cannot say which rows are unfamiliar
    untaught: tuple[int, ...] = ()  # the positions of the classes that were added after training

    @property
    def class_sizes(self) -> dict[Any, int]:
        """Counting only the references whose labels were given."""
        sizes = np.bincount(self.labels[len(self.inferred) :], minlength=len(self.classes))
        return dict(zip(self.classes, sizes.tolist(), strict=True))

    @property
    def backbone(self) -> BackboneSettings | None:
        """If pictures pass through one."""
        first = {key: value for key, value in self.network[1]["encoder"][0].items() if key != "units"}
        return BackboneSettings.parse(first, "backbone") if first["kind"] == "backbone" else None

    @property
    def image_shape(self) -> ImageShape | None:
        """If the scaling and the network are given pixels."""
        return None if self.backbone else self.schema.image_shape

    @classmethod
    def of(
        cls,
        network: StoredNetwork,
        dataset: Dataset,
        codes: np.ndarray,
        spec: Spec,
        k: int,
        p: float,
        read_options: dict[str, Any],
    ) -> Model:
        """A model whose references are the data set's training rows, which `codes` holds."""
        rows = dataset.split.train
        return cls(
            network, dataset.scaling, dataset.schema, read_options, dataset.classes, codes,
            dataset.labels[rows], dataset.origins[rows], dataset.keys, dataset.inferred, k, p,
            spec=spec.model_dump(mode="json"), **spec.vote.model_dump(include=_VOTE),
        )  # fmt: skip


def save_model(path: Path | str, model: Model) -> None:
    check_destination(Path(path))
    network_arrays, network_meta = model.network
    arrays = {name: getattr(model, name) for name in _ARRAYS}
    arrays |= with_prefix("sketches", vars(model.sketches)) if model.sketches else {}
    arrays |= {"origins": model.origins.to_array()} | with_prefix("network", network_arrays)
    meta = {"format_version": FORMAT_VERSION, "network": network_meta, "schema": asdict(model.schema)}
    meta |= {name: getattr(model, name) for name in (*_PLAIN, "untaught")}
    save_bundle(Path(path), arrays | with_prefix("scaling", model.scaling.to_arrays()), meta)


def check_destination(path: Path) -> None:
    """A model may replace only a model, or an empty file."""
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is not a regular file. Name the model's file.")
    if path.exists() and path.stat().st_size and not _is_model(path):
        raise UserError(f"{path} exists and is not an sae-fknn model. Choose another name, or remove it.")
    folder = next(folder for folder in Path(os.path.realpath(path)).parents if folder.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise UserError(f"{path} cannot be written: {folder} is not a writable folder.")


def _is_model(path: Path) -> bool:
    try:
        return "format_version" in read_meta(path)
    except UserError:
        return False


def load_model(path: Path | str) -> Model:
    arrays, meta, _ = load_bundle(Path(path))
    if "format_version" not in meta:
        raise UserError(f"{path} is not a model. The pipeline writes its models to the folder models.")
    if meta["format_version"] > FORMAT_VERSION:
        raise UserError(
            f"{path} has format version {meta['format_version']}, and this sae-fknn reads up to "
            f"{FORMAT_VERSION}. Upgrade sae-fknn."
        )
    try:
        if meta["format_version"] == 1:
            arrays, meta = from_format_1(arrays, meta)
        stored: dict[str, Any] = {name: meta[name] for name in _PLAIN} | {
            name: arrays[name] for name in _ARRAYS
        }
        return Model(
            network=(under_prefix("network", arrays), meta["network"]),
            scaling=Scaling.from_arrays(under_prefix("scaling", arrays)),
            schema=Schema.from_json(meta["schema"]),
            origins=Origins.from_array(arrays["origins"]),
            sketches=Sketches(**sketches) if (sketches := under_prefix("sketches", arrays)) else None,
            untaught=tuple(meta["untaught"]),
            **stored,
        )
    except KeyError, TypeError:
        raise UserError(f"{path} is an incomplete model. Train it again.") from None
