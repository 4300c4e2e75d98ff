"""Gather the experiments of the current commit into a table and a plot. Not a stage."""

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

from ruamel.yaml import YAML

from sae_fknn.errors import UserError
from study import paths
from study.git import git
from study.reporting.experiments import Trial, pool, summary_rows, summary_text
from study.reporting.sweep_chart import draw_sweep
from study.running import run_stage
from study.text_files import write_csv
from study.trials import trials_of


def main(*arguments: str) -> None:
    parser = argparse.ArgumentParser(prog="python -m stages.gather", description=__doc__)
    parser.add_argument("dataset", help="a data set in params.yaml, such as digits")
    parser.add_argument(
        "row", nargs="?", default="sae_fknn", help="any row of its tables (default: sae_fknn)"
    )
    options = parser.parse_args(arguments)
    print_tables([(options.dataset, options.row)])


def print_tables(rows: Sequence[tuple[str, str]]) -> None:
    """One for each data set and row."""
    shown, read_lock = _experiments() if rows else [], cache(_read_lock)
    for dataset, row in rows:
        _print_table(dataset, row, *trials_of(shown, dataset, row, read_lock))


def _print_table(dataset: str, row: str, trials: list[Trial], notes: list[str]) -> None:
    sweep = pool(trials)
    for note in (*notes, *sweep.notes):
        print(note)
    if not trials:
        raise UserError(
            f"No finished experiment of this commit measured {row} on {dataset}. `dvc exp show` lists the "
            f"experiments, and `dvc exp run -S seed=1 table@{dataset}` makes one."
        )
    table = paths.WORK / "experiments" / f"{dataset}_{row}.csv"
    write_csv(table, summary_rows(sweep))
    draw_sweep(table.with_suffix(".png"), sweep, f"{row} on {dataset}")
    print(f"\n{row} on {dataset}: mean ± standard deviation over n seeds. Choose by the validation error.\n")
    print(f"{summary_text(sweep)}\n\nWrote {table} and {table.with_suffix('.png')}")


def _read_lock(revision: str) -> dict[str, Any]:
    try:
        text = git("show", f"{revision}:./dvc.lock")
    except UserError:  # a commit from before the first run has none
        return {}
    # The locks of experiments share most stages, and parsing is slow.
    _, *stages = re.split(r"^(?=  [^\s#-])", text, flags=re.MULTILINE)
    return {"stages": {name: entry for stage in stages for name, entry in _parsed(stage).items()}}


@cache
def _parsed(text: str) -> dict[str, Any]:
    return YAML(typ="safe").load(text)


def _experiments() -> list[dict[str, Any]]:
    result = subprocess.run([sys.executable, "-m", "dvc", "exp", "show", "--json"], capture_output=True)
    if result.returncode:
        raise UserError(f"`dvc exp show` failed: {result.stderr.decode(errors='replace').strip()}")
    return json.loads(result.stdout)


if __name__ == "__main__":
    run_stage(main)
