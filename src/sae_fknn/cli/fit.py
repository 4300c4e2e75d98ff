"""`sae-fknn fit`."""

import logging
from argparse import Namespace
from typing import Any

import numpy as np

from sae_fknn.cli.arguments import given, options_from, settings_from
from sae_fknn.cli.output import check_apart
from sae_fknn.cli.summary import print_fit, print_json
from sae_fknn.data.dataset import Dataset
from sae_fknn.data.readers.read import read_labelled
from sae_fknn.model.file import Model, check_destination, save_model
from sae_fknn.spec.data import DataSettings

# Lazy, so that bad data is refused without waiting for torch.
lazy from sae_fknn.model.assessment import assess, settings_to_assess
lazy from sae_fknn.model.fitting import dataset_for, fit_model
lazy from sae_fknn.network.network import Network

_log = logging.getLogger(__name__)
_FEW_PHOTOGRAPHS, _SMALLEST_PHOTOGRAPH = 10_000, 16


def run(arguments: Namespace) -> None:
    settings, options = settings_from(DataSettings, given(DataSettings, arguments)), options_from(arguments)
    check_apart("--out", arguments.out, arguments.data)
    check_destination(arguments.out)
    samples = read_labelled(arguments.data, settings)
    splitting = settings_to_assess(*samples, settings, options)
    dataset = dataset_for(*samples, splitting, options, verbose=not arguments.quiet)
    del samples
    column = dataset.schema.label_column
    _log.info("Learning %d classes%s.", len(dataset.classes), f" of the column {column!r}" if column else "")
    channels, *sides = dataset.image_shape or (0, 0)
    if channels == 3 and min(sides) >= _SMALLEST_PHOTOGRAPH and len(dataset.labels) <= _FEW_PHOTOGRAPHS:
        _log.info("On so few photographs, --backbone facebook/dinov2-small usually makes far fewer errors.")
    model = fit_model(dataset, settings, options, verbose=not arguments.quiet)
    scores = (
        {"method": None, "error_pct": None}
        if settings.test == 0
        else assess(model, dataset, settings, options)
    )
    save_model(arguments.out, model)
    _log.info("Wrote %s.", arguments.out)
    (print_json if arguments.json else print_fit)(_description(model, dataset) | scores)


def _description(model: Model, dataset: Dataset) -> dict[str, Any]:
    network, split = Network.from_storage(*model.network), dataset.split
    counts = np.bincount(dataset.labels[dataset.labels >= 0], minlength=len(model.classes)).tolist()
    finetune = (model.spec or {})["finetune"]
    return {
        "label": model.schema.label_column,
        "classes": {str(name): count for name, count in zip(model.classes, counts, strict=True)},
        "rows": {"fit": split.n_fit, "validation": split.n_val, "test": split.n_test},
        "unlabelled": len(dataset.unlabelled.values),
        "network": [dataset.values.shape[1], *network.outline],
        "epochs": finetune["epochs"],
        "augment": {key: value for key, value in (finetune["augment"] or {}).items() if value},
        "k": model.k,
        "p": model.p,
    }
