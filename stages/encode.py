"""Give every row its code, and search for neighbours once, so that a change of k or p only votes again."""

from pathlib import Path

import numpy as np
from tqdm import tqdm

from sae_fknn.data.dataset import Dataset
from sae_fknn.network.network import Network, unroll
from sae_fknn.network.pretraining import chunks_of
from sae_fknn.storage import load_bundle
from stages import paths
from stages.encoded import save_encoded
from stages.training import load_base
from stages.wiring import read_params, run_stage
from study.split_votes import search_split

_STORED_NEIGHBORS = 50


def main(name: str) -> None:
    params = read_params()
    entry = params["autoencoders"][name]
    base = load_base(entry["top"])
    arrays, meta, _ = load_bundle(paths.network(name))
    _encode(Network.from_storage(arrays, meta), base.dataset, params["device"], paths.codes(name))
    if name == entry["dataset"]:
        _encode(unroll(base.stack), base.dataset, params["device"], paths.codes(name, "pretrained"))


def _encode(network: Network, dataset: Dataset, device: str, path: Path) -> None:
    split = dataset.split
    fit_rows = dataset.values[split.fit]
    steps = tqdm(chunks_of(fit_rows.shape), "encoding", unit="chunk", delay=2, mininterval=2)
    codes = [network.encode(fit_rows[rows], dataset.scaling, device) for rows in steps]
    extras = {}
    for figure, rows in (("val_reconstruction_error", split.val), ("reconstruction_error", split.test)):
        measure = bool(network.decoder)
        part, errors = network.encode_with_errors(
            dataset.values[rows], dataset.scaling, device, measure=measure
        )
        codes.append(part)
        if measure:
            extras[figure] = float(errors.mean())
    points = np.concatenate(codes)
    save_encoded(path, dataset, points, search_split(points, split, _STORED_NEIGHBORS), extras)


if __name__ == "__main__":
    run_stage(main)
