"""Copies of the project, in which the real `dvc` command or the stages themselves run."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import chdir
from importlib import import_module
from pathlib import Path

from ruamel.yaml import YAML

from study.graph.code import Code
from study.graph.fingerprints import orders, registered_baselines
from study.params import layers_to, read_params

ROOT = Path(__file__).resolve().parents[2]
_COPIED = [
    ".dvc/config", ".dvc/.gitignore", ".dvcignore", ".gitattributes", ".gitignore", "constraints.txt",
    "data.dvc", "dvc.yaml", "params.yaml", "data/digits", "data/mnist", "data/cifar10",
    "plots/templates", "src/sae_fknn", "stages", "study",
]  # fmt: skip


class Project:
    def __init__(self, path):
        self.path = Path(path)
        # Bytecode is written, as it is for users: __pycache__ must not count as a change.
        unwanted = ("GIT_", "DVC_", "PYTHONDONTWRITEBYTECODE", "PYTHONPATH")
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith(unwanted)
        }
        self.environment |= {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "DVC_NO_ANALYTICS": "1",
            "DVC_SITE_CACHE_DIR": str(self.path.parent / "site"),
            "SAE_FKNN_MIRROR": str(self.path.parent / "no-mirror"),
            **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{who}_EMAIL": "test@example.org" for who in ("AUTHOR", "COMMITTER")},
        }

    @classmethod
    def copied_to(cls, path, *more):
        for name in (*_COPIED, *more):
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            # Times are kept, so numba's compiled code stays valid.
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy2)(ROOT / name, path / name)
        return cls(path)

    def run(self, *command, check=True):
        result = subprocess.run(
            command, cwd=self.path, env=self.environment, text=True, encoding="utf-8", timeout=600,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, stdin=subprocess.DEVNULL,
        )  # fmt: skip
        assert (result.returncode == 0) == check, result.stdout
        return result.stdout

    def dvc(self, line, check=True):
        return self.run("dvc", *line.split(), check=check)

    def stages_run_by(self, line):
        return set(re.findall(r"Running stage '([^']+)'", self.dvc(line)))

    def commit(self):
        for line in ("init -q", "add -A", "commit -qm Run"):
            self.run("git", *line.split())

    def text(self, name):
        return (self.path / name).read_text(encoding="utf-8")

    def replace(self, name, old, new):
        assert old in self.text(name)
        (self.path / name).write_text(self.text(name).replace(old, new, 1), encoding="utf-8")

    def metrics(self, table="digits"):
        return json.loads(self.text(f"metrics/{table}.json"))

    def edit_params(self, edit):
        yaml, path = YAML(), self.path / "params.yaml"
        params = yaml.load(path)
        edit(params)
        yaml.dump(params, path)

    def orders(self):
        """The source, and each stage's order by the stage's name."""
        with chdir(self.path):
            code = Code(self.path)
            return code, {f"{o.stage}@{o.key}": o for o in orders(read_params(), registered_baselines(code))}

    def fingerprints(self):
        code, listed = self.orders()
        return {name: order.fingerprint(code) for name, order in listed.items()}

    def build_here(self, dataset, *, whole=True):
        """A data set's stages in this process, which spares each of them its imports."""

        def run(stage, *arguments):
            import_module(f"stages.{stage}").main(*arguments)

        with chdir(self.path):
            params = read_params()
            run("check")
            run("prepare", dataset)
            models = {name: e["top"] for name, e in params["autoencoders"].items() if e["dataset"] == dataset}
            for layer in dict.fromkeys(layer for top in models.values() for layer in layers_to(params, top)):
                run("pretrain", layer)
            for name, top in models.items():
                run("finetune", name)
                run("encode", name, top)
                run("classify", name)
                run("exhibit", name, dataset)
            if whole:
                for row in list(registered_baselines(Code(self.path)))[1:]:
                    run("baseline", dataset, row)
                run("pretrained", dataset)
                run("table", dataset, params["datasets"][dataset]["table"])
                for stage in ("beyond", "curves", "widths", "labels", "report"):
                    run(stage, dataset)


def wait_until(condition, seconds=300):
    """Returns what the condition gave."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def only_digits_briefly(params):
    kept = layers_to(params, params["autoencoders"]["digits"]["top"])
    for section in ("datasets", "rbms", "autoencoders", "knn", "baselines"):
        params[section] = {
            name: entry for name, entry in params[section].items() if name in ("digits", *kept)
        }
    for entry in [*params["rbms"].values(), *params["autoencoders"].values()]:
        entry["epochs"] = 3
    params["baselines"]["digits"]["mlp"]["epochs"] = 3
