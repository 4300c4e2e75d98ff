"""Temporary clones in which the real `dvc` command runs the pipeline on digits."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.pipeline.imports import ROOT

COPIED = [
    ".dvc/config", ".dvc/.gitignore", ".dvcignore", ".gitattributes", ".gitignore",
    "data.dvc", "dvc.yaml", "params.yaml", "data/digits", "data/mnist", "data/cifar10",
    "plots/templates", "src/sae_fknn", "stages",
]  # fmt: skip


class Project:
    def __init__(self, path, environment):
        self.path, self.environment = path, environment

    def run(self, *command, check=True):
        result = subprocess.run(
            command, cwd=self.path, env=self.environment, text=True, encoding="utf-8", timeout=400,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, stdin=subprocess.DEVNULL,
        )  # fmt: skip
        assert (result.returncode == 0) == check, result.stdout
        return result.stdout

    def dvc(self, line, check=True):
        return self.run("dvc", *line.split(), check=check)

    def stages_run_by(self, line):
        return set(re.findall(r"Running stage '([^']+)'", self.dvc(line))) - {"check"}

    def commit(self):
        self.run("git", "add", "-A")
        self.run("git", "commit", "-qm", "Run")

    def metrics(self, table="digits"):
        return json.loads((self.path / "metrics" / f"{table}.json").read_bytes())

    def edit_params(self, edit):
        params = yaml.safe_load((self.path / "params.yaml").read_bytes())
        edit(params)
        (self.path / "params.yaml").write_text(yaml.safe_dump(params, sort_keys=False))


def _only_digits_briefly(params):
    for section in ("datasets", "rbms", "autoencoders", "knn", "baselines"):
        params[section] = {
            name: entry for name, entry in params[section].items() if name.startswith("digits")
        }
    for entry in [*params["rbms"].values(), *params["autoencoders"].values()]:
        entry["epochs"] = 3


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    home = tmp_path_factory.mktemp("pipeline")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "DVC_"))}
    environment.pop(
        "PYTHONDONTWRITEBYTECODE", None
    )  # as users run it: __pycache__ must not count as a change
    environment |= {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "DVC_NO_ANALYTICS": "1",
        "DVC_SITE_CACHE_DIR": str(home / "site"),
        "SAE_FKNN_MIRROR": str(home / "no-mirror"),
        **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
        **{f"GIT_{who}_EMAIL": "test@example.org" for who in ("AUTHOR", "COMMITTER")},
    }
    project = Project(home / "project", environment)
    for name in COPIED:
        (project.path / name).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, project.path / name)
    project.edit_params(_only_digits_briefly)
    project.run("git", "init", "-q")
    project.commit()
    project.dvc("repro")
    project.commit()
    return project


@pytest.fixture
def project(trained, tmp_path):
    """A copy of the trained project, with its cache."""
    return Project(Path(shutil.copytree(trained.path, tmp_path / "project")), trained.environment)
