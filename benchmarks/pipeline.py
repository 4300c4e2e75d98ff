"""The time that DVC takes on this graph, against that of another git revision.

Both sides are copies in the same state, with everything built and committed. The digits are really trained.
Every other output is a placeholder of a few bytes, so the lock has its full length after a minute's work.
DVC does not read an unchanged output, so its size does not matter.
"""

import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from dvc.repo import Repo

from benchmarks.clones import commit_all, copy_working_tree
from benchmarks.commands import run
from benchmarks.timing import race, report

_COMMANDS = ("dvc repro", "dvc exp run table@digits -S knn.digits.k={k}")


def pipeline(repeats: int, revision: str = "b148014") -> None:
    with tempfile.TemporaryDirectory() as folder:
        projects = {"ours": Path(folder, "ours"), revision: Path(folder, "other")}
        copy_working_tree(projects["ours"])
        archive = Path(folder, "other.zip")
        run("git", "archive", "--output", archive, revision)
        shutil.unpack_archive(archive, projects[revision])
        for project in projects.values():
            _build(project)
        for command in _COMMANDS:
            contestants = {name: partial(_run, command, project) for name, project in projects.items()}
            report(command.format(k="…"), race(contestants, repeats))


def _run(command: str, project: Path, repeat: int) -> None:
    # Each repeat takes a k of its own, or DVC would restore the result from its run cache.
    run(*command.format(k=7 + repeat).split(), cwd=project)


def _build(project: Path) -> None:
    commit_all(project)
    run("dvc", "repro", "table@digits", cwd=project)
    with Repo(str(project)) as repo:
        paths = {Path(entry.fs_path) for entry in (*repo.index.outs, *repo.index.deps)}
    for path in sorted(paths, reverse=True):  # a folder comes after the files in it
        if not path.exists():
            placeholder = path if path.suffix else path / "placeholder"
            placeholder.parent.mkdir(parents=True, exist_ok=True)
            placeholder.write_text("{}\n")
    run("dvc", "commit", "--force", cwd=project)
    commit_all(project)


if __name__ == "__main__":
    pipeline(3, *sys.argv[1:])
