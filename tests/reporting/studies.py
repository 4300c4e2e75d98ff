"""Small made-up studies, taken from random weights to a report without any training."""

from dataclasses import replace

import numpy as np
import torch

from sae_fknn.data.dataset import Dataset, Schema, Split, Unlabelled
from sae_fknn.data.origins import Origins
from sae_fknn.data.scaling import fit_scaling
from sae_fknn.network.layers.dense import Dense
from sae_fknn.network.network import Network
from study.knn_settings import KnnSettings
from study.predictions import Predictions
from study.reporting.plot_data import vote_rows
from study.reporting.report import Report
from study.reporting.selection import select_exhibit
from study.split_votes import search_split, vote_split

AWKWARD_NAMES = ["a|b", "$x$", "$\\frac{$", "<b>", "=1+1", "고양이", "_under", "a name that is far too long"]


def dataset_of(values, labels, classes, split, image_shape=None):
    schema, n_rows = Schema(values.shape[1], image_shape=image_shape), len(values)
    scaling = fit_scaling(values[split.fit], "auto", schema)
    return Dataset(
        values,
        labels.astype(np.int32),
        classes,
        split,
        schema,
        scaling,
        Origins.of(n_rows),
        np.arange(n_rows),
        np.zeros(n_rows, np.uint64),
        Unlabelled(values[:0], Origins.of(0)),
    )


def study(
    folder,
    classes,
    sizes=(60, 10, 20),
    *,
    shape=None,
    width=3,
    noise=1.5,
    decoder=True,
    epochs=2,
    unseen=0,
    **knn,
):
    generator = np.random.default_rng(0)
    n_features = int(np.prod(shape or 6))
    labels = (np.arange(sum(sizes)) % len(classes)).astype(np.int32)
    centers = generator.normal(size=(len(classes), n_features))
    values = (centers[labels] + noise * generator.normal(size=(len(labels), n_features))).astype(np.float32)
    labels[len(labels) - unseen :] = -1
    dataset = dataset_of(values, labels, classes, Split(*sizes), shape)

    weight = torch.tensor(generator.normal(size=(n_features, width)), dtype=torch.float32)
    back = (Dense("gaussian", weight.pinverse(), torch.zeros(n_features)),) if decoder else ()
    network = Network((Dense("gaussian", weight, torch.zeros(width)),), back)
    coded = replace(dataset, values=network.encode(values, dataset.scaling, "cpu"))
    polls, knn = search_split(coded, 10), KnnSettings(**knn)
    fuzzy, crisp = vote_split(coded, knn, polls)
    log = [{"epoch": epoch, "loss": 1 / epoch} for epoch in range(1, epochs + 1)]
    exhibit = select_exhibit(dataset, network, coded.values, fuzzy, knn, ["labels"], [("mine", log)])
    curves = vote_rows(dataset, polls, knn, fuzzy.extras | {"crisp_k": crisp.extras["k"]})
    return Report(
        "mine", folder, {"sae_fknn": fuzzy, "sae_knn": crisp}, {"sae_fknn": exhibit}, curves, [], [], {}, {}
    )


def with_errors(errors, val_errors=0):
    """Predictions that get the first rows wrong."""
    truth = np.zeros(200, np.int32)
    val, test = ((np.arange(200) < n).astype(np.int32) for n in (val_errors, errors))
    return Predictions(val, test, truth, truth, 3)
