"""`sae-fknn evaluate`."""

import json
import logging
from argparse import Namespace

import numpy as np

from sae_fknn.cli.output import describe_error
from sae_fknn.cli.reading import model_and_samples
from sae_fknn.data.labels import label_positions
from sae_fknn.errors import UserError
from study.comparison import error_figures

_log = logging.getLogger(__name__)


def run(arguments: Namespace) -> None:
    model, samples, device = model_and_samples(arguments, labelled=True)
    assert samples.labels is not None
    truth = label_positions(samples.labels, model.classes)
    _check_known(samples.labels[truth < 0], len(truth), model.classes[0])
    from sae_fknn.inference import classify, count_training_rows

    answers = classify(model, samples.values, device)
    n_seen = count_training_rows(model, answers.neighbors)
    # A few repeats are normal in any test split.
    if n_seen >= min(0.1 * len(truth), 0.9 * len(model.codes)):
        _log.warning(
            f"{n_seen:,} of these {len(truth):,} rows match the model's training rows, so this error is not "
            "held-out. Use the figure that fit printed, or evaluate on new rows."
        )
    if arguments.json:
        print(json.dumps(error_figures(answers.labels, truth)))
    else:
        print(f"Error: {describe_error(answers.labels, truth)}")


def _check_known(unknown: np.ndarray, n_rows: int, known: object) -> None:
    if len(unknown) == n_rows:
        raise UserError(
            f"The model knows none of these labels: it has {known!r} where the data has "
            f"{unknown.tolist()[0]!r}. Check the `label` option."
        )
    if len(unknown):
        _log.warning(
            f"{len(unknown):,} of {n_rows:,} rows have a label that the model does not know, such as "
            f"{unknown.tolist()[0]!r}. They count as errors."
        )
