"""The recipes of docs/experiments.md."""

import json
import os
import signal
import subprocess

import pytest

from tests.pipeline.projects import Project, wait_until


def test_a_queued_sweep_shares_layers_cores_and_the_code_as_queued(project):
    with (project.path / "stages/classify.py").open("a") as file:
        file.write("    import os\n\n    print('threads', os.environ.get('OMP_NUM_THREADS'))\n")
    project.environment = {k: v for k, v in project.environment.items() if k != "OMP_NUM_THREADS"}
    project.dvc("exp run table@digits --queue -n width -S rbms.digits_3.hidden=10,20")
    (project.path / "src/sae_fknn/network/contrastive.py").write_text(
        "raise SystemExit('edited after queueing')\n"
    )
    project.dvc("exp run --run-all --jobs 2")

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    logs = [project.dvc(f"queue logs width-{number}") for number in (1, 2)]
    for log in logs:
        assert "stages.pretrain digits_3" in log
        assert "stages.pretrain digits_2" not in log
        assert "Running stage 'table@digits'" in log
    assert any(f"threads {max(1, cores // 2)}" in log for log in logs)
    table = project.run("python", "-m", "stages.gather", "digits")
    assert "hidden" in table and " 10 " in table and " 20 " in table


def test_a_second_clone_takes_an_experiment_and_resets_with_or_without_the_data(project, tmp_path):
    project.run("git", "init", "-q", "--bare", str(tmp_path / "hub"))
    project.run("git", "remote", "add", "origin", str(tmp_path / "hub"))
    project.run("dvc", "remote", "add", "-d", "shared", str(tmp_path / "storage"))
    project.commit()
    project.run("git", "push", "-q", "origin", "HEAD")
    project.dvc("push")
    committed = project.metrics()
    project.dvc("exp run table@digits -n other-k -S knn.digits.k=40")
    project.dvc("exp push origin other-k")

    project.run("git", "clone", "-q", str(tmp_path / "hub"), str(tmp_path / "second"))
    second = Project(tmp_path / "second")
    second.dvc("exp pull origin other-k --no-cache")
    second.dvc("exp branch other-k other-k")
    for source, expected in (("other-k", project.metrics()), ("HEAD", committed)):
        second.run("git", "restore", f"--source={source}", ".")
        second.dvc("checkout --allow-missing")
        assert second.metrics() == expected

    second.dvc("pull")
    assert second.stages_run_by("repro") == set()
    second.dvc("exp pull origin other-k")
    second.dvc("exp apply other-k")
    assert second.stages_run_by("repro table@digits") == set()
    model = "models/digits.safetensors"
    assert (second.path / model).read_bytes() == (project.path / model).read_bytes()
    assert json.loads(second.dvc("metrics diff --json"))
    assert "val_error_pct" in second.run("python", "-m", "stages.gather", "digits")


@pytest.mark.skipif(os.name != "posix", reason="kills a process group")
def test_killed_training_resumes_but_not_under_other_params(project):
    def set_rate(rate):
        project.edit_params(lambda params: params["rbms"]["digits_1"].update(epochs=60, learning_rate=rate))

    def kill_while_training():
        command = ["dvc", "repro", "-f", "-s", "pretrain@digits_1"]
        with subprocess.Popen(
            command, cwd=project.path, env=project.environment, start_new_session=True
        ) as process:
            wait_until(lambda: any(project.path.glob(".work/checkpoints/*/*.safetensors")))
            os.killpg(process.pid, signal.SIGKILL)

    stack = project.path / "artifacts/stacks/digits_1.safetensors"
    set_rate(0.05)
    kill_while_training()
    assert not stack.exists()
    set_rate(0.06)
    assert "resuming" not in project.dvc("repro pretrain@digits_1")
    uninterrupted = stack.read_bytes()
    kill_while_training()
    assert "resuming after epoch" in project.dvc("repro -f -s pretrain@digits_1")
    assert stack.read_bytes() == uninterrupted
