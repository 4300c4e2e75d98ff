"""Copies of the project in which a benchmark may run DVC."""

import shutil
from pathlib import Path

from study.git import git


def copy_working_tree(project: Path) -> None:
    for path in filter(Path.is_file, map(Path, git("ls-files", "-z").split("\0"))):
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, project / path)


def commit_all(project: Path) -> None:
    for line in (
        "init -q",
        "config user.name Benchmark",
        "config user.email benchmark@example.org",
        "add -A",
        "commit -qm Benchmark",
    ):
        git(*line.split(), cwd=project)
