"""Read a data set's rows, and write them as a table."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from study import paths
from study.comparison import compare
from study.predictions import Predictions, absence, load_predictions
from study.text_files import write_csv, write_json

# `dvc metrics show` gives each a column for every row, so the other figures go only to the CSV file.
_METRICS = ("error_pct", "val_error_pct", "n_test", "dims", "reconstruction_error")


def paper_rows(dataset: str, baselines: Iterable[str]) -> dict[str, Predictions]:
    files = {f"sae_{vote}": paths.votes(dataset, dataset, vote) for vote in ("fknn", "knn")}
    files["sae_linear"] = paths.votes(dataset, dataset, "head")
    files |= {row: paths.baseline(dataset, row) for row in baselines}
    return {row: load_predictions(path) for row, path in files.items() if not absence(path)}


def absent_rows(dataset: str, baselines: Iterable[str]) -> dict[str, str]:
    """The baselines that were left out, and why."""
    return {row: reason for row in baselines if (reason := absence(paths.baseline(dataset, row)))}


def beyond_rows(dataset: str, autoencoders: Mapping[str, str]) -> dict[str, Predictions]:
    return {
        row: load_predictions(paths.votes(dataset, name, "fknn" if row.endswith("_fknn") else "head"))
        for row, name in autoencoders.items()
    }


def write_table(
    path: Path, rows: Mapping[str, Predictions], reference: Predictions
) -> Sequence[dict[str, Any]]:
    lines = compare(rows, reference)
    write_json(path, {line["row"]: {name: line[name] for name in _METRICS if name in line} for line in lines})
    write_csv(path.with_suffix(".csv"), lines, ["row", "val_error_pct", "error_pct"])
    return lines


def headline(line: Mapping[str, Any]) -> str:
    return (
        f"{line['row']}: {line['val_error_pct']:.2f}% validation error, {line['error_pct']:.2f}% test error"
    )
