"""What the labelled rows alone say of all rows, and the space in which their labels can spread."""

from typing import NamedTuple

import numpy as np
import torch
lazy from sklearn.linear_model import RidgeCV

from sae_fknn.data.dataset import Dataset
from sae_fknn.data.moments import chunks
from sae_fknn.model.training import train_network, training_rows
from sae_fknn.neighbors.references import References
from sae_fknn.network.compute import Compute
from sae_fknn.network.epochs import Run
from sae_fknn.network.network import Network
from sae_fknn.network.pretraining import add_layers
from sae_fknn.pca import fit_pca
from sae_fknn.spec.defaults import DataFacts, network_for, spec_for
from sae_fknn.spec.defaults.rbm_stack import patch_layer
from sae_fknn.spec.options import Options

_GRAPH_WIDTH, _LINEAR_WIDTH = 128, 400
_SAMPLE_ROWS = 2000
_WHITENING_OF_PATCHES = 0.5
_VOTERS, _FUZZIFIER = 30, 1.2
_LEAST_CHANCE = 0.03  # of all classes together
_DOUBT = 1.5  # rows that might speak for any class, so that a few labels never make it sure
_PENALTIES = np.logspace(-2, 2, 9)
_RIDGE_GAIN = 10.0  # makes its scores about as large as log chances


class Opinion(NamedTuple):
    """The rows are the fit rows, and then the unlabelled ones. Scores are like log chances."""

    points: np.ndarray  # (rows, width), made without labels
    scores: np.ndarray  # (rows, classes)
    held_out: np.ndarray  # (fit rows, classes), each found without the row's own label


def first_opinion(dataset: Dataset, values: np.ndarray, options: Options) -> Opinion:
    """The user's settings are for the final network, so these steps take only the seed and the hardware."""
    options = Options(**options.model_dump(include={"seed", "precision", "device"}))
    if dataset.backbone:
        features = values
    elif network_for(options, dataset.image_shape) == "conv" and dataset.scaling.is_uniform:
        features = _patch_features(dataset, values, options)
    else:
        return _of_table(dataset, values, options)
    pca = fit_pca(features[training_rows(len(values), _SAMPLE_ROWS, options.seed)], _LINEAR_WIDTH)
    points = pca.transform(features, 0 if dataset.backbone else _WHITENING_OF_PATCHES)
    scores, held_out = _ridge(_unit(points), dataset.labels[dataset.split.fit], len(dataset.classes))
    return Opinion(_unit(points[:, :_GRAPH_WIDTH]), _RIDGE_GAIN * scores, _RIDGE_GAIN * held_out)


def _of_table(dataset: Dataset, values: np.ndarray, options: Options) -> Opinion:
    fit, scaling, n_classes = dataset.split.fit, dataset.scaling, len(dataset.classes)
    labels = dataset.labels[fit]
    spec = spec_for(options, DataFacts(len(labels), scaling.n_inputs, n_classes))
    network, _, folds = train_network(
        spec, values[fit], scaling, None, labels, dataset.groups[fit], device=options.device
    )

    def scores_of(queries: np.ndarray, codes: np.ndarray, known: np.ndarray) -> np.ndarray:
        references = References(codes, known, n_classes, distance_floor=spec.vote.distance_floor)
        vote = references.vote(queries, min(_VOTERS, len(known)), _FUZZIFIER)
        return np.log(vote.memberships + _LEAST_CHANCE / n_classes + _DOUBT / len(labels))

    held_out, trained = np.zeros((len(labels), n_classes)), np.arange(len(labels))
    trained = trained[training_rows(len(labels), spec.finetuning_rows, spec.seed)]
    for codes, held in (fold for fold in folds if fold.held_out.any()):
        held_out[trained[held]] = scores_of(codes[held], codes[~held], labels[trained][~held])
    codes = network.encode(values, scaling, options.device)
    points = scaling.apply(values)
    if points.shape[1] > _LINEAR_WIDTH:
        sample = points[training_rows(len(points), _SAMPLE_ROWS, options.seed)]
        points = fit_pca(sample, _GRAPH_WIDTH).transform(points)
    return Opinion(points, scores_of(codes, codes[fit], labels), held_out)


def _patch_features(dataset: Dataset, values: np.ndarray, options: Options) -> np.ndarray:
    assert dataset.image_shape
    run = Run("patches", options.seed, Compute.choose(options.precision, options.device))
    sample = values[training_rows(len(values), _SAMPLE_ROWS, options.seed)]
    layers = {run.name: patch_layer(options, len(sample) // 5, dataset.image_shape)}
    inputs = torch.from_numpy(dataset.scaling.apply(sample))
    network, _ = add_layers(Network(), inputs, dataset.image_shape, layers, run)
    features = np.empty((len(values), network.code_width), np.float32)
    for rows in chunks(values):
        inputs = torch.from_numpy(dataset.scaling.apply(values[rows]))
        features[rows] = network.propagate(inputs, run.compute).float().cpu().numpy()
    return features


def _unit(points: np.ndarray) -> np.ndarray:
    return points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-12)


def _ridge(points: np.ndarray, labels: np.ndarray, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Ridge regression onto the first rows' classes: its scores, and their leave-one-out ones."""
    targets = (labels[:, None] == np.arange(n_classes)).astype(np.float32)
    ridge = RidgeCV(_PENALTIES, scoring="neg_mean_squared_error", store_cv_results=True)
    ridge.fit(points[: len(labels)], targets)
    return ridge.predict(points), ridge.cv_results_[..., np.searchsorted(_PENALTIES, ridge.alpha_)]
