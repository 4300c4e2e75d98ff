"""`sae-fknn fit`."""

import logging
import os
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from sae_fknn.cli.arguments import given, options_from, settings_from
from sae_fknn.cli.summary import print_fit, print_json
from sae_fknn.data.dataset import Dataset
from sae_fknn.data.readers.read import read_labelled
from sae_fknn.errors import UserError
from sae_fknn.model.file import Model, check_destination, save_model
from sae_fknn.spec.data import DataSettings

# Lazy, so that bad data is refused without waiting for torch.
lazy from sae_fknn.model.assessment import assess, dataset_to_assess
lazy from sae_fknn.model.fitting import fit_model
lazy from sae_fknn.network.network import Network

_log = logging.getLogger(__name__)


def run(arguments: Namespace) -> None:
    settings, options = settings_from(DataSettings, given(DataSettings, arguments)), options_from(arguments)
    _check_apart(arguments.out, arguments.data)
    check_destination(arguments.out)
    samples = read_labelled(arguments.data, settings)
    dataset = dataset_to_assess(*samples, settings, options)
    del samples
    column = dataset.schema.label_column
    _log.info("Learning %d classes%s.", len(dataset.classes), f" of the column {column!r}" if column else "")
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
        "network": [model.schema.n_features, *network.outline],
        "epochs": finetune["epochs"],
        "augment": {key: value for key, value in (finetune["augment"] or {}).items() if value},
        "k": model.k,
        "p": model.p,
    }


def _check_apart(out: Path, data: Path) -> None:
    if Path(os.path.realpath(out)).is_relative_to(os.path.realpath(data)):
        raise UserError(f"--out {out} is the data, or lies inside it. Write the model elsewhere.")
