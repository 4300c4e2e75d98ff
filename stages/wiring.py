"""How a stage starts, reads params.yaml and writes text."""

import csv
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from sae_fknn.errors import UserError

# The keys that wire entries into a graph. All others are settings.
LINKS = {"datasets": ("table", "split_seed"), "rbms": ("input",), "autoencoders": ("dataset", "top", "row")}


def run_stage(main: Callable[..., None]) -> None:
    try:
        main(*sys.argv[1:])
    except UserError as error:
        sys.exit(f"\nError: {error}\n")


def read_params() -> dict[str, Any]:
    return yaml.load(Path("params.yaml").read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def settings_in(params: Mapping[str, Any], section: str, name: str) -> tuple[dict[str, Any], str]:
    """An entry without its links, and its place: the arguments of `Settings.parse`."""
    entry = params[section][name] or {}
    return {
        key: value for key, value in entry.items() if key not in LINKS.get(section, ())
    }, f"{section}.{name}"


def row_of(params: Mapping[str, Any], autoencoder: str) -> str:
    """What an autoencoder's rows are called in the tables, before `_fknn` or `_knn`."""
    entry = params["autoencoders"][autoencoder]
    return entry.get("row", "sae" if autoencoder == entry["dataset"] else autoencoder)


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2) + "\n")


def write_csv(path: Path, rows: Sequence[Mapping[str, Any]], columns: Sequence[str] = ()) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]) if rows else columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
