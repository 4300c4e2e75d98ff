"""`sae-fknn predict`."""

from argparse import Namespace

import numpy as np

from sae_fknn.cli.opening import classifier_and_samples
from sae_fknn.cli.output import Column, naming_columns, print_csv, text_cells
from sae_fknn.model.file import Model
from sae_fknn.neighbors.table import Neighbors


def run(arguments: Namespace) -> None:
    classifier, samples = classifier_and_samples(arguments, labelled=False)
    model, codes = classifier.model, classifier.encode(samples.values)
    answers, extras = classifier.vote(codes), naming_columns(samples)
    if arguments.neighbors:
        poll = classifier.references.poll(codes, model.k)
        extras += _neighbor_columns(model, poll.neighbors, poll.weights(model.p, classifier.class_weights))
    # The prefix keeps a class called "label" or "picture" from giving two columns one name.
    memberships = [
        Column(f"membership_{name}", values, "%.8g")
        for name, values in zip(model.classes, answers.memberships.T, strict=True)
    ]
    print_csv([Column("label", text_cells(model.classes)[answers.labels]), *memberships, *extras])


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
    return columns
