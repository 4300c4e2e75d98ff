import ast
import itertools

import pytest
import yaml

from tests.pipeline.imports import ROOT, imported_files

STAGES = yaml.safe_load((ROOT / "dvc.yaml").read_bytes())["stages"]
ROWS = STAGES["baseline"]["matrix"]["row"]


def listed_code(name, row=""):
    deps = (dep.replace("${item.row}", row) for dep in STAGES[name].get("do", STAGES[name])["deps"])
    paths = [ROOT / dep for dep in deps if dep.startswith(("src/", "stages/"))]
    files = itertools.chain(*(path.rglob("*.py") if path.is_dir() else [path] for path in paths))
    return {file.relative_to(ROOT).as_posix() for file in files if file.name != "__init__.py"}


def module_of(name):
    return STAGES[name].get("do", STAGES[name])["cmd"].split()[2]


@pytest.mark.parametrize("name", [name for name in STAGES if name != "baseline"])
def test_a_stage_lists_just_what_it_imports(name):
    assert listed_code(name) == imported_files(module_of(name))


@pytest.mark.parametrize("row", ROWS)
def test_a_baseline_lists_what_it_imports_and_no_other_row(row):
    listed = listed_code("baseline", row)
    assert listed >= imported_files("stages.baseline", f"study.baselines.{row}")
    assert [other for other in ROWS if f"src/sae_fknn/baselines/{other}.py" in listed] == [row]


def test_subpackages_hold_no_code_that_the_lists_would_miss():
    for path in (ROOT / "src" / "sae_fknn").glob("*/**/__init__.py"):
        assert all(isinstance(node, ast.Expr) for node in ast.parse(path.read_bytes()).body), path


@pytest.mark.parametrize(
    ("edited", "spared"),
    [
        ("/reporting/", [name for name in STAGES if name not in ("report", "curves", "exhibit")]),
        ("/neighbors/", ["download", "prepare", "pretrain", "finetune"]),
        ("/autoencoder/", ["download", "prepare", "pretrain", "baseline"]),
        ("/cli/", STAGES),
        ("/estimators/", STAGES),
    ],
)
def test_an_edit_spares_the_stages_above_it(edited, spared):
    assert [name for name in spared if any(edited in path for path in listed_code(name))] == []
