"""A prepared data set, and the files that were made from it."""

from pathlib import Path
from typing import Any

from sae_fknn.data.dataset import Dataset, load_dataset
from sae_fknn.errors import UserError
from sae_fknn.storage import Bundle, load_bundle
from study import paths

# A data set's name and digest, which each stage hands on as `data`. Above a backbone, also the stack that
# holds its `features`, and the settings of that `backbone`.
Pin = dict[str, Any]


def load_prepared(name: str) -> tuple[Dataset, Pin]:
    dataset, digest = load_dataset(paths.stack(name))
    return dataset, {"dataset": name, "sha256": digest}


def load_with_data(path: Path) -> tuple[Bundle, Dataset]:
    bundle = load_bundle(path)
    pin = bundle.meta["data"]
    dataset, current = load_prepared(pin["dataset"])
    if current["sha256"] != pin["sha256"]:
        raise UserError(f"{path} was made from another version of its data. Run dvc repro without -s.")
    if "features" in pin:
        features = load_bundle(paths.stack(pin["features"])).arrays["features"]
        dataset = dataset.with_features(features, pin["backbone"])
    return bundle, dataset
