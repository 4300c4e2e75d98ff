"""The settings that suit a data set's size and kind. benchmarks/defaults.py measures the choices."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from sae_fknn.data.dataset import ImageShape
from sae_fknn.spec.finetune import FinetuneSettings
from sae_fknn.spec.layers import PatchSettings, RbmSettings
from sae_fknn.spec.options import TrainingOptions

_CODE_WIDTH = 30
_SMALLEST_SIDE_FOR_PATCHES = 16
# These bound time and memory at any size of data. Rows beyond them still vote.
_MOST_ROWS = 200_000
_MOST_VALUES = 1 << 28
_MOST_PRETRAINING_ROWS = 20_000
_MOST_FIRST_WEIGHTS = 1 << 23
_MOST_WEIGHT_VISITS = 1e12  # rows × epochs × weights, in fine-tuning


@dataclass(frozen=True)
class Recipe:
    patch: RbmSettings | None
    layers: tuple[RbmSettings, ...]
    finetune: FinetuneSettings
    pretraining_rows: int
    finetuning_rows: int


def choose_recipe(
    options: TrainingOptions, n_rows: int, n_features: int, image_shape: ImageShape | None, n_classes: int
) -> Recipe:
    patch = _patch_layer(options, n_rows, image_shape)
    n_inputs = patch.hidden * patch.patch.pool**2 if patch and patch.patch else n_features
    # The paper's logistic units reconstruct well. Rectified ones train faster for anything else.
    rectified = bool(patch or options.neighborhood)
    widths = options.layers or _widths(n_rows, n_inputs, rectified)
    n_rows = min(n_rows, _MOST_ROWS, max(1000, _MOST_VALUES // max(n_features, n_inputs)))
    n_weights = sum(below * above for below, above in pairwise((n_inputs, *widths)))
    epochs = _clamp(min(2000 / math.sqrt(n_rows), _MOST_WEIGHT_VISITS / (n_rows * n_weights)), 1, 100)
    if options.neighborhood:
        # Longer training only learns a small data set by heart, but a tiny one has few steps in an epoch.
        epochs = min(epochs, 40) if n_rows > 125 else _clamp(5000 / n_rows, 40, 150)
    pretraining_rows = min(n_rows, _MOST_PRETRAINING_ROWS)
    return Recipe(
        patch,
        _dense_layers(options, widths, pretraining_rows, epochs, rectified),
        _finetuning(options, n_rows, n_classes, epochs, has_patches=patch is not None),
        pretraining_rows,
        n_rows,
    )


def _patch_layer(options: TrainingOptions, n_rows: int, shape: ImageShape | None) -> RbmSettings | None:
    is_large = shape is not None and min(shape[1:]) >= _SMALLEST_SIDE_FOR_PATCHES
    if not (is_large or options.patch if options.patches is None else options.patches):
        return None
    channels, height, width = shape or (1, 1, 1)  # training refuses rows that are not pictures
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
        (geometry if key in PatchSettings.model_fields else layer)[key] = value
    return RbmSettings.parse(layer, "patch")


def _widths(n_rows: int, n_inputs: int, rectified: bool) -> tuple[int, ...]:
    code = _clamp(n_inputs, 2, _CODE_WIDTH)
    if not rectified and n_rows >= 10_000 and 500 <= n_inputs <= _MOST_FIRST_WEIGHTS / 1000:
        return 1000, 500, 250, code
    first = _clamp(min(max(4 * n_inputs, n_rows / 100), _MOST_FIRST_WEIGHTS / n_inputs), 64, 500)
    return first, first // 2, code


def _dense_layers(
    options: TrainingOptions, widths: tuple[int, ...], n_rows: int, epochs: int, rectified: bool
) -> tuple[RbmSettings, ...]:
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
    return tuple(RbmSettings.parse(layer, "rbm") for layer in layers)


def _finetuning(
    options: TrainingOptions, n_rows: int, n_classes: int, epochs: int, *, has_patches: bool
) -> FinetuneSettings:
    values: dict[str, Any] = {
        "epochs": epochs,
        "batch_size": _clamp(n_rows / 20, 16, 125),
        "learning_rate": 0.002 if has_patches else 0.006,
        "reconstruction": 1.0,
    }
    if options.neighborhood:
        values |= {
            # A row learns only from others of its class in its batch.
            "batch_size": max(_clamp(n_rows / 8, 32, 250), min(4 * n_classes, 1000)),
            "learning_rate": 0.003,
            "weight_decay": 0.05,
            "reconstruction": 0.0,
            "temperature": 16.0,
            "batch_norm": True,
            "dropout": 0.2,
            "input_dropout": 0.3 if has_patches else 0.1,
        }
    given = options.model_dump(include=set(FinetuneSettings.model_fields), exclude_none=True)
    return FinetuneSettings.parse(values | given | options.finetune, "finetune")


def _clamp(value: float, low: int, high: int) -> int:
    return max(low, min(round(value), high))
