"""Give every row its code, and search for the held-out rows' neighbours."""

from pathlib import Path

import numpy as np

from sae_fknn.network.network import Network
from study import paths
from study.encoded import save_encoded
from study.running import read_fingerprint, run_stage
from study.training import Trained, load_trained


def main(name: str, top: str) -> None:
    device, trained = read_fingerprint("encode", name)["device"], load_trained(paths.network(name))
    _encode(trained.network, trained, device, paths.codes(name))
    if name == trained.pin["dataset"]:
        _encode(load_trained(paths.stack(top)).network, trained, device, paths.codes(name, "pretrained"))


def _encode(network: Network, trained: Trained, device: str, path: Path) -> None:
    dataset, split = trained.dataset, trained.dataset.split
    codes = [
        network.encode(dataset.values[rows], dataset.scaling, device) for rows in (split.train, split.test)
    ]
    errors = {
        figure: float(network.encode_with_errors(dataset.values[rows], dataset.scaling, device)[1].mean())
        for figure, rows in (("val_reconstruction_error", split.val), ("reconstruction_error", split.test))
        if network.decoder
    }
    save_encoded(path, dataset, trained.pin, np.concatenate(codes), errors)


if __name__ == "__main__":
    run_stage(main)
