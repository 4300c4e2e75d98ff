"""`python -m stages.sweep` against DVC's own queue, with two workers of equal threads on each side."""

import os
import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

from benchmarks.clones import commit_all, copy_working_tree
from benchmarks.commands import run
from benchmarks.timing import race, report, require
from sae_fknn.threads import thread_count

_JOBS = 2
_COMMANDS = {
    "ours": [f"python -m stages.sweep {{grid}} --jobs {_JOBS}"],
    "dvc exp run --queue, then --run-all": [
        "dvc exp run --queue {grid}",
        f"dvc exp run --run-all --jobs {_JOBS}",
    ],
}


def sweep_digits(repeats: int) -> None:
    _race("digits", "-S rbms.digits_3.hidden=6,12,24 -S knn.digits.k=3,9", None, repeats)


def sweep_mnist(repeats: int) -> None:
    _race("mnist", "-S rbms.mnist_4.hidden=10,20 -S knn.mnist.k=3,9", Path(".dvc/cache").resolve(), repeats)


def _race(dataset: str, settings: str, cache: Path | None, repeats: int) -> None:
    """Each run has a clone of its own. With a `cache`, that starts with the data set's table built."""
    grid, threads = f"table@{dataset} {settings}", str(max(1, thread_count() // _JOBS))
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, OMP_NUM_THREADS=threads):
        clones = {
            name: [_clone(Path(folder, f"{side}-{repeat}"), dataset, cache) for repeat in range(repeats)]
            for side, name in enumerate(_COMMANDS)
        }

        def sweep(name: str, repeat: int) -> None:
            for command in _COMMANDS[name]:
                run(*command.format(grid=grid).split(), cwd=clones[name][repeat])

        timings = race({name: partial(sweep, name) for name in _COMMANDS}, repeats)
        report(f"{grid}, from a {'warm' if cache else 'cold'} clone", timings)
        tables = {_gathered(clone, dataset) for listed in clones.values() for clone in listed}
        require(len(tables) == 1, "the sweeps' tables differ")


def _clone(project: Path, dataset: str, cache: Path | None) -> Path:
    copy_working_tree(project)
    commit_all(project)
    if cache:
        run("dvc", "remote", "add", "--local", "-d", "built", cache, cwd=project)
        run("dvc", "pull", "--with-deps", "--allow-missing", f"table@{dataset}", cwd=project)
    return project


def _gathered(project: Path, dataset: str) -> str:
    run("python", "-m", "stages.gather", dataset, cwd=project)
    return (project / f".work/experiments/{dataset}_sae_fknn.csv").read_text(encoding="utf-8")
