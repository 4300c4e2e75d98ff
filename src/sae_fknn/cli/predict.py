"""`sae-fknn predict`."""

import logging
from argparse import Namespace

import numpy as np

from sae_fknn.cli.opening import classifier_and_samples
from sae_fknn.cli.output import Column, naming_columns, print_csv, text_cells
from sae_fknn.model.file import Model
from sae_fknn.neighbors.table import Neighbors

_log = logging.getLogger(__name__)
_ALARMING_SHARE = 0.05


def run(arguments: Namespace) -> None:
    classifier, samples = classifier_and_samples(arguments, labelled=False)
    model, values = classifier.model, classifier.values_of(samples)
    codes = classifier.encode(values)
    answers, extras = classifier.classify(values, codes), naming_columns(samples)
    if arguments.neighbors:
        extras += _neighbor_columns(model, *classifier.voters(values, codes))
    extras.append(_unfamiliar_column(classifier.are_unfamiliar(values), len(values)))
    # The prefix keeps a class called "label" or "picture" from giving two columns one name.
    memberships = [
        Column(f"membership_{name}", shares, "%.8g")
        for name, shares in zip(model.classes, answers.memberships.T, strict=True)
    ]
    print_csv([Column("label", text_cells(model.classes)[answers.labels]), *memberships, *extras])


def _unfamiliar_column(flags: np.ndarray | None, n_rows: int) -> Column:
    if flags is None:
        _log.info(
            "This model cannot tell which rows are unfamiliar: it is of format 1, or has under five rows."
        )
        return Column("unfamiliar", np.full(n_rows, ""))
    line = (
        f"{flags.sum():,} of {n_rows:,} rows are unfamiliar: they lie far from all that the model has seen."
    )
    _log.log(logging.WARNING if flags.mean() > _ALARMING_SHARE else logging.INFO, line)
    return Column("unfamiliar", np.where(flags, "true", "false"))


def _neighbor_columns(model: Model, found: Neighbors, weights: np.ndarray) -> list[Column]:
    labels = text_cells(model.classes)[model.labels]
    columns = []
    for rank, rows in enumerate(found.indices.T):
        name = f"neighbor_{rank + 1}"
        columns += [
            Column(name, text_cells(model.origins[rows].texts())),
            Column(f"{name}_label", labels[rows]),
            Column(f"{name}_distance", found.distances[:, rank], "%.6g"),
            Column(f"{name}_weight", weights[:, rank], "%.6g"),
        ]
        if len(model.inferred):
            columns.append(Column(f"{name}_inferred", np.where(rows < len(model.inferred), "true", "false")))
    return columns
