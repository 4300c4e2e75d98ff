"""The model file: all that is needed to classify new rows. Reading and writing it need no torch."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sae_fknn.data.dataset import Dataset, Schema
from sae_fknn.data.scaling import Scaling
from sae_fknn.errors import UserError
from sae_fknn.spec.vote import KnnSettings
from sae_fknn.storage import load_bundle, pack_texts, save_bundle, under_prefix, unpack_texts, with_prefix

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Model:
    network: tuple[dict[str, np.ndarray], dict[str, Any]]  # as `Network.to_storage` gives it
    scaling: Scaling
    schema: Schema
    read_options: dict[str, Any]  # those that were given for the training data
    classes: list[Any]
    codes: np.ndarray  # (references, code width)
    labels: np.ndarray  # (references,) positions in `classes`
    origins: list[str]  # each reference's place in the training data
    k: int
    p: float
    keller_k: int = 0  # above 0, the vote uses Keller's soft labels

    @classmethod
    def of(
        cls,
        network: tuple[dict[str, np.ndarray], dict[str, Any]],
        dataset: Dataset,
        codes: np.ndarray,
        vote: KnnSettings,
        read_options: dict[str, Any],
    ) -> "Model":
        """A model whose references are the data set's training rows, which `codes` holds."""
        labels = dataset.labels[dataset.split.train]
        return cls(
            network, dataset.scaling, dataset.schema, read_options, dataset.classes,
            codes, labels, dataset.origins, vote.k, vote.p, vote.soft_labels,
        )  # fmt: skip


def save_model(path: Path, model: Model) -> None:
    network_arrays, network_meta = model.network
    arrays = {"codes": model.codes, "labels": model.labels, "origins": pack_texts(model.origins)}
    arrays |= with_prefix("network", network_arrays) | with_prefix("scaling", model.scaling.to_arrays())
    meta = {
        "format_version": FORMAT_VERSION,
        "network": network_meta,
        "schema": asdict(model.schema),
        "read_options": model.read_options,
        "classes": model.classes,
        "vote": {"k": model.k, "p": model.p, "keller_k": model.keller_k},
    }
    save_bundle(path, arrays, meta)


def load_model(path: Path) -> Model:
    arrays, meta, _ = load_bundle(path)
    if "format_version" not in meta:
        raise UserError(f"{path} is not a model. The pipeline writes its models to the folder models.")
    if meta["format_version"] > FORMAT_VERSION:
        raise UserError(
            f"{path} has format version {meta['format_version']}, and this sae-fknn reads up to "
            f"{FORMAT_VERSION}. Upgrade sae-fknn."
        )
    try:
        return _from_storage(arrays, meta)
    except (KeyError, TypeError):
        raise UserError(f"{path} is an incomplete model. Train it again.") from None


def _from_storage(arrays: dict[str, np.ndarray], meta: dict[str, Any]) -> Model:
    return Model(
        network=(under_prefix("network", arrays), meta["network"]),
        scaling=Scaling.from_arrays(under_prefix("scaling", arrays)),
        schema=Schema.from_json(meta["schema"]),
        read_options=meta["read_options"],
        classes=meta["classes"],
        codes=arrays["codes"],
        labels=arrays["labels"],
        origins=unpack_texts(arrays["origins"]),
        **meta["vote"],
    )
