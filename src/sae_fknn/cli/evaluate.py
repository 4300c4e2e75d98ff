"""`sae-fknn evaluate`."""

import logging
from argparse import Namespace

import numpy as np

from sae_fknn.cli.opening import classifier_and_samples
from sae_fknn.cli.summary import print_evaluation, print_json
from sae_fknn.data.copies import copy_groups, row_keys
from sae_fknn.data.labels import is_missing, label_positions
from sae_fknn.errors import UserError

# Lazy, so that bad data is refused without waiting for torch.
lazy from sae_fknn.model.answers import Classifier
lazy from sae_fknn.model.assessment import scores_of

_log = logging.getLogger(__name__)


def run(arguments: Namespace) -> None:
    classifier, samples = classifier_and_samples(arguments, labelled=True)
    assert samples.labels is not None
    model = classifier.model
    truth, labelled = label_positions(samples.labels, model.classes), _labelled(samples.labels)
    _check_known(samples.labels[labelled & (truth < 0)], int(labelled.sum()), model.classes[0])
    undated = model.schema.undated(samples.values)
    rows = labelled & ~np.isin(row_keys(undated), model.keys)
    values = classifier.values_of(samples)
    codes, n_seen = _encoded(classifier, values[rows]) if rows.any() else (np.empty(0), 0)
    if (n_copies := int(np.sum(labelled & ~rows))) and n_seen == len(codes):
        # Of the very file that the model learnt whole, nothing new is left. That gets a warning instead.
        rows, codes, n_seen = labelled, classifier.encode(values[labelled]), n_seen + n_copies
    elif n_copies:
        _log.warning(f"{n_copies:,} of {len(rows):,} rows are copies of training rows, and are left out.")
    # A few repeats are normal in any test split.
    if n_seen >= min(0.1 * len(codes), 0.9 * (len(model.codes) - len(model.inferred))):
        _log.warning(
            f"{n_seen:,} of these {len(codes):,} rows match the model's training rows. If they are those "
            "rows, this error is not held-out: use the figure that fit printed, or evaluate on new rows."
        )
    scores = scores_of(
        model, classifier.classify(values[rows], codes), truth[rows], copy_groups(undated[rows])
    )
    (print_json if arguments.json else print_evaluation)(scores)


def _labelled(labels: np.ndarray) -> np.ndarray:
    labelled = ~is_missing(labels)
    if not labelled.all():
        _log.warning(
            f"{np.count_nonzero(~labelled):,} of {len(labels):,} rows have no label, and are left out."
        )
    return labelled


def _encoded(classifier: Classifier, values: np.ndarray) -> tuple[np.ndarray, int]:
    """The codes, and how many of them are those of labelled training rows."""
    codes = classifier.encode(values)
    return codes, int(np.count_nonzero(classifier.twins(codes) >= len(classifier.model.inferred)))


def _check_known(unknown: np.ndarray, n_rows: int, known: object) -> None:
    if len(unknown) == n_rows:
        raise UserError(
            f"The model knows none of these labels: it has {known!r} where the data has "
            f"{unknown.tolist()[0]!r}. Check the `label` option."
        )
    if len(unknown):
        _log.warning(
            f"{len(unknown):,} of {n_rows:,} rows have a label that the model does not know, such as "
            f"{unknown.tolist()[0]!r}. They count as errors."
        )
