"""Remove what the pipeline wrote for entries that params.yaml no longer has. DVC would keep it for ever."""

import hashlib
import json
import re
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ruamel.yaml import YAML
lazy from dvc.repo import Repo

from study import paths
from study.params import Params
from study.text_files import write_json

_LOCK = Path("dvc.lock")
_NAMES = paths.FINGERPRINTS / "names"


def remove_leftovers(params: Params, fingerprints: Collection[Path]) -> None:
    """Looking takes a second, so it is done only when the outputs' names may have changed."""
    names = {
        "fingerprints": sorted(path.name for path in fingerprints),
        "tables": {name: entry["table"] for name, entry in params["datasets"].items()},
        "datasets": {name: entry["dataset"] for name, entry in params["autoencoders"].items()},
    }
    if _LOCK.exists() and not (_NAMES.exists() and json.loads(_NAMES.read_bytes()) == names):
        _remove_unwanted_outputs()
    for path in set(paths.FINGERPRINTS.iterdir()) - set(fingerprints):
        path.unlink()
    write_json(_NAMES, names)


def _remove_unwanted_outputs() -> None:
    """dvc.lock says what was written, and DVC's own graph what is still wanted."""
    with Repo(".") as repo:
        wanted = {(out.stage.addressing, Path(out.fs_path).resolve()) for out in repo.index.outs}
    yaml = YAML()
    lock = yaml.load(_LOCK)
    stale = [
        (name, Path(out["path"]), out.get("md5"))
        for name, stage in lock["stages"].items()
        for out in stage.get("outs", ())
        if (name, Path(out["path"]).resolve()) not in wanted
    ]
    for name, path, md5 in stale:
        lock["stages"].pop(name, None)
        if path.exists():
            _remove(path, md5)
    if stale:
        yaml.dump(lock, _LOCK)


def _remove(path: Path, md5: str | None) -> None:
    if path.is_file() and _md5(path) == md5:
        path.unlink()
    elif path.is_dir() and path.resolve().is_relative_to(paths.ARTIFACTS.resolve()):
        shutil.rmtree(path)
    elif path == paths.report(path.name) and (page := path / "README.md").exists():
        for picture in re.findall(r"^!\[.*\]\(([\w-]+\.png)\)$", page.read_text("utf-8"), re.MULTILINE):
            (path / picture).unlink(missing_ok=True)
        page.unlink()
    else:
        print(f"Kept {path}: its entry in params.yaml is gone, but it is not as the pipeline left it.")
        return
    print(f"Removed {path}: its entry in params.yaml is gone.")
    for folder in (path, *path.parents):
        with suppress(OSError):  # only empty folders go
            folder.rmdir()


def _md5(path: Path) -> str:
    return hashlib.md5(path.read_bytes(), usedforsecurity=False).hexdigest()
