"""A report's tables of measured rows and of mistakes."""

from collections.abc import Mapping, Sequence
from typing import Any

from study.comparison import p_text
from study.predictions import Predictions
from study.reporting import markdown
from study.reporting.exhibit import Exhibit
from study.reporting.pictures import leading_memberships
from study.reporting.plot_data import LABEL_CURVES, label_curve

Described = Mapping[str, tuple[str, Sequence[str]]]  # each row's title, and what shaped its features
_COLUMNS = (
    "Row", "What it is", "Test error %", "95% interval", "Validation error %", "Against `sae_fknn`",
    "Dims", "Reconstruction error", "Features shaped by",
)  # fmt: skip
_HEADS = {"linear": "Logistic regression on the same codes", "softmax": "The same network's own softmax"}


def results_table(
    lines: Sequence[Mapping[str, Any]], exhibits: Mapping[str, Exhibit], baselines: Described
) -> str:
    """`exhibits` holds the autoencoder behind `sae_fknn`, and behind each row beyond the paper."""
    paper = exhibits["sae_fknn"]
    described = {
        **baselines,
        **{
            row: (_HEADS.get(row.rpartition("_")[2]) or architecture(exhibit), exhibit.shaped_by)
            for row, exhibit in {**exhibits, "sae_linear": paper}.items()
        },
        "sae_fknn": ("**The paper's method**", paper.shaped_by),
        "sae_knn": ("Crisp kNN on the same codes", paper.shaped_by),
    }
    fronts = {row: exhibit.front for row, exhibit in {**exhibits, "pretrained_fknn": paper}.items()}
    cells = []
    for line in lines:
        row, against, error = line["row"], line["against_sae_fknn"], line.get("reconstruction_error")
        cells.append(
            [
                f"`{row}`",
                described[row][0],
                f"**{line['error_pct']:.2f}**",
                f"{line['low_pct']:.2f} to {line['high_pct']:.2f}",
                f"{line['val_error_pct']:.2f}",
                against and f"{against} ({p_text(line['mcnemar_p'])})",
                line["dims"],
                ""
                if error is None
                else f"{error:g}" + (f" ({fronts[row]} features)" if fronts.get(row) else ""),
                ", ".join(described[row][1]) or "neither",
            ]
        )
    return markdown.table(_COLUMNS, cells, right=(2, 3, 4, 6, 7))


def architecture(exhibit: Exhibit) -> str:
    outline = "-".join(map(str, exhibit.outline))
    return f"{outline} (ensemble)" if "ensemble" in exhibit.kinds else outline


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


def label_curve_table(draws: Sequence[Mapping[str, Any]]) -> str:
    lines = [
        [f"{count:,}", str(means["draws"]), *(f"{means[column]:.2f}" for column in LABEL_CURVES)]
        for count, means in label_curve(draws).items()
    ]
    heads = ["Labels in each class", "Draws", *(f"{name} %" for name in LABEL_CURVES.values())]
    return markdown.table(heads, lines, right=range(len(heads)))
