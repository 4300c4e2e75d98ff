"""Run one of the classifiers that the method is compared with."""

import json
from dataclasses import replace
from importlib import import_module

from sae_fknn.data.dataset import load_dataset
from sae_fknn.errors import UserError
from stages import paths
from stages.encoded import load_encoded
from stages.wiring import run_stage, write_text
from study.baselines.settings import BASELINE_SETTINGS
from study.predictions import Predictions, save_predictions
from study.split_votes import fuzzy_predictions


def main(name: str, row: str) -> None:
    given = json.loads(paths.baseline_settings(name, row).read_bytes())
    try:
        predictions = given and _predict(name, row, given["settings"], given["seed"])
    except UserError as error:
        raise UserError(f"baselines.{name}.{row}: {error}") from None
    if predictions:
        save_predictions(paths.baseline(name, row), predictions)
    else:
        write_text(paths.baseline(name, row), "\n")  # DVC warns of an empty file


def _predict(name: str, row: str, values: dict, seed: int) -> Predictions | None:
    if row == "pretrained_fknn":
        codes, neighbors, extras = load_encoded(paths.codes(name, "pretrained"))
        predictions = fuzzy_predictions(codes.values, codes.labels, codes.split, **values, table=neighbors)
        return replace(predictions, extras=extras)
    dataset, _ = load_dataset(paths.prepared(name))
    shape = dataset.schema.image_shape
    if row == "tangent_knn" and not (shape and shape[0] == 1):
        return None
    return import_module(f"study.baselines.{row}").run(dataset, BASELINE_SETTINGS[row](**values), seed)


if __name__ == "__main__":
    run_stage(main)
