"""What RBMs add to convolutions when labels are few and pictures many."""

import numpy as np
import torch

from sae_fknn.data.dataset import Dataset
from sae_fknn.neighbors.references import References
from sae_fknn.network.compute import Compute
from sae_fknn.network.epochs import Run
from sae_fknn.network.finetuning import finetune
from sae_fknn.network.network import Network
from sae_fknn.network.pretraining import add_layers
from sae_fknn.spec.defaults import DataFacts, spec_for
from sae_fknn.spec.layers import ConvSettings
from sae_fknn.spec.options import Options
from study.prepared import load_prepared

_LABELLED, _PICTURES = 200, 1000
_OPTIONS = Options.parse({"epochs": 100, "augment": "shift=0.07,whole_pixels"}, "")


def conv_pretraining(repeats: int) -> None:
    print(f"\nValidation error with {_LABELLED} labels among {_PICTURES:,} pictures, for each seed")
    for name in ("mnist", "cifar10"):
        dataset = load_prepared(name)[0]
        for pretraining in ("none", "rbm"):
            errors = ", ".join(f"{_error(dataset, pretraining, seed):.2f}" for seed in range(repeats))
            print(f"  {name}, {pretraining}: {errors}", flush=True)


def _error(dataset: Dataset, pretraining: str, seed: int) -> float:
    """The default stack, whose whitening layer stays as it is."""
    shape, n_classes, val = dataset.schema.image_shape, len(dataset.classes), dataset.split.val
    spec = spec_for(_OPTIONS, DataFacts(_LABELLED, dataset.scaling.n_inputs, n_classes, shape))
    whitening, *convs, code = spec.layers
    changed = (conv.model_dump(exclude_unset=True) | {"pretraining": pretraining} for conv in convs)
    layers = [whitening, *(ConvSettings.parse(conv, "") for conv in changed), code]

    rows = np.random.default_rng(seed).choice(dataset.split.n_fit, _PICTURES, replace=False)
    inputs, few = torch.from_numpy(dataset.scaling.apply(dataset.values[rows])), rows[:_LABELLED]
    run, labels = Run("training", seed, Compute.choose()), dataset.labels[few]
    stack, _ = add_layers(Network(), inputs, shape, {str(i): layer for i, layer in enumerate(layers)}, run)
    network = finetune(
        stack, inputs[:_LABELLED], spec.finetune, run, labels=labels, image_shape=shape
    ).network
    codes, queries = (network.encode(dataset.values[part], dataset.scaling) for part in (few, val))
    answers = References(codes, labels, n_classes).vote(queries, 5, 1.35).labels
    return 100 * float(np.mean(answers != dataset.labels[val]))
