"""Dense RBMs, on the data or on a patch layer: the paper's network, and its variants."""

import math
from itertools import pairwise
from typing import Any

from sae_fknn.spec.defaults.facts import CODE_WIDTH, MOST_PRETRAINING_ROWS, DataFacts, clamp, rows_that_train
from sae_fknn.spec.finetune import FinetuneSettings
from sae_fknn.spec.layers import DenseSettings, PatchGeometry, PatchSettings
from sae_fknn.spec.options import Options

_MOST_FIRST_WEIGHTS = 1 << 23
_MOST_WEIGHT_VISITS = 1e12  # rows × epochs × weights, in fine-tuning


def rbm_stack(options: Options, facts: DataFacts, *, has_patches: bool) -> dict[str, Any]:
    shape = facts.image_shape
    patch = patch_layer(options, facts.n_rows, shape) if shape and has_patches else None
    n_inputs = patch.width if patch else facts.n_inputs
    # The paper's logistic units reconstruct well. Rectified ones train faster for anything else.
    rectified = bool(patch or options.draws_classes_together)
    widths = options.layers or _widths(facts.n_rows, n_inputs, rectified)
    n_rows = rows_that_train(facts.n_rows, max(facts.n_inputs, n_inputs))
    n_weights = sum(below * above for below, above in pairwise((n_inputs, *widths)))
    epochs = clamp(min(2000 / math.sqrt(n_rows), _MOST_WEIGHT_VISITS / (n_rows * n_weights)), 1, 100)
    if options.draws_classes_together:
        # Longer training only learns a small data set by heart, but a tiny one has few steps in an epoch.
        epochs = min(epochs, 40) if n_rows > 125 else clamp(5000 / n_rows, 40, 150)
    epochs = math.ceil(epochs * options.effort)
    pretraining_rows = min(n_rows, MOST_PRETRAINING_ROWS)
    dense = _dense_layers(options, widths, pretraining_rows, epochs, rectified)
    return {
        "layers": (patch, *dense) if patch else dense,
        "finetune": _finetuning(
            options, n_rows, facts.n_classes, epochs, len(dense), has_patches=has_patches
        ),
        "pretraining_rows": pretraining_rows if pretraining_rows < facts.n_rows else None,
        "finetuning_rows": n_rows if n_rows < facts.n_rows else None,
    }


def patch_layer(options: Options, n_rows: int, shape: tuple[int, int, int]) -> PatchSettings:
    channels, height, width = shape
    short, long = sorted((height, width))
    # Colour needs more filters, and pays for them with fewer positions and regions.
    hidden, patches_a_side, most_positions, pool = (128, 4, 22, 5) if channels == 1 else (256, 5, 14, 3)
    size = clamp(short / patches_a_side, 3, 16)
    stride = max(1, math.ceil((long - size + 1) / most_positions))
    geometry: dict[str, float] = {
        "whitening_floor": 1.0 if channels == 1 else 0.1,
        "size": size,
        "stride": stride,
        "pool": clamp((short - size) // stride + 1, 1, pool),
        "samples": clamp(min(100 * n_rows, (1 << 24) / (channels * size**2)), 20_000, 100_000),
    }
    layer: dict[str, Any] = {"hidden": hidden, "patch": geometry}
    for key, value in options.patch.items():
        (geometry if key in PatchGeometry.model_fields else layer)[key] = value
    return PatchSettings.parse(layer, "patch")


def _widths(n_rows: int, n_inputs: int, rectified: bool) -> tuple[int, ...]:
    code = clamp(n_inputs, 2, CODE_WIDTH)
    if not rectified and n_rows >= 10_000 and 500 <= n_inputs <= _MOST_FIRST_WEIGHTS / 1000:
        return 1000, 500, 250, code
    first = clamp(min(max(4 * n_inputs, n_rows / 100), _MOST_FIRST_WEIGHTS / n_inputs), 64, 500)
    return first, first // 2, code


def _dense_layers(
    options: Options, widths: tuple[int, ...], n_rows: int, epochs: int, rectified: bool
) -> tuple[DenseSettings, ...]:
    own_epochs = clamp(epochs / 10, 1, 5) if rectified else clamp(epochs / 2, 1, 30)
    shared = {
        "epochs": own_epochs if options.pretrain_epochs is None else options.pretrain_epochs,
        "batch_size": clamp(n_rows / 20, 10, 100),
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
        "batch_size": clamp(n_rows / 20, 16, 125),
        "learning_rate": 0.002 if has_patches else 0.006,
        "reconstruction": 1.0,
    }
    if options.draws_classes_together:
        values |= {
            # A row learns only from others of its class in its batch.
            "batch_size": max(clamp(n_rows / 8, 32, 250), min(4 * n_classes, 1000)),
            "learning_rate": 0.003,
            "weight_decay": 0.05,
            "reconstruction": 0.0,
            "neighborhood": 1.0,
            "temperature": 16.0,
            "batch_norm": n_layers > 1,
            "dropout": 0.2 if n_layers > 1 else 0.0,
            "input_dropout": 0.3 if has_patches else 0.1,
        }
    return FinetuneSettings.parse(values | options.given_finetuning, "finetune")
