"""A prepared data set, and the files that were made from it."""

from pathlib import Path

from sae_fknn.data.dataset import Dataset, load_dataset
from sae_fknn.errors import UserError
from sae_fknn.storage import Bundle, load_bundle
from study import paths

Pin = dict[str, str]  # a data set's name and digest, which each stage hands on as `data`


def load_prepared(name: str) -> tuple[Dataset, Pin]:
    dataset, digest = load_dataset(paths.stack(name))
    return dataset, {"dataset": name, "sha256": digest}


def load_with_data(path: Path) -> tuple[Bundle, Dataset]:
    bundle = load_bundle(path)
    dataset, pin = load_prepared(bundle.meta["data"]["dataset"])
    if pin != bundle.meta["data"]:
        raise UserError(f"{path} was made from another version of its data. Run dvc repro without -s.")
    return bundle, dataset
