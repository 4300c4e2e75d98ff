"""Find the labels that are likely to be wrong."""

import logging
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sae_fknn.data.dataset import Dataset
from sae_fknn.data.origins import Origins
from sae_fknn.errors import UserError
from sae_fknn.model.answers import Classifier
from sae_fknn.model.assessment import FOLDS, cross_validation
from sae_fknn.model.fitting import fit_model
from sae_fknn.spec.data import DataSettings
from sae_fknn.spec.defaults import network_for
from sae_fknn.spec.options import Options

_log = logging.getLogger(__name__)
_FEWEST_ROWS = 10
_NEIGHBORS, _VOTERS = 5, 200
_FLATTEST_P = 1.35  # in so wide a vote, a flatter one would favour the largest class
_EFFORT_OF_CONVOLUTIONS = 0.4  # since each fold trains its own


class Audit(NamedTuple):
    """Positions in the data set, most doubtful first."""

    rows: np.ndarray
    suggested: np.ndarray  # class positions
    doubt: np.ndarray  # from 0 to 1; above a half, another class has more of the vote
    neighbors: np.ndarray  # (rows, a few), from the other folds


def audit(dataset: Dataset, settings: DataSettings, options: Options) -> Audit:
    """Each fold is judged by a model that was fitted without it. The data set has no unlabelled rows."""
    n_rows = len(dataset.labels)
    if (n_distinct := len(np.unique(dataset.groups))) < _FEWEST_ROWS:
        raise UserError(f"An audit needs {_FEWEST_ROWS} different labelled rows, and these are {n_distinct}.")
    if network_for(options, dataset.image_shape) == "conv":
        options = options.with_share_of_effort(_EFFORT_OF_CONVOLUTIONS)
    numbered = replace(dataset, origins=Origins.of(n_rows))
    judged = []
    for number, part in enumerate(cross_validation(numbered, settings, options.seed), 1):
        _log.info("Judging fold %d of %d.", number, FOLDS)
        classifier = Classifier(fit_model(part, settings, options, is_final=False), options.device)
        held, places = part.split.test, part.origins.places
        codes = classifier.encode(part.values[held])
        near = classifier.references.poll(codes, _NEIGHBORS).neighbors.indices
        judged.append((places[held], *_verdicts(classifier, codes, part.labels[held]), places[near]))
    found = Audit(*map(np.concatenate, zip(*judged, strict=True)))
    order = np.lexsort((found.rows, -found.doubt))
    return Audit(*(array[order] for array in found))


def _verdicts(classifier: Classifier, codes: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The vote is wide, so that a label's share is seldom exactly zero, which would rank nothing."""
    references, rows = classifier.references, np.arange(len(labels))
    k, p = min(_VOTERS, len(references)), min(classifier.model.p, _FLATTEST_P)
    answers, memberships = references.vote(codes, k, p, classifier.class_weights)
    own = memberships[rows, labels]
    memberships[rows, labels] = 0
    rival = memberships.max(1)
    return answers, rival / (rival + own)
