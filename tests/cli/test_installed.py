"""The command as a process of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def python(*words, path=ROOT / "src", stdout=subprocess.PIPE):
    environment = os.environ | {"PYTHONPATH": str(path)}
    command = [sys.executable, *map(str, words)]
    return subprocess.run(command, env=environment, stdout=stdout, stderr=subprocess.PIPE, text=True)


def without(*modules):
    """The start of a script in which importing any of these fails."""
    return f"import sys; sys.modules.update(dict.fromkeys({modules})); from sae_fknn.cli.main import main; "


def test_help_needs_no_heavy_library():
    result = python("-c", without("numpy", "pandas", "torch") + "main(['fit', '--help'])")
    assert result.returncode == 0 and "--skip-rows" in result.stdout and "--layers" in result.stdout


def test_a_closed_pipe_is_quiet(fixtures):
    reader, writer = os.pipe()
    os.close(reader)
    words = ("encode", fixtures / "model-1.safetensors", fixtures / "leaves.csv")
    result = python("-c", without() + "sys.exit(main())", *words, stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, "")


def test_a_wheel_fits_and_predicts_without_the_pipelines_libraries(blobs, tmp_path):
    labels = blobs("data.csv")
    shutil.copytree(ROOT / "src", "tree/src", ignore=shutil.ignore_patterns("__pycache__", "*.egg-info"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, "tree")
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", ".", "tree", path="").check_returncode()
    install = "-m pip install --no-deps --no-index --no-compile --disable-pip-version-check --target site"
    python(*install.split(), *Path().glob("*.whl"), path="").check_returncode()
    assert [
        path.name for path in Path("site").iterdir() if path.suffix != ".dist-info" and path.name != "bin"
    ] == ["sae_fknn"]
    assert Path("site/sae_fknn/py.typed").exists() and list(Path("site").glob("*/sae-fknn*"))

    script = without("dvc", "ruamel", "requests", "matplotlib", "stages", "study") + (
        "print(sys.modules['sae_fknn'].__file__); "
        "main('fit data.csv --out model --epochs 5'.split()); "
        "sys.exit(main('predict model data.csv'.split()))"
    )
    result = python("-c", script, path=tmp_path / "site")
    assert result.returncode == 0, result.stderr
    lines = result.stdout.splitlines()
    assert Path(lines[0]).is_relative_to(tmp_path)
    assert [line.split(",")[0] for line in lines[-len(labels) :]] == labels
