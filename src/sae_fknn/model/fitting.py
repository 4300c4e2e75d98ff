"""The whole method on a data set: train, encode, and choose the vote."""

import logging
from dataclasses import replace

import numpy as np

from sae_fknn.data.dataset import Dataset
from sae_fknn.data.prepare import dataset_from_samples, labelled_rows
from sae_fknn.data.readers.samples import Samples
from sae_fknn.errors import UserError
from sae_fknn.model.file import Model
from sae_fknn.model.pilot import PILOT_ROWS, piloted
from sae_fknn.model.sketches import Sketches
from sae_fknn.model.spreading import inferred_memberships
from sae_fknn.model.training import train_network, training_rows
from sae_fknn.neighbors.choice import choose_vote
from sae_fknn.neighbors.references import References
from sae_fknn.neighbors.table import check_k
from sae_fknn.neighbors.voting import class_weights
from sae_fknn.network.compute import Compute
from sae_fknn.network.epochs import Run
from sae_fknn.network.finetuning import Fold
from sae_fknn.spec.data import DataSettings, ReadOptions
from sae_fknn.spec.defaults import DataFacts, network_for, spec_for
from sae_fknn.spec.defaults.conv_stack import least_trusted, vote_without_validation
from sae_fknn.spec.layers import BackboneSettings
from sae_fknn.spec.model import Spec
from sae_fknn.spec.options import Options
from sae_fknn.spec.vote import VoteSettings
lazy from sae_fknn.model.embedding import embedded

_log = logging.getLogger(__name__)


def dataset_for(
    train: Samples,
    test: Samples | None,
    settings: DataSettings,
    options: Options,
    *,
    verbose: bool = False,
    labelled_only: bool = False,
) -> Dataset:
    """With validation rows only if they were asked for, came with the data, or the vote needs them."""
    network = network_for(options, train.schema.image_shape)
    needs_none = network == "ensemble" or (network == "conv" and len(labelled_rows(train)[0]) <= PILOT_ROWS)
    if settings.validation is None and train.is_validation is None and needs_none:
        settings = settings.model_copy(update={"validation": 0})
    dataset = dataset_from_samples(train, test, settings, options.seed)
    if labelled_only:
        dataset = replace(dataset, unlabelled=dataset.unlabelled.of_rows(slice(0)))
    if not options.backbone:
        return dataset
    if settings.scaling != "auto":
        raise UserError("`scaling` has no effect with a `backbone`, which brings its own.")
    # With a stand-in for the features, bad options are refused before the long work.
    _spec(replace(dataset, backbone={"name": options.backbone}), settings, options)
    run = Run("backbone", options.seed, Compute.choose(options.precision, options.device), verbose)
    return embedded(dataset, train, test, BackboneSettings(name=options.backbone), run)


def fit_model(
    dataset: Dataset,
    settings: DataSettings,
    options: Options,
    *,
    verbose: bool = False,
    is_final: bool = True,
) -> Model:
    """The test rows are never read. A model that is only scored, and so not final, gets no sketches."""
    if len(dataset.unlabelled.values):
        dataset = _with_spread_labels(dataset, settings, options, verbose=verbose)
    split, shape, spec = dataset.split, dataset.image_shape, _spec(dataset, settings, options)
    # Before the training, so that none is wasted.
    check_k(1 if spec.vote.k == "auto" else spec.vote.k, split.n_fit, "rows to fit on")
    check_k(spec.vote.soft_labels or 1, split.n_fit - 1, "other rows to fit on", "soft_labels")
    labels = dataset.labels[split.train]
    weights = class_weights(spec.vote.class_weight, labels, dataset.classes)

    vote = spec.vote
    if network_for(options, shape) == "conv":
        spec = piloted(spec, dataset, options, verbose=verbose)
        if not split.n_val:
            vote = vote_without_validation(vote, float(np.median(np.bincount(labels))), len(labels))
    network, _, folds = train_network(
        spec, dataset.values[split.fit], dataset.scaling, shape, labels[split.fit], dataset.groups[split.fit],
        device=options.device, verbose=verbose,
    )  # fmt: skip
    codes = network.encode(dataset.values[split.train], dataset.scaling, options.device)
    if folds and not split.n_val:
        labels = labels[training_rows(split.n_fit, spec.finetuning_rows, spec.seed)]
    else:
        folds = validation_folds(codes, split.n_val)
    k, p = vote_for(vote, folds, labels, len(dataset.classes), weights)
    assert p is not None

    read_options = settings.model_dump(
        mode="json", include=set(ReadOptions.model_fields), exclude_defaults=True
    )
    given = options.model_dump(mode="json", exclude={"device"}, exclude_defaults=True)
    given |= settings.model_dump(mode="json", include={"scaling", "validation"}, exclude_defaults=True)
    model = Model.of(network.to_storage(), dataset, codes, spec, k, p, read_options)
    return replace(model, options=given, sketches=Sketches.of(dataset, options.seed) if is_final else None)


def _with_spread_labels(
    dataset: Dataset, settings: DataSettings, options: Options, *, verbose: bool
) -> Dataset:
    _spec(dataset, settings, options)  # refuses bad options before any work
    count, dataset = len(dataset.unlabelled.values), dataset.rescaled(settings.scaling)
    if verbose:
        _log.info("Spreading the labels to %s unlabelled rows.", f"{count:,}")
    if len(dataset.unlabelled.values):
        rows, memberships = inferred_memberships(dataset, options)
        sureness, least = memberships.max(1), 0.0
        if network_for(options, dataset.image_shape) == "conv":
            least = least_trusted(dataset.split.n_fit / len(dataset.classes), float(sureness.mean()))
        kept = sureness >= least
        dataset = dataset.with_inferred(rows.of_rows(kept), memberships[kept])
    if verbose and (n_left := count - len(dataset.inferred)):
        _log.info("Left out %s of them: too doubtful, too far from the others, or too many.", f"{n_left:,}")
    return dataset


def _spec(dataset: Dataset, settings: DataSettings, options: Options) -> Spec:
    is_slow = Compute.choose(options.precision, options.device) == Compute.choose("float32", "cpu")
    sizes = dataset.split.n_fit, dataset.scaling.n_inputs, len(dataset.classes)
    return spec_for(
        options, DataFacts(*sizes, dataset.image_shape, is_slow, dataset.backbone), settings.scaling
    )


def validation_folds(points: np.ndarray, n_val: int) -> list[Fold]:
    """The last `n_val` rows as the one fold."""
    return [Fold(points, np.arange(len(points)) >= len(points) - n_val)]


def vote_for(
    settings: VoteSettings,
    folds: list[Fold],
    labels: np.ndarray,
    n_classes: int,
    weights: np.ndarray | None,
    crisp: bool = False,
) -> tuple[int, float | None]:
    references = [
        References(
            codes[~held], labels[~held], n_classes, settings.soft_labels, None, settings.distance_floor
        )
        for codes, held in folds
    ]
    queries, truths = [codes[held] for codes, held in folds], [labels[held] for _, held in folds]
    return choose_vote(settings, references, queries, truths, weights, crisp)
