"""A quick first network, whose held-out pictures settle the augmentation and the shortcut of the real one.

A flip turns b into d, and leaves a cat a cat. So the pilot trains with only the mild changes, and is then
shown pictures under each change alone. One that costs it much of its lead over guessing alters the classes.
"""

import logging
import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from sae_fknn.data.dataset import Dataset
from sae_fknn.data.splits import hold_out
from sae_fknn.model.training import train_network, training_rows
from sae_fknn.neighbors.references import References
from sae_fknn.network.augment import augment
from sae_fknn.network.guest import as_guest
from sae_fknn.network.network import Network
from sae_fknn.network.randomness import Randomness
from sae_fknn.spec.defaults.conv_stack import mild_changes
from sae_fknn.spec.finetune import AugmentSettings
from sae_fknn.spec.model import Spec
from sae_fknn.spec.options import Options

_log = logging.getLogger(__name__)
PILOT_ROWS = 3000
_FEWEST_STEPS, _SHARE_OF_VIEWS = 60, 0.07  # of the real training
_FEWEST_VIEWS = 200  # by which a random change is judged
_LEAST_KEPT, _LEAST_KEPT_OF_FLIPS = 0.5, 0.7  # of its lead
_LEAST_LEARNT = 0.5  # of the shortcut's lead
_SHORTCUT_OF_EQUALS, _SHORTCUT_LIMITS = 1.25, (0.25, 4.0)


def piloted(spec: Spec, dataset: Dataset, options: Options, *, verbose: bool) -> Spec:
    """What `options` give stays as it is."""
    given, n_training = options.given_finetuning, spec.finetuning_rows or dataset.split.n_fit
    assert dataset.schema.image_shape
    mild = {} if "augment" in given else mild_changes(dataset.schema.image_shape, spec.finetune.epochs)
    if verbose:
        _log.info("Training a small pilot, to learn what suits these pictures.")
    pilot = _Pilot(_changed(spec, augment=_joined(mild.values())) if mild else spec, dataset, options.device)
    chosen: dict[str, Any] = {"shortcut": pilot.shortcut_weight(n_training)}
    if mild:
        borne = {name: change for name, change in mild.items() if pilot.bears(change)}
        borne |= {"flip": AugmentSettings(flip=True)} if pilot.bears_flips() else {}
        chosen |= {"augment": _joined(borne.values()), "add_mirror_image": "flip" in borne}
        if verbose and (refused := [name for name in (*mild, "flip") if name not in borne]):
            _log.info("Held-out pictures do not bear these changes: %s.", ", ".join(refused))
    return _changed(spec, **{key: value for key, value in chosen.items() if key not in given})


