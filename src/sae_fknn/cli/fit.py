"""`sae-fknn fit`."""

import logging
import os
from argparse import Namespace
from pathlib import Path

from sae_fknn.cli.arguments import given, settings_from, training_options
from sae_fknn.cli.output import describe_error
from sae_fknn.data.prepare import prepare_dataset
from sae_fknn.errors import UserError
from sae_fknn.model.file import save_model
from sae_fknn.spec.data import DataSettings, ReadOptions
from sae_fknn.spec.options import VoteOptions

_log = logging.getLogger(__name__)


def run(arguments: Namespace) -> None:
    settings = settings_from(DataSettings, given(DataSettings, arguments))
    options = training_options(arguments)
    vote = settings_from(VoteOptions, given(VoteOptions, arguments))
    _check_destination(arguments.out, arguments.data)
    dataset = prepare_dataset(arguments.data, settings, options.seed)
    # After the reading, so that bad data is refused without waiting for torch.
    from sae_fknn.model.fitting import fit_model, raw_knn, with_bounded_test

    dataset = with_bounded_test(dataset, options.seed)
    read_options = settings.model_dump(include=set(ReadOptions.model_fields), exclude_defaults=True)
    fitted = fit_model(dataset, options, vote, read_options, verbose=not arguments.quiet)
    model, recipe, split = fitted.model, fitted.recipe, dataset.split
    save_model(arguments.out, model)
    _log.info("Wrote %s. Scoring kNN on the raw input.", arguments.out)
    raw_k, raw = raw_knn(dataset)

    widths = [dataset.schema.n_features, *(["patches"] if recipe.patch else [])]
    widths += [layer.hidden for layer in recipe.layers]
    print(f"Rows: {split.n_fit:,} fit, {split.n_val:,} validation, {split.n_test:,} test")
    print(f"Network: {'-'.join(map(str, widths))}, fine-tuned for {recipe.finetune.epochs} epochs")
    print("Held-out error:")
    for name, predictions, choice in (
        ("fuzzy kNN on the codes", fitted.predictions, f"k={model.k}, p={model.p:g}"),
        ("crisp kNN on the raw input", raw, f"k={raw_k}"),
    ):
        print(f"  {name:<26}  {describe_error(predictions.test, predictions.test_truth)}, {choice}")


def _check_destination(out: Path, data: Path) -> None:
    """Before any training, so that none is wasted."""
    if out.exists() and not out.is_file():
        raise UserError(f"--out {out} is not a regular file. Name the model's file.")
    if Path(os.path.realpath(out)).is_relative_to(os.path.realpath(data)) or (
        out.exists() and data.exists() and out.samefile(data)
    ):
        raise UserError(f"--out {out} is the data, or lies inside it. Write the model elsewhere.")
    folder = next(folder for folder in out.absolute().parents if folder.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise UserError(f"--out {out} cannot be written: {folder} is not a writable folder.")
