"""Where the reporting stages' files lie, and how they read the CSV files of other stages."""

import csv
from pathlib import Path

from stages import paths


def exhibit(dataset: str, autoencoder: str) -> Path:
    return paths.ARTIFACTS / "exhibits" / dataset / f"{autoencoder}.safetensors"


def report(dataset: str) -> Path:
    return Path("reports", dataset)


def sweep(dataset: str, row: str) -> Path:
    return paths.WORK / "experiments" / f"{dataset}_{row}.csv"


def read_csv(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