class _Pilot:
    def __init__(self, spec: Spec, dataset: Dataset, device: str) -> None:
        assert dataset.schema.image_shape
        self._shape, self._scaling, self._device = dataset.schema.image_shape, dataset.scaling, device
        self._seed, self._n_classes = spec.seed, len(dataset.classes)
        n_training, settings = spec.finetuning_rows or dataset.split.n_fit, spec.finetune
        rows = training_rows(dataset.split.n_fit, min(PILOT_ROWS, n_training), spec.seed)
        self._values, self._labels = dataset.values[rows], dataset.labels[rows]
        n_rows, generator = len(self._labels), np.random.default_rng(spec.seed)
        self._held = hold_out(self._labels, dataset.groups[rows], math.ceil(n_rows / 5), generator)

        views = max(_SHARE_OF_VIEWS * settings.epochs * n_training, _FEWEST_STEPS * settings.batch_size)
        epochs = min(math.ceil(views / n_rows), math.ceil(settings.epochs * n_training / n_rows / 3))
        spec = _changed(spec, epochs=epochs, add_mirror_image=False, shortcut=1.0)
        values, labels = self._values[~self._held], self._labels[~self._held]
        whole = train_network(spec, values, self._scaling, self._shape, labels, None, device=device).network
        paths = replace(whole, shortcut=()), Network(whole.shortcut)
        self._codes, self._linear = (path.encode(self._values, self._scaling, device) for path in paths)
        self._guessing = np.bincount(self._labels).max() / n_rows
        of_layers, of_shortcut = (
            self._lead_of(self._answers(codes, codes[self._held]), self._held)
            for codes in (self._codes, self._linear)
        )
        # Changes that blur the classes keep the layers from learning. Then the shortcut is the judge.
        self._judge, self._judge_codes, self._lead = (
            (paths[1], self._linear, of_shortcut)
            if of_layers < _LEAST_LEARNT * of_shortcut
            else (paths[0], self._codes, of_layers)
        )

    def shortcut_weight(self, n_training: int) -> float:
        """It follows the ratio of the two paths' errors, since so few rows cannot choose among weights."""
        if not self._held.any():
            return _SHORTCUT_OF_EQUALS
        of_layers, of_shortcut = (
            1 + np.count_nonzero(self._answers(codes, codes[self._held]) != self._labels[self._held])
            for codes in (self._codes, self._linear)
        )
        # More rows than the pilot's teach the layers, and not the shortcut.
        weight = _SHORTCUT_OF_EQUALS * (of_layers / of_shortcut) ** 1.5 * len(self._labels) / n_training
        return 0.0 if weight < _SHORTCUT_LIMITS[0] else round(min(weight, _SHORTCUT_LIMITS[1]), 2)

    def bears(self, change: AugmentSettings) -> bool:
        """Unless the held-out pictures speak against it."""
        if self._lead <= 0:
            return True
        rows = np.tile(np.flatnonzero(self._held), math.ceil(_FEWEST_VIEWS / self._held.sum()))
        with as_guest():
            inputs = torch.from_numpy(self._scaling.apply(self._values[rows]))
            changed = augment(inputs, self._shape, change, Randomness(inputs.device, self._seed)).numpy()
        return self._lead_of(self._classify(self._scaling.invert(changed)), rows) >= _LEAST_KEPT * self._lead

    def bears_flips(self) -> bool:
        """Only if the pictures speak for it. All can, since the pilot never saw a mirror image."""
        answers = self._classify(
            self._values.reshape(-1, *self._shape)[..., ::-1].reshape(self._values.shape)
        )
        luck = 3 * math.sqrt(self._guessing * (1 - self._guessing) / len(answers))
        keeps_lead = self._lead_of(answers, slice(None)) >= max(_LEAST_KEPT_OF_FLIPS * self._lead, luck)
        return keeps_lead and not _swaps_classes(self._labels, answers)

    def _classify(self, pictures: np.ndarray) -> np.ndarray:
        return self._answers(self._judge_codes, self._judge.encode(pictures, self._scaling, self._device))

    def _answers(self, codes: np.ndarray, queries: np.ndarray) -> np.ndarray:
        references = References(codes[~self._held], self._labels[~self._held], self._n_classes)
        return references.vote(queries, min(5, len(references)), 2.0).labels

    def _lead_of(self, answers: np.ndarray, rows: np.ndarray | slice) -> float:
        return float(np.mean(answers == self._labels[rows]) - self._guessing) if len(answers) else 0.0


def _swaps_classes(labels: np.ndarray, answers: np.ndarray) -> bool:
    """Whether two classes are mostly taken for each other, which would barely show among many classes."""
    pairs, counts = np.unique(np.c_[labels, answers], axis=0, return_counts=True)
    sizes, right = np.bincount(labels), np.bincount(labels, answers == labels)
    own = pairs[:, 0]
    strong = pairs[counts > np.maximum(2 * right[own], np.maximum(sizes[own] / 3, 1))].tolist()
    return any([taken_for, label] in strong for label, taken_for in strong)


def _joined(changes: Iterable[AugmentSettings]) -> AugmentSettings | None:
    joined = {key: value for change in changes for key, value in change if value}
    return AugmentSettings(**joined) if joined else None


def _changed(spec: Spec, **finetuning: Any) -> Spec:
    return spec.model_copy(update={"finetune": spec.finetune.model_copy(update=finetuning)})
