"""`python -m stages.sweep`, with real schedulers and workers that listen on loopback."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack, suppress

import psutil
import pytest

from tests.pipeline.projects import Project, wait_until

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends signals")
SWEEP = (sys.executable, "-m", "stages.sweep")
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture
def start(tmp_path, project):
    """Starts a process, which is killed with its children at the end."""
    project.environment["OMP_NUM_THREADS"] = "1"
    with ExitStack() as stack:

        def start(name, *command, cwd=None, **environment):
            (tmp_path / name).mkdir()
            log = stack.enter_context((tmp_path / f"{name}.log").open("w"))
            process = psutil.Popen(
                command, cwd=cwd or tmp_path / name, env=project.environment | environment,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True,
                # A shell's background job ignores Ctrl-C, and would hand that on.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )  # fmt: skip
            stack.callback(kill_group, process)
            return process, (tmp_path / f"{name}.log").read_text

        yield start


def kill_group(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@pytest.fixture
def scheduler(start):
    _, log = start("scheduler", "dask", "scheduler", "--port", "0", *LOOPBACK)
    return wait_until(lambda: re.search(r"Scheduler at: +(\S+)\n", log()))[1]


def start_worker(start, name, scheduler, **environment):
    command = ("dask", "worker", scheduler, "--nthreads", "1", "--no-nanny", "--local-directory", ".")
    process, log = start(name, *command, *LOOPBACK, **environment)
    wait_until(lambda: "Registered to" in log())
    return process


def running(parent, stage):
    """The processes below `parent` that run this stage."""
    with suppress(psutil.Error):
        return [
            child
            for child in parent.children(recursive=True)
            if f"stages.{stage}" in " ".join(child.cmdline())
        ]


def are_gone(processes):
    with suppress(psutil.NoSuchProcess):
        return not any(
            process.is_running() and process.status() != psutil.STATUS_ZOMBIE for process in processes
        )


def ran(output):
    return Counter(re.findall(r"^Ran (\S+)", output, re.MULTILINE))


def experiments(output):
    return {title: name for name, title in re.findall(r"^Experiment (\S+): (.*)", output, re.MULTILINE)}


def files_of(project):
    listed = (path for path in project.path.rglob("*") if path.is_file())
    passed = {".git", ".dvc", ".work", "__pycache__"}
    return {
        path: path.read_bytes() for path in listed if not passed & set(path.relative_to(project.path).parts)
    }


def test_a_cluster_that_loses_a_worker_makes_the_experiments_that_dvc_makes(
    project, start, scheduler, tmp_path
):
    project.replace(
        "params.yaml", "crisp_k: 1", "crisp_k: 4"
    )  # not committed, so it must travel as it stands
    peer = Project(shutil.copytree(project.path, tmp_path / "peer"))
    peer.environment = project.environment
    before, status = files_of(project), project.run("git", "status", "--porcelain")
    workers = [start_worker(start, name, scheduler) for name in ("first", "second")]
    grid = ("table@digits", "-S", "rbms.digits_3.hidden=6,12", "-S", "knn.digits.k=3,9")
    sweep, log = start("sweep", *SWEEP, *grid, "--scheduler", scheduler, cwd=project.path)

    victim, stage = wait_until(
        lambda: next(((w, found) for w in workers if (found := running(w, "finetune"))), None)
    )
    victim.kill()
    wait_until(lambda: are_gone(stage), 5)
    assert sweep.wait(300) == 0, log()
    once_a_width = [
        "pretrain@digits_3",
        "baseline@digits-pca_fknn",
        "finetune@digits",
        "encode@digits",
        "pretrained@digits",
    ]
    assert ran(log()) == dict.fromkeys(once_a_width, 2) | {"classify@digits": 4, "table@digits": 4}
    assert files_of(project) == before and project.run("git", "status", "--porcelain") == status
    assert project.run("python", "-m", "stages.gather", "digits") in log()

    names, head = experiments(log()), project.run("git", "rev-parse", "HEAD").strip()
    assert len(names) == 4
    for title, name in names.items():
        peer.dvc(f"exp run table@digits -S {title.replace(' ', ' -S ')}")
        kept = project.run("git", "show", f"refs/exps/{head[:2]}/{head[2:]}/{name}:metrics/digits.json")
        assert json.loads(kept) == peer.metrics(), title
    assert "knn.digits.k" in project.dvc(f"exp diff {name}")

    project.run("git", "init", "-q", "--bare", str(tmp_path / "hub"))
    project.run("dvc", "remote", "add", "--local", "-d", "shared", str(tmp_path / "storage"))
    assert "Pushed experiment" in project.dvc(f"exp push {tmp_path / 'hub'} {name}")
    project.dvc(f"exp apply {name}")
    assert project.stages_run_by("repro table@digits") == set()
    assert project.text("dvc.lock") == peer.text("dvc.lock")


def test_a_local_sweep_stays_on_loopback_stops_whole_and_goes_on(project, start):
    # Logistic units keep the loss finite at any rate. With decay, the huge one overflows the weights.
    project.edit_params(lambda params: params["autoencoders"]["digits"].update(weight_decay=0.01))
    grid = (
        "finetune@digits",
        "-S",
        "rbms.digits_3.hidden=6",
        "-S",
        "autoencoders.digits.learning_rate=0.02,1e30",
    )
    sweep, log = start("sweep", *SWEEP, *grid, "--jobs", "2", cwd=project.path)
    wait_until(lambda: running(sweep, "finetune"))
    family = [sweep, *sweep.children(recursive=True)]
    sockets = [socket for process in family for socket in process.net_connections("inet")]
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}
    os.killpg(sweep.pid, signal.SIGINT)
    assert sweep.wait(30) == 130 and "Traceback" not in log(), log()
    wait_until(lambda: are_gone(family), 5)
    assert ran(log()) == {"pretrain@digits_3": 1} and not list(project.path.glob(".dvc/tmp/sweep*"))

    output = project.run(*SWEEP, *grid, check=False)
    assert ran(output) == {"finetune@digits": 1} and len(experiments(output)) == 1
    assert re.search(
        r"With .*learning_rate=1e\+30: finetune@digits failed.*Lower learning_rate", output, re.DOTALL
    )
    assert "%|" not in output
    again = project.run(*SWEEP, *grid[:-1], "autoencoders.digits.learning_rate=0.02")
    assert not ran(again) and experiments(again) == experiments(output)


def test_a_stopped_sweep_stops_its_stage_on_another_machine(project, start, scheduler):
    worker = start_worker(start, "worker", scheduler)
    command = (*SWEEP, "pretrain@digits_1", "-S", "rbms.digits_1.epochs=100000", "--scheduler", scheduler)
    sweep, _ = start("sweep", *command, cwd=project.path)
    stage = wait_until(lambda: running(worker, "pretrain"))
    sweep.terminate()
    wait_until(lambda: are_gone(stage), 10)


def test_a_worker_of_other_versions_is_refused_whenever_it_joins(project, start, scheduler, tmp_path):
    (tmp_path / "old/torch-1.0.dist-info").mkdir(parents=True)
    (tmp_path / "old/torch-1.0.dist-info/METADATA").write_text("Name: torch\nVersion: 1.0\n")
    command = (*SWEEP, "pretrain@digits_1", "-S", "seed=1", "--scheduler", scheduler)
    sweep, log = start("sweep", *command, cwd=project.path)
    wait_until(lambda: "no workers yet" in log())
    start_worker(start, "outdated", scheduler, PYTHONPATH=str(tmp_path / "old"))
    assert sweep.wait(60) == 1
    for output in (log(), project.run(*command, check=False)):
        assert re.search(r"Error: The worker tcp://127\S+ is refused: it has torch 1.0 in place of", output)


def test_data_that_dvc_tracks_reaches_the_workers_unless_it_has_changed(project):
    shutil.copytree(project.path / "data/digits", project.path / "data/mine")

    def rename_the_data_set(params):
        for section in ("datasets", "autoencoders", "knn", "baselines"):
            params[section] = {"mine": params[section]["digits"]}
        params["autoencoders"]["mine"]["dataset"] = params["rbms"]["digits_1"]["input"] = "mine"

    project.edit_params(rename_the_data_set)
    project.dvc("add data/mine")
    command = (*SWEEP, "prepare@mine", "-S", "datasets.mine.split_seed=1")
    assert "needs `git add`" in project.run(*command, check=False)
    project.run("git", "add", "data")
    assert ran(project.run(*command)) == {"download@mine": 1, "prepare@mine": 1}
    project.replace("data/mine/digits.csv", "0,0,", "0,1,")
    assert "Run `dvc add data/mine`" in project.run(*command, check=False)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (
            "table@digits -S rbms.digits_3.hidden=6,0",
            r"Nothing was run. With rbms.digits_3.hidden=0: .*hidden",
        ),
        ("table@digits -S rbms.digits_3.hiden=6", "Could not override 'rbms.digits_3.hiden'"),
        ("table@digits -S seed=range(1000)", "1,000 trials"),
        ("table@digits -S seed=[1", "-S: "),
        ("table@digit -S seed=1", "no stage table@digit"),
        ("table@digits --scheduler nonsense://127.0.0.1:1", "No Dask scheduler answers"),
    ],
)
def test_a_mistake_stops_the_sweep_before_anything_runs(project, words, message):
    output = project.run(*SWEEP, *words.split(), check=False)
    assert re.search(message, output) and not ran(output) and "Traceback" not in output
