"""Pick out what the report shows of one autoencoder.

A stage cannot depend on a list of files, so these meet in one folder for each data set.
"""

import json
from pathlib import Path

from sae_fknn.data.dataset import load_dataset
from sae_fknn.network.network import Network
from sae_fknn.spec.finetune import FinetuneSettings
from sae_fknn.spec.vote import KnnSettings
from sae_fknn.storage import load_bundle
from stages import paths, report_files
from stages.encoded import load_encoded
from stages.layers import layers_of
from stages.wiring import read_params, run_stage, settings_in
from study.predictions import load_predictions
from study.reporting.exhibit import Curve, save_exhibit
from study.reporting.selection import select_exhibit


def main(name: str, dataset: str) -> None:
    params, links = read_params(), json.loads(paths.links(dataset).read_bytes())
    codes, neighbors, _ = load_encoded(paths.codes(name))
    exhibit = select_exhibit(
        load_dataset(paths.prepared(dataset))[0],
        Network.from_storage(*load_bundle(paths.network(name))[:2]),
        codes.values,
        neighbors.test,
        load_predictions(paths.votes(dataset, name, "fknn")),
        FinetuneSettings.parse(*settings_in(params, "autoencoders", name)),
        KnnSettings.parse(*settings_in(params, "knn", name)),
        # dvc.yaml can name only the top layer. Its stack holds the others, and changes with their curves.
        {layer: _read_curve(paths.plot("pretrain", layer)) for layer in layers_of(links, name)},
        _read_curve(paths.plot("finetune", name)),
    )
    save_exhibit(report_files.exhibit(dataset, name), exhibit)


def _read_curve(path: Path) -> Curve:
    rows = report_files.read_csv(path)
    return {column: [float(row[column]) for row in rows] for column in rows[0]} if rows else {}


if __name__ == "__main__":
    run_stage(main)
