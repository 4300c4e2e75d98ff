"""Run a grid of experiments on a Dask cluster. A stage that several of them share runs once. Not a stage."""

import argparse
import logging
import signal
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

# Lazy, since each local worker imports this module as it starts.
lazy from dvc.repo import Repo

from sae_fknn.errors import UserError
from sae_fknn.threads import thread_count
from study.running import run_stage
lazy from stages import gather
lazy from study.params import beyond_autoencoders, read_yaml
lazy from study.sweep.cluster import connected
lazy from study.sweep.planning import checked_trials, grid
lazy from study.sweep.running import Sweep
lazy from study.sweep.snapshot import Snapshot
lazy from study.sweep.trial import Trial, parsing_yaml_once


def main(*arguments: str) -> None:
    options = _parse(arguments)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        failures, rows = _sweep(options)
    except KeyboardInterrupt:
        print("\nStopped. The same command goes on from here.", file=sys.stderr)
        sys.exit(130)
    gather.print_tables(rows)
    if failures:
        listed = (f"\n\nWith {title}: {error}" for title, error in failures.items())
        raise UserError(f"{len(failures)} of the trials failed.{''.join(listed)}")


def _parse(arguments: tuple[str, ...]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m stages.sweep", description=__doc__)
    parser.add_argument("targets", nargs="+", metavar="STAGE", help="such as table@digits")
    parser.add_argument(
        "-S", "--set-param", action="append", default=[], dest="settings", metavar="KEY=VALUES",
        help="as for `dvc exp run --queue`, such as seed=0,1,2",
    )  # fmt: skip
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "-j",
        "--jobs",
        type=int,
        help="local workers, which share the cores (default: one a core, at most one a trial)",
    )
    where.add_argument("--scheduler", metavar="ADDRESS", help="of a running cluster, such as tcp://HOST:8786")
    options = parser.parse_intermixed_args(arguments)
    if options.jobs is not None and options.jobs < 1:
        parser.error("--jobs must be at least 1")
    return options


def _sweep(options: argparse.Namespace) -> tuple[dict[str, str], list[tuple[str, str]]]:
    """The errors of the trials that failed, and the rows that the others measured."""
    settings = grid(options.settings)
    with parsing_yaml_once(), ExitStack() as stack:
        workspace = stack.enter_context(Repo())
        logging.getLogger("dvc").setLevel(logging.ERROR)
        Path(workspace.tmp_dir).mkdir(exist_ok=True)
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="sweep-", dir=workspace.tmp_dir)))
        snapshot = Snapshot(workspace, scratch)
        print(f"Checking {len(settings)} trial{'s' * (len(settings) > 1)}.", file=sys.stderr)
        trials = list(checked_trials(settings, options.targets, workspace, snapshot, scratch, stack))
        jobs = options.jobs or min(thread_count(), len(trials))
        sweep = Sweep(trials, snapshot, stack.enter_context(connected(options.scheduler, jobs, scratch)))
        sweep.run()
        rows = (row for trial in trials if not trial.unfinished for row in _rows_of(trial))
        return sweep.failures, list(dict.fromkeys(rows))


def _rows_of(trial: Trial) -> list[tuple[str, str]]:
    params, rows = read_yaml(trial.project / "params.yaml"), []
    for stage in trial.stages:
        match stage.name.split("@") if stage.cmd else None:
            case ["table", dataset]:
                rows.append((dataset, "sae_fknn"))
            case ["beyond", dataset]:
                rows += [
                    (dataset, row) for row in beyond_autoencoders(params, dataset) if row.endswith("_fknn")
                ]
    return rows


if __name__ == "__main__":
    run_stage(main)
