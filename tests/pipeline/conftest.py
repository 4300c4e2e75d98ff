import shutil

import pytest

from tests.pipeline.projects import Project, only_digits_briefly

# Python imports this as it starts. It lists what each stage has imported by its end.
_RECORDER = """
import atexit, json, pathlib, sys

@atexit.register
def record():
    if sys.orig_argv[1] == "-m" and sys.orig_argv[2].startswith("stages."):
        path = pathlib.Path(__file__).with_name(" ".join(sys.orig_argv[2:]))
        path.write_text(json.dumps(list(sys.modules)))
"""


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    home = tmp_path_factory.mktemp("pipeline")
    (home / "imports").mkdir()
    (home / "imports/sitecustomize.py").write_text(_RECORDER)
    project = Project.copied_to(home / "project")
    project.environment["PYTHONPATH"] = str(home / "imports")
    project.edit_params(only_digits_briefly)
    project.commit()
    project.dvc("repro")
    project.commit()
    return project


@pytest.fixture
def project(trained, tmp_path):
    """A copy of the trained project, with its cache."""
    return Project(shutil.copytree(trained.path, tmp_path / "project"))


@pytest.fixture
def fresh(tmp_path):
    """The project with nothing built."""
    return Project.copied_to(tmp_path / "project")
