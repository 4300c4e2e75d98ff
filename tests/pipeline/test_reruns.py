"""What DVC runs again, and what it leaves."""

import json
import shutil

import pytest
from ruamel.yaml import YAML

from tests.pipeline.projects import Project


def on_digits(stages):
    return {"check", *(f"{stage}@digits" for stage in stages.split())}


# Strict, so the mark has to go with the run that mends the lock.
_AWAITS_A_RUN = pytest.mark.xfail(strict=True, reason="MNIST and CIFAR-10 were last run by earlier code")


@pytest.mark.parametrize(
    "target", ["table@digits beyond@digits report@digits", pytest.param("", marks=_AWAITS_A_RUN, id="all")]
)
def test_the_committed_lock_matches_the_code_and_params(tmp_path, target):
    """After an edit that needs no training, `dvc repro check` mends it."""
    project = Project.copied_to(
        tmp_path / "clone",
        "dvc.lock",
        "metrics",
        "reports",
        *(f"plots/{kind}" for kind in ("pretrain", "finetune", "votes", "confusion", "widths", "labels")),
    )
    project.commit()
    assert project.stages_run_by(f"repro --dry --allow-missing {target}") == set()
    # Without the fingerprints, DVC cannot see a stage that the last run left out.
    project.run("python", "-m", "stages.check")
    assert project.stages_run_by(f"repro --dry --allow-missing {target}") == set()
    assert project.run("git", "status", "--porcelain") == ""


def test_every_module_that_a_stage_imported_is_in_its_fingerprint(trained):
    code, orders = trained.orders()
    for name, order in orders.items():
        command = f"stages.{order.stage} {order.key.replace('-', ' ')}"
        (record,) = (
            path
            for path in trained.path.parent.glob("imports/*")
            if f"{path.name} ".startswith(f"{command} ")
        )
        imported = set(json.loads(record.read_bytes()))
        own = {module for module in imported if module.partition(".")[0] in ("sae_fknn", "stages", "study")}
        assert len(own) > 4 and own <= code.reached(f"stages.{order.stage}", order.choices), name


def test_the_stages_of_a_new_vote_load_no_heavy_library(trained):
    for command in ("check", "classify digits", "table digits digits"):
        imported = json.loads((trained.path.parent / f"imports/stages.{command}").read_bytes())
        assert not {"torch", "numba", "pandas", "scipy", "sklearn", "matplotlib"} & set(imported), command


def test_another_process_writes_the_same_bytes(trained, project):
    shutil.rmtree(project.path / "artifacts/stacks")
    project.build_here("digits")
    assert project.stages_run_by("repro --dry") == set()
    assert project.metrics() == trained.metrics()


def test_a_docstring_retrains_nothing_and_code_does(project):
    project.replace("src/sae_fknn/network/finetuning.py", '"""', '# A comment.\n"""Reworded. ')
    assert project.stages_run_by("repro") == {"check"}
    with (project.path / "src/sae_fknn/network/finetuning.py").open("a") as file:
        file.write("\nUNUSED = 1\n")
    assert project.stages_run_by("repro") == on_digits(
        "finetune widths"
    )  # to the same bytes, so nothing follows


def test_a_new_k_only_votes_again(project):
    ran = project.stages_run_by("exp run table@digits -S knn.digits.k=40 -S knn.digits.p=9")
    assert ran == on_digits("classify table")
    changed = json.loads(project.dvc("metrics diff --json"))["metrics/digits.json"]
    assert {name.split(".")[0] for name in changed} == {"sae_fknn"}


def test_layers_come_and_go_through_params(project):
    ran = project.stages_run_by(
        "exp run table@digits -S ~rbms.digits_2 -S rbms.digits_3.input=digits_1 "
        "-S +rbms.digits_4={input:digits_3,hidden:12,hidden_units:gaussian,learning_rate:1e-4} "
        "-S autoencoders.digits.top=digits_4"
    )
    assert ran == on_digits("finetune encode classify pretrained table") | {
        "pretrain@digits_3", "pretrain@digits_4", "baseline@digits-pca_fknn",
    }  # fmt: skip
    assert project.metrics()["sae_fknn"]["dims"] == project.metrics()["pca_fknn"]["dims"] == 12
    assert not list(project.path.glob("[ap]*/**/*digits_2*"))
    assert "digits_2" not in project.text("dvc.lock")


def test_a_mistake_stops_everything_before_training(project):
    output = project.dvc("exp run -S ~rbms.digits_2", check=False)
    assert "rbms.digits_3.input: digits_2 is not a data set or an rbm" in output
    assert "Traceback" not in output and "stages.pretrain" not in output


def test_renaming_removes_what_the_pipeline_wrote_and_nothing_else(project):
    project.edit_params(lambda params: params["datasets"]["digits"].update(table="renamed"))
    project.dvc("repro table@digits")
    assert {path.name for path in project.path.glob("metrics/*.*")} == {"renamed.json", "renamed.csv"}

    def rename_the_data_set(params):
        for section in ("datasets", "autoencoders", "knn", "baselines"):
            params[section] = {"other": params[section]["digits"]}
        params["autoencoders"]["other"]["dataset"] = params["rbms"]["digits_1"]["input"] = "other"

    own_files = {
        "models/mine.safetensors",
        "metrics/mine.json",
        "reports/digits/notes.md",
        "plots/votes/digits.csv",
    }
    for name in own_files:
        (project.path / name).unlink(missing_ok=True)
        (project.path / name).write_text("mine")
    (project.path / "data/other").mkdir()
    project.edit_params(rename_the_data_set)
    project.dvc("repro check")
    written = {
        path.relative_to(project.path).as_posix()
        for folder in ("artifacts", "metrics", "models", "plots", "reports")
        for path in (project.path / folder).rglob("*")
        if path.is_file() and path.parent.name != "templates"
    }
    assert {name for name in written if "digits_" not in name and "other" not in name} == own_files | {
        "artifacts/fingerprints/names"
    }
    locked = YAML(typ="safe").load(project.path / "dvc.lock")["stages"]
    assert set(locked) == {"check", *(f"pretrain@digits_{number}" for number in (1, 2, 3))}
