"""The steps of training in a row. The pipeline takes the same steps, one in each stage."""

import numpy as np
import torch

from sae_fknn.data.dataset import ImageShape
from sae_fknn.data.scaling import Scaling
from sae_fknn.errors import UserError
from sae_fknn.network.compute import Compute
from sae_fknn.network.epochs import Run
from sae_fknn.network.finetuning import Finetuned, finetune
from sae_fknn.network.network import Network
from sae_fknn.network.pretraining import add_layers
from sae_fknn.spec.model import Spec


def training_rows(n_rows: int, most: int | None, seed: int) -> np.ndarray | slice:
    """All rows, or a sample that is fair however they were sorted."""
    if most is None or n_rows <= most:
        return slice(n_rows)
    return np.sort(np.random.default_rng(seed).choice(n_rows, most, replace=False))


def train_network(
    spec: Spec,
    values: np.ndarray,
    scaling: Scaling,
    image_shape: ImageShape | None,
    labels: np.ndarray | None,
    groups: np.ndarray | None,
    *,
    device: str = "auto",
    verbose: bool = False,
) -> Finetuned:
    """Train on the unscaled `values`. `labels` holds class positions, and `groups` is equal for copies."""
    run = Run("fine-tuning", spec.seed, Compute.choose(spec.precision, device), verbose)
    rows = training_rows(len(values), spec.finetuning_rows, spec.seed)
    inputs = torch.from_numpy(scaling.apply(values[rows]))
    if spec.needs_pictures and not scaling.is_uniform:
        raise UserError(
            "`patches` and `augment` need all pixels scaled alike. Set `scaling` to unit or centered."
        )
    sample = training_rows(len(inputs), spec.pretraining_rows, spec.seed)
    layers = {f"layer {number}": layer for number, layer in enumerate(spec.layers, 1)}
    network, _ = add_layers(Network(), torch.from_numpy(inputs.numpy()[sample]), image_shape, layers, run)
    labels, groups = (None if array is None else array[rows] for array in (labels, groups))
    return finetune(
        network, inputs, spec.finetune, run, labels=labels, groups=groups, image_shape=image_shape
    )
