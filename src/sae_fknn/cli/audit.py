"""`sae-fknn audit`."""

import logging
from argparse import Namespace
from pathlib import Path

from sae_fknn.cli.arguments import given, options_from, settings_from
from sae_fknn.cli.output import Column, naming_columns, print_csv, text_cells
from sae_fknn.cli.sheet import check_sheet, draw_sheet
from sae_fknn.data.readers.read import read_labelled
from sae_fknn.spec.data import DataSettings

# Lazy, so that bad data is refused without waiting for torch.
lazy from sae_fknn.model.audit import audit
lazy from sae_fknn.model.fitting import dataset_for

_log = logging.getLogger(__name__)


def run(arguments: Namespace) -> None:
    flags = given(DataSettings, arguments)
    # Any other value names a workbook's sheet, as it does for every command.
    sheet = Path(flags.pop("sheet")) if flags.get("sheet", "").lower().endswith(".png") else None
    settings = settings_from(DataSettings, flags | {"test": 0})
    options = options_from(arguments)
    samples, test = read_labelled(arguments.data, settings)
    if sheet:
        check_sheet(sheet, arguments.data, samples.schema)
    if test:
        _log.warning("Only the training split is audited. To audit the test split, name it alone.")
    dataset = dataset_for(samples, None, settings, options, verbose=not arguments.quiet, labelled_only=True)
    found = audit(dataset, settings, options)

    places, classes = samples.rows_of(dataset.origins[found.rows]), text_cells(dataset.classes)
    names = naming_columns(samples, places)
    first, *ids = names if samples.names else [Column("row", places + 1, "%d"), *names]
    verdicts = [
        Column("label", classes[dataset.labels[found.rows]]),
        Column("suggested", classes[found.suggested]),
        Column("doubt", found.doubt, "%.8g"),
    ]
    print_csv([first, *verdicts, *ids])
    n_other = int((found.suggested != dataset.labels[found.rows]).sum())
    _log.info("For %s of the %s rows, another class is suggested.", f"{n_other:,}", f"{len(places):,}")
    if sheet:
        draw_sheet(sheet, samples, dataset, found)
