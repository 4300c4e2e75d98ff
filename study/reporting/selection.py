"""Choose what a report shows of an autoencoder. Rows are taken by position, never for their looks."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sae_fknn.data.dataset import Dataset, ImageShape
from sae_fknn.neighbors.references import References
from sae_fknn.neighbors.voting import class_weights
from sae_fknn.network.epochs import Log
from sae_fknn.network.network import Network
from sae_fknn.pca import fit_pca
from sae_fknn.spec.vote import VoteSettings
from study.predictions import Predictions
from study.reporting.exhibit import Exhibit
from study.reporting.plot_data import class_names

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
    predictions: Predictions,
    vote: VoteSettings,
    shaped_by: list[str],
    logs: Sequence[tuple[str, Log]],
) -> Exhibit:
    """`logs` holds each layer's pretraining, and then the fine-tuning."""
    split, labels, queries = dataset.split, dataset.labels[dataset.split.train], codes[dataset.split.test]
    k, p = int(predictions.extras["k"]), predictions.extras["p"]
    wrong = _spread(np.flatnonzero(predictions.test != predictions.test_truth), _MISTAKES)
    references = References(
        codes[split.train], labels, len(dataset.classes), vote.soft_labels, distance_floor=vote.distance_floor
    )
    # One more row is asked, so that the poll is never empty.
    poll = references.poll(queries[np.append(wrong, 0)], k)
    weights = class_weights(vote.class_weight, labels, dataset.classes)
    shown = poll.neighbors.indices[:-1, :_NEIGHBORS]
    mapped = _spread(np.arange(split.n_test), _MAP_ROWS)
    exhibit = Exhibit(
        classes=class_names(dataset),
        sizes=[split.n_fit, split.n_val, split.n_test],
        n_inferred=len(dataset.inferred),
        n_features=dataset.schema.n_features,
        outline=[dataset.scaling.n_inputs, *network.outline],
        kinds=[layer.kind for layer in network.encoder],
        front=network.encoder[0].kind if network.front.encoder else "",
        shaped_by=shaped_by,
        k=k,
        p=p,
        layers=[name for name, _ in logs[:-1]],
        curves=[
            {column: [row[column] for row in log] for column in log[0]} if log else {} for _, log in logs
        ],
        map_codes=queries[mapped],
        map_labels=predictions.test_truth[mapped],
        mistake_rows=wrong,
        mistake_memberships=poll.vote(p, weights).memberships[:-1],
        neighbor_labels=labels[shown],
        neighbor_weights=poll.weights(p, weights)[:-1, :_NEIGHBORS],
    )
    if (shape := dataset.image_shape) is None:
        return exhibit
    ends = float(np.nanmin(dataset.values)), float(np.nanmax(dataset.values))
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


def _samples(dataset: Dataset, blank: float) -> np.ndarray:
    samples = np.full((min(len(dataset.classes), _CLASSES), _SAMPLES, dataset.schema.n_features), blank)
    for label, line in enumerate(samples):
        rows = np.flatnonzero(dataset.labels == label)[:_SAMPLES]
        line[: len(rows)] = dataset.values[rows]
    return samples


def _filters(network: Network, shape: ImageShape) -> np.ndarray | None:
    """Of whole pictures, or of square patches."""
    if (filters := network.encoder[0].filters()) is None:
        return None
    most, side = _DENSE_FILTERS, math.isqrt(filters.shape[1] // shape[0])
    if filters.shape[1] != math.prod(shape):
        most, shape = _PATCH_FILTERS, (shape[0], side, side)
    units = filters[:most].numpy()
    return _pictures(units / np.maximum(np.abs(units).max(axis=1, keepdims=True), 1e-30), shape, -1, 1)


def _reconstructions(dataset: Dataset, network: Network, test_codes: np.ndarray) -> np.ndarray | None:
    if not network.gives_rows_back:
        return None
    split, scaling = dataset.split, dataset.scaling
    rows = _spread(np.arange(split.n_test), _SAMPLES)
    originals = dataset.values[split.test][rows]
    some_rows = dataset.values[_spread(np.arange(split.n_fit), _PCA_ROWS)]
    linear = fit_pca(scaling.apply(some_rows), network.code_width).reconstruct(scaling.apply(originals))
    return np.stack([originals, network.decode(test_codes[rows], scaling), scaling.invert(linear)])


def _pictures(rows: np.ndarray, shape: ImageShape, black: float, white: float) -> np.ndarray:
    levels = np.clip(
        (np.nan_to_num(rows.astype(np.float64), nan=black) - black) / ((white - black) or 1.0), 0, 1
    )
    pictures = np.moveaxis((255 * levels).round().astype(np.uint8).reshape(*rows.shape[:-1], *shape), -3, -1)
    return pictures if shape[0] == 3 else pictures[..., :1].repeat(3, axis=-1)
