"""Give every row its code, and find the held-out rows' neighbours and the answers of a linear head."""

from pathlib import Path

import numpy as np

from sae_fknn.network.network import Network
from study import paths
from study.encoded import save_encoded
from study.heads import head_answers
from study.predictions import Predictions, save_predictions
from study.running import read_fingerprint, run_stage
from study.training import Trained, load_trained


def main(name: str, top: str) -> None:
    order, trained = read_fingerprint("encode", name), load_trained(paths.network(name))
    device, dataset = order["device"], trained.dataset
    codes = _encode(trained.network, trained, device, paths.codes(name))
    val, test = np.split(head_answers(order["head"], dataset, codes), [dataset.split.n_val])
    save_predictions(
        paths.codes(name, "head"),
        Predictions.on_split(val, test, dataset.labels, dataset.split, codes.shape[1]),
    )
    if name == trained.pin["dataset"]:
        _encode(load_trained(paths.stack(top)).network, trained, device, paths.codes(name, "pretrained"))


def _encode(network: Network, trained: Trained, device: str, path: Path) -> np.ndarray:
    dataset, split = trained.dataset, trained.dataset.split
    codes = np.concatenate(
        [network.encode(dataset.values[rows], dataset.scaling, device) for rows in (split.train, split.test)]
    )
    errors = {
        figure: float(network.encode_with_errors(dataset.values[rows], dataset.scaling, device)[1].mean())
        for figure, rows in (("val_reconstruction_error", split.val), ("reconstruction_error", split.test))
        if network.decoder
    }
    save_encoded(path, dataset, trained.pin, codes, errors)
    return codes


if __name__ == "__main__":
    run_stage(main)
