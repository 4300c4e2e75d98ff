"""What the stages add to DVC's own time, in two copies of the project."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import yaml

from benchmarks.commands import run
from benchmarks.timing import race, report


def pipeline(repeats: int) -> None:
    # Only what is built can be timed without hours of training, so a partial checkout times MNIST alone.
    targets = [] if Path("artifacts/predictions/cifar10/cifar10").exists() else ["table@mnist"]
    with tempfile.TemporaryDirectory() as folder:
        projects = {"ours": Path(folder, "real"), "empty commands": Path(folder, "empty")}
        for name, project in projects.items():
            _copy_project(project, empty=name != "ours")
            run("dvc", "repro", *targets, cwd=project)
            run("git", "add", "-A", cwd=project)
            run("git", "commit", "-qm", "Build", cwd=project)

        def at_each(*command: str) -> dict:
            # Each repeat takes a k of its own, or DVC would restore the result from its run cache.
            return {
                name: lambda repeat, cwd=cwd: run(*(word.format(k=31 + repeat) for word in command), cwd=cwd)
                for name, cwd in projects.items()
            }

        report("dvc repro, with nothing to do", race(at_each("dvc", "repro", *targets), repeats))
        experiment = at_each("dvc", "exp", "run", "table@mnist", "-S", "knn.mnist.k={k}")
        report("dvc exp run table@mnist -S knn.mnist.k=…", race(experiment, repeats))


def _copy_project(project: Path, *, empty: bool) -> None:
    listed = subprocess.run(["git", "ls-files", "-z"], capture_output=True, text=True, check=True).stdout
    for name in filter(None, listed.split("\0")):
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(name, project / name)
    run("git", "init", "-q", cwd=project)
    run("git", "config", "user.name", "Benchmark", cwd=project)
    run("git", "config", "user.email", "benchmark@example.org", cwd=project)
    if empty:
        _empty_the_commands(project / "dvc.yaml")
        return
    for built in ("artifacts", "models"):
        shutil.copytree(built, project / built)
    run("dvc", "commit", "-f", "--no-relink", *_built_stages(project), cwd=project)


def _built_stages(project: Path) -> list[str]:
    """Copied outputs must enter the copy's cache, or DVC would make them again."""
    stages = yaml.safe_load((project / "dvc.lock").read_bytes())["stages"]
    return [
        name
        for name, stage in stages.items()
        if all((project / out["path"]).exists() for out in stage["outs"])
    ]


def _empty_the_commands(path: Path) -> None:
    """Each command only makes its outputs: a few bytes, which differ from run to run except the check's."""
    graph = yaml.safe_load(path.read_bytes())
    inner = {
        "artifacts/settings": [f"{d}/{r}.json" for d in _datasets(path) for r in _settings_files(graph)],
        "artifacts/codes/${key}": ["pretrained.safetensors"],
    }
    for name, stage in graph["stages"].items():
        body = stage.get("do", stage)
        outputs = [out for kind in ("outs", "metrics", "plots") for out in body.get(kind, [])]
        names = [out if isinstance(out, str) else next(iter(out)) for out in outputs]
        files = [
            f"{out}/{file}" for out in names for file in inner.get(out, [] if Path(out).suffix else ["file"])
        ]
        files += [out for out in names if Path(out).suffix]
        folders = " ".join({str(Path(file).parent) for file in files})
        text = "1" if name == "check" else "$$"
        body["cmd"] = f"mkdir -p {folders} && for f in {' '.join(files)}; do echo {text} > $f; done"
    path.write_text(yaml.safe_dump(graph, sort_keys=False))


def _datasets(graph_path: Path) -> list[str]:
    return list(yaml.safe_load(graph_path.with_name("params.yaml").read_bytes())["datasets"])


def _settings_files(graph: dict) -> list[str]:
    return [*graph["stages"]["baseline"]["matrix"]["row"], "pretrained_fknn", "links"]
