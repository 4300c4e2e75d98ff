"""What the training stages share: loading a stack with its data, checkpoints and learning curves."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import torch

from sae_fknn.data.dataset import Dataset, load_dataset
from sae_fknn.errors import UserError
from sae_fknn.network.compute import Compute
from sae_fknn.network.epochs import Log, Run
from sae_fknn.network.pretraining import Stack
from sae_fknn.storage import load_bundle, save_bundle
from stages import paths
from stages.wiring import write_csv


class Base(NamedTuple):
    """A stack and the data beneath it. A prepared data set is a stack of no layers."""

    stack: Stack
    dataset: Dataset
    pin: dict[str, str]  # the data's name and digest, which each layer hands up
    digest: str

    def fit_inputs(self) -> torch.Tensor:
        return torch.from_numpy(self.dataset.inputs(self.dataset.split.fit))


def load_base(name: str) -> Base:
    if paths.prepared(name).exists():
        dataset, digest = load_dataset(paths.prepared(name))
        return Base(Stack(), dataset, {"dataset": name, "sha256": digest}, digest)
    arrays, meta, digest = load_bundle(paths.stack(name))
    data = load_base(meta["data"]["dataset"])
    if data.pin != meta["data"]:
        raise UserError(f"rbms.{name} was trained on another version of its data. Run dvc repro without -s.")
    return Base(Stack.from_storage(arrays, meta), data.dataset, data.pin, digest)


def save_stack(name: str, stack: Stack, base: Base) -> None:
    arrays, meta = stack.to_storage()
    save_bundle(paths.stack(name), arrays, meta | {"data": base.pin})


def save_curve(path: Path, log: Log, columns: list[str]) -> None:
    write_csv(path, [{name: f"{value:.6g}" for name, value in row.items()} for row in log], columns)


@contextmanager
def resumable_run(params: dict[str, Any], section: str, name: str, base: Base) -> Iterator[Run]:
    """A run whose checkpoint fits only these params, inputs and code, and goes once the block ends well."""
    compute = Compute.choose(params["precision"], params["device"])
    facts = [
        params["seed"],
        params[section][name],
        base.digest,
        compute,
        torch.__version__,
        torch.get_num_threads(),
    ]
    key = hashlib.sha256(repr(facts).encode())
    for module_name, module in sorted(sys.modules.items()):
        if module_name.partition(".")[0] in ("__main__", "sae_fknn", "stages") and module.__file__:
            key.update(Path(module.__file__).read_bytes())
    folder = paths.WORK / "checkpoints" / f"{section}.{name}"
    yield Run(
        f"{section}.{name}", params["seed"], compute, True, folder / f"{key.hexdigest()[:32]}.safetensors"
    )
    for path in folder.glob("*"):
        path.unlink()
