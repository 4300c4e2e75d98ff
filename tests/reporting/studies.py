"""Small made-up studies, taken from random weights to a report without any training."""

import numpy as np
import torch

from sae_fknn.data.dataset import Dataset, Schema, Split
from sae_fknn.data.scaling import fit_scaling
from sae_fknn.network.network import Dense, Network
from sae_fknn.spec.finetune import FinetuneSettings
from sae_fknn.spec.vote import KnnSettings
from study.predictions import Predictions
from study.reporting.plot_data import vote_rows
from study.reporting.report import Report
from study.reporting.selection import select_exhibit
from study.split_votes import search_split, vote_split

AWKWARD_NAMES = ["a|b", "$x$", "$\\frac{$", "<b>", "=1+1", "고양이", "_under", "a name that is far too long"]


def study(
    folder, classes, sizes=(60, 10, 20), *, shape=None, width=3, noise=1.5, decoder=True, epochs=2, **knn
):
    generator = np.random.default_rng(0)
    n_features = int(np.prod(shape or 6))
    labels = (np.arange(sum(sizes)) % len(classes)).astype(np.int32)
    centers = generator.normal(size=(len(classes), n_features))
    values = (centers[labels] + noise * generator.normal(size=(len(labels), n_features))).astype(np.float32)
    split = Split(*sizes)
    dataset = Dataset(
        values, labels, classes, split, Schema(n_features, image_shape=shape), fit_scaling(values)
    )

    weight = torch.tensor(generator.normal(size=(n_features, width)), dtype=torch.float32)
    back = (Dense("gaussian", weight.pinverse(), torch.zeros(n_features)),) if decoder else ()
    network = Network(None, (Dense("gaussian", weight, torch.zeros(width)),), back, "gaussian")
    codes = network.encode(values, dataset.scaling, "cpu")
    neighbors, knn = search_split(codes, split, 10), KnnSettings(**knn)
    votes = vote_split(codes, labels, split, knn, neighbors)
    curve = {"epoch": [1, 2], "loss": [2.0, 1.0]} if epochs else {}
    settings = FinetuneSettings(epochs=epochs, neighborhood=1)
    exhibit = select_exhibit(dataset, network, codes, neighbors.test, votes.fuzzy, settings, knn, {}, curve)
    rows = {"sae_fknn": votes.fuzzy, "sae_knn": votes.crisp}
    return Report("mine", folder, rows, {"sae_fknn": exhibit}, vote_rows(dataset, neighbors, knn))


def with_errors(errors, val_errors=0):
    """Predictions that get the first rows wrong."""
    truth = np.zeros(200, np.int32)
    val, test = ((np.arange(200) < n).astype(np.int32) for n in (val_errors, errors))
    return Predictions(val, test, truth, truth, 3)
