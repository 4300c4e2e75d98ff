"""More references for a trained model, of known classes or of new ones."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from sae_fknn.data.copies import row_keys
from sae_fknn.data.labels import classes_of, label_positions
from sae_fknn.data.origins import Origins
from sae_fknn.data.prepare import check_variety, labelled_rows
from sae_fknn.data.readers.samples import Samples
from sae_fknn.errors import UserError
from sae_fknn.model.answers import Classifier
from sae_fknn.model.file import Model
from sae_fknn.model.sketches import MOST_SKETCHES, sketched_rows

_log = logging.getLogger(__name__)


def with_examples(classifier: Classifier, samples: Samples, origins: Origins) -> Model:
    """`origins` names all rows of `samples`. The network, `k` and `p` stay as they are."""
    model = classifier.model
    rows, names = labelled_rows(samples)
    if not len(rows):
        raise UserError("No row has a label, so there is nothing to add.")
    if n_without := len(samples.values) - len(rows):
        _log.warning("Left out %s rows that have no label.", f"{n_without:,}")
    new_classes = classes_of(names[label_positions(names, model.classes) < 0])
    check_variety(new_classes, len(rows), samples)
    widened = _with_classes(model, new_classes)
    labels = label_positions(names, widened.classes)
    values = classifier.values_of(samples)[rows]
    codes, keys = classifier.encode(values), row_keys(model.schema.undated(samples.values[rows]))

    twins = classifier.twins(codes)
    was_inferred = (twins >= 0) & (twins < len(model.inferred))
    is_copy = np.isin(keys, model.keys) & (twins >= 0) & ~was_inferred
    # Rows that are equal by nature, as in a table of a few categories, have no keys, and each counts.
    has_keys = len(model.keys) > len(np.unique(row_keys(model.codes[len(model.inferred) :]))) / 2
    is_known = is_copy & (widened.labels[twins] == labels)
    if is_known.any():
        _log.warning("Left out %s rows that the model has already.", f"{is_known.sum():,}")
    if n_disputed := np.count_nonzero(is_copy & ~is_known):
        _log.warning(
            "The model has %s of these rows under another label. Both labels now vote.", f"{n_disputed:,}"
        )
    if is_known.all():
        return model
    model, new = _without(widened, twins[was_inferred]), ~is_known
    sketches, values, labels = model.sketches, values[new], labels[new]
    if sketches:
        order = np.random.default_rng(0).permutation(len(labels))
        drawn = sketched_rows(order, labels[order], MOST_SKETCHES)
        sketches = replace(
            sketches,
            rows=np.concatenate([sketches.rows, len(model.codes) + drawn], dtype=np.int32),
            points=np.concatenate([sketches.points, classifier.sketch(values[drawn])]),
        )
    return replace(
        model,
        codes=np.concatenate([model.codes, codes[new]]),
        labels=np.concatenate([model.labels, labels]),
        origins=model.origins + origins[rows[new]],
        keys=np.union1d(model.keys, keys) if has_keys else model.keys,
        sketches=sketches,
    )


def _with_classes(model: Model, names: list[Any]) -> Model:
    """Classes stay sorted, so new ones move the others. They take the others' type where they can."""
    kinds = set(map(type, model.classes))
    new = [str(name) for name in names] if kinds == {str} else names
    if kinds == {int}:
        new = [int(name) if isinstance(name, float) and name.is_integer() else name for name in new]
    classes = classes_of(np.array([*model.classes, *new], object))
    position = {name: place for place, name in enumerate(classes)}
    moved = np.array([position[name] for name in model.classes], np.int32)
    inferred = np.zeros((len(model.inferred), len(classes)), np.float32)
    inferred[:, moved[: model.inferred.shape[1]]] = model.inferred
    untaught = sorted([*moved[list(model.untaught)].tolist(), *(position[name] for name in new)])
    return replace(
        model, classes=classes, labels=moved[model.labels], inferred=inferred, untaught=tuple(untaught)
    )


def _without(model: Model, twins: np.ndarray) -> Model:
    """A label that is now given replaces those that were inferred for the row and its copies."""
    kept, sketches = np.ones(len(model.codes), bool), model.sketches
    of_inferred = row_keys(model.codes[: len(model.inferred)])
    kept[: len(of_inferred)] = ~np.isin(of_inferred, of_inferred[twins])
    if sketches:
        stays = kept[sketches.rows]
        sketches = replace(
            sketches, rows=(np.cumsum(kept) - 1)[sketches.rows[stays]], points=sketches.points[stays]
        )
    return replace(
        model, codes=model.codes[kept], labels=model.labels[kept], origins=model.origins[kept],
        inferred=model.inferred[kept[: len(model.inferred)]], sketches=sketches,
    )  # fmt: skip
