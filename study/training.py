"""What the training stages share: a network with its data and history, and checkpoints."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import torch

from sae_fknn.data.dataset import Dataset
from sae_fknn.network.compute import Compute
from sae_fknn.network.epochs import Log, Run
from sae_fknn.network.network import Network
from sae_fknn.storage import save_bundle
from study import paths
from study.params import Params
from study.prepared import Pin, load_prepared, load_with_data
from study.running import read_fingerprint
from study.text_files import write_csv

_SECTIONS = {"pretrain": "rbms", "finetune": "autoencoders"}


class Trained(NamedTuple):
    network: Network
    dataset: Dataset
    pin: Pin
    logs: list[tuple[str, Log]]  # of each training so far, by its entry's name
    digest: str

    def inputs(self, rows: slice) -> torch.Tensor:
        return torch.from_numpy(self.dataset.inputs(rows))


def load_trained(path: Path) -> Trained:
    (arrays, meta, digest), dataset = load_with_data(path)
    return Trained(Network.from_storage(arrays, meta["network"]), dataset, meta["data"], meta["logs"], digest)


def load_base(params: Params, name: str) -> Trained:
    """The stack that ends in an rbm, or a data set's empty one."""
    if name in params["rbms"]:
        return load_trained(paths.stack(name))
    dataset, pin = load_prepared(name)
    return Trained(Network(), dataset, pin, [], pin["sha256"])


def save_trained(
    path: Path, network: Network, base: Trained, name: str, log: Log, *, with_features: bool = False
) -> None:
    arrays, meta = network.to_storage()
    arrays |= {"features": base.dataset.values} if with_features else {}
    save_bundle(path, arrays, {"network": meta, "data": base.pin, "logs": [*base.logs, (name, log)]})


def save_curve(path: Path, log: Log, columns: list[str]) -> None:
    write_csv(path, [{name: f"{value:.6g}" for name, value in row.items()} for row in log], columns)


@contextmanager
def resumable_run(params: Params, stage: str, name: str, base: Trained) -> Iterator[Run]:
    """A run whose checkpoint fits only these params, inputs and code, and goes once the block ends well."""
    section, compute = _SECTIONS[stage], Compute.choose(params["precision"], params["device"])
    facts = [params["seed"], params[section][name], base.digest, read_fingerprint(stage, name)]
    key = hashlib.sha256(repr([facts, compute, torch.get_num_threads()]).encode()).hexdigest()
    folder = paths.WORK / "checkpoints" / f"{section}.{name}"
    yield Run(f"{section}.{name}", params["seed"], compute, True, folder / f"{key[:32]}.safetensors")
    for path in folder.glob("*"):
        path.unlink()
