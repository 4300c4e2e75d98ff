"""Choose what a report shows of an autoencoder. Rows are taken by position, never for their looks."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from sae_fknn.data.dataset import Dataset, ImageShape
from sae_fknn.neighbors.search import nearest
from sae_fknn.neighbors.table import Neighbors
from sae_fknn.neighbors.voting import fuzzy_memberships, fuzzy_weights
from sae_fknn.network.network import Network
from sae_fknn.pca import fit_pca
from sae_fknn.spec.finetune import FinetuneSettings
from sae_fknn.spec.vote import KnnSettings
from study.predictions import Predictions
from study.reporting.exhibit import Curve, Exhibit
from study.split_votes import soft_labels_of

_MAP_ROWS = 1000
_MISTAKES = 6
_NEIGHBORS = 5
_CLASSES = 10
_SAMPLES = 8
_DENSE_FILTERS = 36
_PATCH_FILTERS = 200
_PCA_ROWS = 2000


def select_exhibit(
    dataset: Dataset,
    network: Network,
    codes: np.ndarray,
    test_neighbors: Neighbors,
    predictions: Predictions,
    settings: FinetuneSettings,
    knn: KnnSettings,
    pretraining: Mapping[str, Curve],
    finetuning: Curve,
) -> Exhibit:
    split, labels = dataset.split, dataset.labels
    references, queries = codes[split.train], codes[split.test]
    wrong = _spread(np.flatnonzero(predictions.test != predictions.test_truth), _MISTAKES)
    found = _neighbors_of(wrong, test_neighbors, references, queries, knn.k)
    soft = soft_labels_of(references, labels[split.train], knn.soft_labels if len(wrong) else 0)
    shown = found.indices[:, :_NEIGHBORS]
    mapped = _spread(np.arange(split.n_test), _MAP_ROWS)
    influences = {"labels": settings.uses_labels, "augmentation": settings.augment is not None}
    exhibit = Exhibit(
        classes=[str(name) for name in dataset.classes],
        sizes=[split.n_fit, split.n_val, split.n_test],
        n_features=dataset.schema.n_features,
        widths=[len(network.encoder[0].weight), *(len(layer.bias) for layer in network.encoder)],
        has_patches=network.patches is not None,
        shaped_by=[name for name, used in influences.items() if used and settings.epochs],
        k=knn.k,
        p=knn.p,
        layers=list(pretraining),
        curves=[*pretraining.values(), finetuning],
        map_codes=queries[mapped],
        map_labels=predictions.test_truth[mapped],
        mistake_rows=wrong,
        mistake_memberships=fuzzy_memberships(found, labels, len(dataset.classes), knn.p, soft),
        neighbor_labels=labels[shown],
        neighbor_weights=fuzzy_weights(found.distances, knn.p)[:, :_NEIGHBORS],
    )
    if (shape := dataset.schema.image_shape) is None:
        return exhibit
    ends = float(dataset.values.min()), float(dataset.values.max())
    reconstructions = _reconstructions(dataset, network, queries)
    return replace(
        exhibit,
        mistake_pictures=_pictures(dataset.values[np.c_[split.test.start + wrong, shown]], shape, *ends),
        samples=_pictures(_samples(dataset, ends[1]), shape, *ends),
        filters=_filters(network, shape),
        reconstructions=None if reconstructions is None else _pictures(reconstructions, shape, *ends),
    )


def _spread(rows: np.ndarray, most: int) -> np.ndarray:
    """Evenly spaced, since files are often sorted by class."""
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int)]


def _neighbors_of(
    rows: np.ndarray, stored: Neighbors, references: np.ndarray, queries: np.ndarray, k: int
) -> Neighbors:
    if k > stored.depth and len(rows):
        return nearest(references, queries[rows], k)
    return Neighbors(stored.distances[rows, :k], stored.indices[rows, :k])


def _samples(dataset: Dataset, blank: float) -> np.ndarray:
    samples = np.full((min(len(dataset.classes), _CLASSES), _SAMPLES, dataset.schema.n_features), blank)
    for label, line in enumerate(samples):
        rows = np.flatnonzero(dataset.labels == label)[:_SAMPLES]
        line[: len(rows)] = dataset.values[rows]
    return samples


def _filters(network: Network, shape: ImageShape) -> np.ndarray:
    if patches := network.patches:
        weight, shape, most = patches.weight, (shape[0], patches.size, patches.size), _PATCH_FILTERS
    else:
        weight, most = network.encoder[0].weight, _DENSE_FILTERS
    units = weight.numpy().T[:most]
    return _pictures(units / np.maximum(np.abs(units).max(axis=1, keepdims=True), 1e-30), shape, -1, 1)


def _reconstructions(dataset: Dataset, network: Network, test_codes: np.ndarray) -> np.ndarray | None:
    if network.patches or not network.decoder:
        return None
    split, scaling = dataset.split, dataset.scaling
    rows = _spread(np.arange(split.n_test), _SAMPLES)
    originals = dataset.values[split.test][rows]
    some_rows = dataset.values[_spread(np.arange(split.n_fit), _PCA_ROWS)]
    linear = fit_pca(scaling.apply(some_rows), network.code_width).reconstruct(scaling.apply(originals))
    return np.stack([originals, network.decode(test_codes[rows], scaling), scaling.invert(linear)])


def _pictures(rows: np.ndarray, shape: ImageShape, black: float, white: float) -> np.ndarray:
    levels = np.clip((rows.astype(np.float64) - black) / ((white - black) or 1.0), 0, 1)
    pictures = np.moveaxis((255 * levels).round().astype(np.uint8).reshape(*rows.shape[:-1], *shape), -3, -1)
    return pictures if shape[0] == 3 else pictures[..., :1].repeat(3, axis=-1)
