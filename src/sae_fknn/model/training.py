"""Pretraining and fine-tuning in one call, for the command line and the estimators."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from sae_fknn.data.dataset import ImageShape
from sae_fknn.data.scaling import Scaling
from sae_fknn.errors import UserError
from sae_fknn.network.compute import Compute
from sae_fknn.network.epochs import Log, Run
from sae_fknn.network.finetuning import finetune
from sae_fknn.network.network import Network
from sae_fknn.network.pretraining import Stack, add_layer
from sae_fknn.spec.defaults import Recipe, choose_recipe
from sae_fknn.spec.options import TrainingOptions


def train_network(
    values: np.ndarray,
    labels: np.ndarray | None,
    scaling: Scaling,
    image_shape: ImageShape | None,
    options: TrainingOptions,
    *,
    verbose: bool = False,
) -> tuple[Network, Recipe, Log]:
    """Train on the unscaled `values`. `labels` holds class positions."""
    n_classes = 0 if labels is None else int(labels.max()) + 1
    recipe = choose_recipe(options, len(values), values.shape[1], image_shape, n_classes)
    if image_shape is None and (recipe.patch or recipe.finetune.augment):
        raise UserError(
            "`patches` and `augment` need pictures. If the rows are pictures, give `image_shape`."
        )
    if scaling.scale.min() != scaling.scale.max() and (recipe.patch or recipe.finetune.augment):
        raise UserError(
            "`patches` and `augment` need all pixels scaled alike. Set `scaling` to unit or centered."
        )
    run = Run("fine-tuning", options.seed, Compute.choose(options.precision, options.device), verbose)
    # Shuffled, so that the first rows are a fair sample however the data was sorted.
    rows = np.random.default_rng(options.seed).permutation(len(values))[: recipe.finetuning_rows]
    inputs = torch.from_numpy(scaling.apply(values[rows]))
    stack = _pretrain(inputs[: recipe.pretraining_rows], image_shape, recipe, run)
    labels = None if labels is None else labels[rows]
    network, log = finetune(stack, inputs, recipe.finetune, run, labels=labels, image_shape=image_shape)
    return network, recipe, log


def _pretrain(inputs: Tensor, image_shape: ImageShape | None, recipe: Recipe, run: Run) -> Stack:
    front, dense = Stack(), Stack()
    if recipe.patch:
        front, _ = add_layer(front, inputs, image_shape, recipe.patch, replace(run, name="patch layer"))
    # The patch layer is the costly one, so its features are made once for all the layers above.
    inputs = front.propagate(inputs, run.compute)
    for depth, settings in enumerate(recipe.layers, 1):
        dense, _ = add_layer(dense, inputs, None, settings, replace(run, name=f"layer {depth}"))
    return replace(dense, patches=front.patches)
