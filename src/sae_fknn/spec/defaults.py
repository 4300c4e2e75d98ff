"""From options to a spec: whatever they leave open follows the data's size and kind."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

from sae_fknn.errors import UserError
from sae_fknn.spec.finetune import FOR_ENSEMBLES, FinetuneSettings
from sae_fknn.spec.layers import BinsSettings, DenseSettings, EnsembleSettings, PatchGeometry, PatchSettings
from sae_fknn.spec.model import Spec
from sae_fknn.spec.options import FINETUNING, Options
from sae_fknn.spec.vote import VoteSettings

_CODE_WIDTH = 30
_DISTANCE_FLOOR = 4.0  # an ensemble learns codes in which a neighbour's weight falls by e with each unit
_SMALLEST_SIDE_FOR_PATCHES = 16
# These bound time and memory at any size of data. Rows beyond them still vote.
_MOST_ROWS = 200_000
_MOST_VALUES = 1 << 28
_MOST_PRETRAINING_ROWS = 20_000
_MOST_FIRST_WEIGHTS = 1 << 23
_MOST_MEMBER_WEIGHTS = 1 << 18  # in its first hidden layer
_MOST_WEIGHT_VISITS = 1e12  # rows × epochs × weights, in fine-tuning


class DataFacts(NamedTuple):
    """Of the rows to fit on."""

    n_rows: int
    n_inputs: int  # once they are scaled
    n_classes: int
    image_shape: tuple[int, int, int] | None = None


def holds_out_folds(options: Options, image_shape: tuple[int, int, int] | None) -> bool:
    """Whether training gives every row a held-out answer, so that the vote needs no validation rows."""
    return _gets_ensemble(options, image_shape)


def spec_for(options: Options, facts: DataFacts, scaling: str = "auto") -> Spec:
    if facts.image_shape is None and (options.patches or options.patch or options.augment):
        raise UserError(
            "`patches` and `augment` need pictures. If the rows are pictures, give `image_shape`."
        )
    shared = options.model_dump(include={"seed", "precision"}) | {"scaling": scaling}
    vote = options.model_dump(include=set(VoteSettings.model_fields), exclude_none=True)
    if _gets_ensemble(options, facts.image_shape):
        chosen, vote = _ensemble(options, facts), {"distance_floor": _DISTANCE_FLOOR} | vote
    else:
        chosen = _rbm_stack(options, facts)
    spec = Spec.parse(shared | {"vote": vote} | chosen, "")
    if not spec.finetune.pretrained and options.pretrain_epochs:
        raise UserError("`pretrain_epochs` has no effect while finetune.pretrained is false.")
    return spec


def _gets_ensemble(options: Options, shape: tuple[int, int, int] | None) -> bool:
    """Tables and small pictures do, unless an option asks for something that only an RBM stack has."""
    given = _given_finetuning(options)
    return not (
        (shape and _has_patches(options, shape))
        or not options.draws_classes_together
        or options.pretrain_epochs
        or options.rbm
        or "loss" in given
        or any(given.get(key, value) != value for key, value in FOR_ENSEMBLES.items())
    )


def _ensemble(options: Options, facts: DataFacts) -> dict[str, Any]:
    *hidden, code = options.layers or (
        _clamp(_MOST_MEMBER_WEIGHTS / facts.n_inputs, 16, 128),
        128,
        _CODE_WIDTH,
    )
    n_rows = _training_rows(facts.n_rows, facts.n_inputs)
    # More members each hold out fewer rows, which pays where rows are few and training is cheap.
    members = 10 if n_rows < 1000 and facts.n_inputs < 1000 else 5
    # A row learns only from others of its class in its batch.
    batch_size = options.batch_size or max(128 if n_rows < 4000 else 256, min(4 * facts.n_classes, 512))
    steps = 150 * (max(n_rows, 500) / 1000) ** 0.6
    finetuning = FOR_ENSEMBLES | {
        "epochs": math.ceil(steps / max(1, round((1 - 1 / members) * n_rows / batch_size))),
        "batch_size": batch_size,
        "learning_rate": 0.006,
        "weight_decay": 0.05,
        "neighborhood": 1.0,
        "dropout": 0.15 if hidden else 0.0,
    }
    ensemble = EnsembleSettings.parse({"members": members, "hidden": hidden, "code": code}, "layers")
    return {
        "layers": (BinsSettings(), ensemble),
        "finetune": FinetuneSettings.parse(finetuning | _given_finetuning(options), "finetune"),
        "pretraining_rows": _MOST_PRETRAINING_ROWS if n_rows > _MOST_PRETRAINING_ROWS else None,
        "finetuning_rows": n_rows if n_rows < facts.n_rows else None,
    }


def _training_rows(n_rows: int, n_inputs: int) -> int:
    return min(n_rows, _MOST_ROWS, max(1000, _MOST_VALUES // n_inputs))


def _given_finetuning(options: Options) -> dict[str, Any]:
    return options.model_dump(include=set(FINETUNING), exclude_none=True) | options.finetune


def _rbm_stack(options: Options, facts: DataFacts) -> dict[str, Any]:
    patch = _patch_layer(options, facts.n_rows, facts.image_shape)
    n_inputs = patch.width if patch else facts.n_inputs
    # The paper's logistic units reconstruct well. Rectified ones train faster for anything else.
    rectified = bool(patch or options.draws_classes_together)
    widths = options.layers or _widths(facts.n_rows, n_inputs, rectified)
    n_rows = _training_rows(facts.n_rows, max(facts.n_inputs, n_inputs))
    n_weights = sum(below * above for below, above in pairwise((n_inputs, *widths)))
    epochs = _clamp(min(2000 / math.sqrt(n_rows), _MOST_WEIGHT_VISITS / (n_rows * n_weights)), 1, 100)
    if options.draws_classes_together:
        # Longer training only learns a small data set by heart, but a tiny one has few steps in an epoch.
        epochs = min(epochs, 40) if n_rows > 125 else _clamp(5000 / n_rows, 40, 150)
    pretraining_rows = min(n_rows, _MOST_PRETRAINING_ROWS)
    dense = _dense_layers(options, widths, pretraining_rows, epochs, rectified)
    return {
        "layers": (patch, *dense) if patch else dense,
        "finetune": _finetuning(
            options, n_rows, facts.n_classes, epochs, len(dense), has_patches=bool(patch)
        ),
        "pretraining_rows": pretraining_rows if pretraining_rows < facts.n_rows else None,
        "finetuning_rows": n_rows if n_rows < facts.n_rows else None,
    }


def _has_patches(options: Options, shape: tuple[int, int, int]) -> bool:
    if options.patches is None:
        return bool(options.patch) or min(shape[1:]) >= _SMALLEST_SIDE_FOR_PATCHES
    return options.patches


def _patch_layer(options: Options, n_rows: int, shape: tuple[int, int, int] | None) -> PatchSettings | None:
    if shape is None or not _has_patches(options, shape):
        return None
    channels, height, width = shape
    short, long = sorted((height, width))
    # Colour needs more filters, and pays for them with fewer positions and regions.
    hidden, patches_a_side, most_positions, pool = (128, 4, 22, 5) if channels == 1 else (256, 5, 14, 3)
    size = _clamp(short / patches_a_side, 3, 16)
    stride = max(1, math.ceil((long - size + 1) / most_positions))
    geometry: dict[str, float] = {
        "whitening_floor": 1.0 if channels == 1 else 0.1,
        "size": size,
        "stride": stride,
        "pool": _clamp((short - size) // stride + 1, 1, pool),
        "samples": _clamp(min(100 * n_rows, (1 << 24) / (channels * size**2)), 20_000, 100_000),
    }
    layer: dict[str, Any] = {"hidden": hidden, "patch": geometry}
    for key, value in options.patch.items():
        (geometry if key in PatchGeometry.model_fields else layer)[key] = value
    return PatchSettings.parse(layer, "patch")


def _widths(n_rows: int, n_inputs: int, rectified: bool) -> tuple[int, ...]:
    code = _clamp(n_inputs, 2, _CODE_WIDTH)
    if not rectified and n_rows >= 10_000 and 500 <= n_inputs <= _MOST_FIRST_WEIGHTS / 1000:
        return 1000, 500, 250, code
    first = _clamp(min(max(4 * n_inputs, n_rows / 100), _MOST_FIRST_WEIGHTS / n_inputs), 64, 500)
    return first, first // 2, code


def _dense_layers(
    options: Options, widths: tuple[int, ...], n_rows: int, epochs: int, rectified: bool
) -> tuple[DenseSettings, ...]:
    own_epochs = _clamp(epochs / 10, 1, 5) if rectified else _clamp(epochs / 2, 1, 30)
    shared = {
        "epochs": own_epochs if options.pretrain_epochs is None else options.pretrain_epochs,
        "batch_size": _clamp(n_rows / 20, 10, 100),
        "hidden_units": "rectified" if rectified else "binary",
    }
    layers = [shared | options.rbm | {"hidden": width} for width in widths]
    layers[-1]["hidden_units"] = "gaussian"
    for layer in layers[1:]:
        layer["visible_units"] = "auto"
    return tuple(DenseSettings.parse(layer, "rbm") for layer in layers)


def _finetuning(
    options: Options, n_rows: int, n_classes: int, epochs: int, n_layers: int, *, has_patches: bool
) -> FinetuneSettings:
    values: dict[str, Any] = {
        "epochs": epochs,
        "batch_size": _clamp(n_rows / 20, 16, 125),
        "learning_rate": 0.002 if has_patches else 0.006,
        "reconstruction": 1.0,
    }
    if options.draws_classes_together:
        values |= {
            # A row learns only from others of its class in its batch.
            "batch_size": max(_clamp(n_rows / 8, 32, 250), min(4 * n_classes, 1000)),
            "learning_rate": 0.003,
            "weight_decay": 0.05,
            "reconstruction": 0.0,
            "neighborhood": 1.0,
            "temperature": 16.0,
            "batch_norm": n_layers > 1,
            "dropout": 0.2 if n_layers > 1 else 0.0,
            "input_dropout": 0.3 if has_patches else 0.1,
        }
    return FinetuneSettings.parse(values | _given_finetuning(options), "finetune")


def _clamp(value: float, low: int, high: int) -> int:
    return max(low, min(round(value), high))
