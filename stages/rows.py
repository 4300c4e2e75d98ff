"""Gather a data set's rows. They are read by name, since files of removed stages may lie beside them."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from stages import paths
from stages.wiring import row_of
from study.predictions import Predictions, load_predictions

_BASELINES = (
    "pretrained_fknn", "pca_fknn", "raw_fknn", "raw_knn",
    "perceptron", "logistic", "mlp", "pca_quadratic", "tangent_knn",
)  # fmt: skip


def n_features(dataset: str) -> int:
    return json.loads(paths.input_width(dataset, dataset).read_bytes())


def paper_rows(dataset: str) -> dict[str, Predictions]:
    files = {f"sae_{vote}": paths.votes(dataset, dataset, vote) for vote in ("fknn", "knn")}
    files |= {row: paths.baseline(dataset, row) for row in _BASELINES}
    return {row: load_predictions(path) for row, path in files.items() if path.stat().st_size > 1}


def beyond_autoencoders(params: Mapping[str, Any], dataset: str) -> dict[str, str]:
    """Row name to autoencoder, for every autoencoder but the paper's."""
    return {
        f"{row_of(params, name)}_fknn": name
        for name, entry in params["autoencoders"].items()
        if entry["dataset"] == dataset != name
    }


def beyond_rows(params: Mapping[str, Any], dataset: str) -> dict[str, Predictions]:
    names = beyond_autoencoders(params, dataset)
    return {row: load_predictions(paths.votes(dataset, name, "fknn")) for row, name in names.items()}


def print_comparison(title: str, lines: Sequence[Mapping[str, Any]]) -> None:
    width = max(len(line["row"]) for line in lines)
    print(f"\n{title}: error in %\n{'':{width}}  validation    test    95% interval   against sae_fknn")
    for line in lines:
        val, test, low, high, p = (
            float(line[key]) for key in ("val_error_pct", "error_pct", "low_pct", "high_pct", "mcnemar_p")
        )
        chance = f"p = {p:.2g}" if p >= 0.001 else "p < 0.001"
        verdict = line["against_sae_fknn"] and f"{line['against_sae_fknn']} ({chance})"
        print(f"{line['row']:{width}}  {val:10.2f}  {test:6.2f}   {low:5.2f} - {high:5.2f}   {verdict}")
    print()
