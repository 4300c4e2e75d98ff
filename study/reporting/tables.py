"""A report's tables of measured rows and of mistakes."""

from collections.abc import Mapping, Sequence
from typing import Any

from study.comparison import compare, metrics_row
from study.predictions import Predictions
from study.reporting import markdown
from study.reporting.exhibit import Exhibit
from study.reporting.pictures import leading_memberships
from study.reporting.verdicts import p_text

_CLASSIFIERS = {
    "sae_fknn": "**The paper's method**",
    "sae_knn": "Crisp kNN on the same codes",
    "pretrained_fknn": "Fuzzy kNN before fine-tuning",
    "pca_fknn": "Fuzzy kNN on PCA",
    "raw_fknn": "Fuzzy kNN on the input",
    "raw_knn": "Crisp kNN on the input",
    "perceptron": "Perceptron",
    "logistic": "Logistic regression",
    "mlp": "One hidden layer",
    "pca_quadratic": "Quadratic on PCA",
    "tangent_knn": "kNN, tangent distance",
}
_COLUMNS = (
    "Row", "What it is", "Test error %", "95% interval", "Validation error %", "Against `sae_fknn`",
    "Dims", "Reconstruction error", "Features shaped by",
)  # fmt: skip


def measured_lines(rows: Mapping[str, Predictions], n_features: int) -> list[dict[str, Any]]:
    return [
        metrics_row(rows[str(line["row"])], n_features) | line for line in compare(rows, rows["sae_fknn"])
    ]


def results_table(lines: Sequence[Mapping[str, Any]], exhibits: Mapping[str, Exhibit]) -> str:
    """`exhibits` holds the autoencoder behind each `_fknn` row that has one of its own."""
    shaped_by = {row: exhibit.shaped_by for row, exhibit in exhibits.items()}
    shaped_by |= {"sae_knn": shaped_by["sae_fknn"], "mlp": ["labels"]}
    pooled = {row: exhibit.has_patches for row, exhibit in exhibits.items()}
    pooled["pretrained_fknn"] = pooled["sae_fknn"]
    cells = []
    for line in lines:
        row, against, error = line["row"], line["against_sae_fknn"], line.get("reconstruction_error")
        cells.append(
            [
                f"`{row}`",
                _CLASSIFIERS.get(row) or architecture(exhibits[row]),
                f"**{line['error_pct']:.2f}**",
                f"{line['low_pct']:.2f} to {line['high_pct']:.2f}",
                f"{line['val_error_pct']:.2f}",
                against and f"{against} ({p_text(line['mcnemar_p'])})",
                line["dims"],
                "" if error is None else f"{error:g}{' (pooled features)' if pooled.get(row) else ''}",
                " and ".join(shaped_by.get(row, ())) or "neither",
            ]
        )
    return markdown.table(_COLUMNS, cells, right=(2, 3, 4, 6, 7))


def architecture(exhibit: Exhibit) -> str:
    return ("patches, then " if exhibit.has_patches else "") + "-".join(map(str, exhibit.widths))


def mistakes_table(exhibit: Exhibit, predictions: Predictions) -> str:
    """What stands in for the picture of mistakes when the rows are not pictures."""
    names = [markdown.escaped(name) for name in exhibit.classes]
    cells = []
    for i, row in enumerate(exhibit.mistake_rows):
        neighbors = zip(exhibit.neighbor_labels[i], exhibit.neighbor_weights[i], strict=True)
        shares = [
            ", ".join(f"{names[label]} ({share:.2f})" for label, share in pairs)
            for pairs in (neighbors, leading_memberships(exhibit.mistake_memberships[i]))
        ]
        cells.append([row + 1, names[predictions.test_truth[row]], names[predictions.test[row]], *shares])
    return markdown.table(["Test row", "Actual", "Predicted", "Neighbours", "Memberships"], cells, right=(0,))
