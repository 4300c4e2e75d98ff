"""From `-S` to trials, each in a folder of its own, and each checked."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, chdir, suppress
from pathlib import Path

from dvc.config import Config
from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc.utils.cli_parse import to_path_overrides
from dvc.utils.hydra import apply_overrides, get_hydra_sweeps
from hydra.errors import HydraException

from sae_fknn.errors import UserError
from study import paths
from study.downloads.download import MIRROR_VARIABLE
from study.git import git
from study.sweep.snapshot import Snapshot
from study.sweep.trial import Overrides, Trial
from study.sweep.worker import run_command

_CHECK_COMMAND = "python -m stages.check"
_MOST_TRIALS = 200  # each holds a copy of the code, and a few open files


def grid(settings: Sequence[str]) -> list[Overrides]:
    try:
        trials = get_hydra_sweeps(to_path_overrides(settings))
    except (HydraException, DvcException) as error:
        raise UserError(f"-S: {str(error).splitlines()[0]}") from None
    if len(trials) > _MOST_TRIALS:
        raise UserError(f"That makes {len(trials):,} trials, and a sweep takes {_MOST_TRIALS}. Split it.")
    return trials


def checked_trials(
    trials: Sequence[Overrides],
    targets: Sequence[str],
    workspace: Repo,
    snapshot: Snapshot,
    scratch: Path,
    stack: ExitStack,
) -> Iterator[Trial]:
    base = scratch / "base"
    snapshot.copy_to(base)
    _share_cache(base / snapshot.project, workspace, scratch)
    _share_downloads(base / snapshot.project)
    # The first check in a folder is slow, so the trials are copies of one that has had it.
    with suppress(ChildProcessError):
        run_command(_CHECK_COMMAND, base / snapshot.project)
    for number, overrides in enumerate(trials):
        title = " ".join(override for listed in overrides.values() for override in listed) or "the workspace"
        folder = shutil.copytree(base, scratch / str(number), symlinks=True)
        project = folder / snapshot.project
        try:
            for file, listed in overrides.items():
                with chdir(project):
                    apply_overrides(file, list(listed))
            run_command(_CHECK_COMMAND, project)
        except (DvcException, ChildProcessError) as error:
            reason = str(error.__cause__ or error).removeprefix("Error: ")
            raise UserError(f"Nothing was run. With {title}: {reason}{_untracked_hint()}") from None
        trial = Trial(title, folder, project, targets, stack)
        for stage in trial.stages:
            if stage.is_data_source and not number:
                _refuse_stale_data(workspace, Path(stage.path).relative_to(project))
        trial.record(next(stage for stage in trial.stages if stage.cmd == _CHECK_COMMAND))
        yield trial


def _share_cache(project: Path, workspace: Repo, scratch: Path) -> None:
    with Config(str(project / ".dvc")).edit("local") as config:
        config["core"] |= {"no_scm": True, "site_cache_dir": str(scratch)}
        config["cache"] |= {"dir": workspace.cache.local_cache_dir, "type": "reflink,symlink,hardlink,copy"}


def _share_downloads(project: Path) -> None:
    """They resume from the workspace's folder, and a mirror's path starts at the workspace."""
    partial = (paths.WORK / "downloads").resolve()
    if partial.exists():
        (project / paths.WORK).mkdir(exist_ok=True)
        (project / paths.WORK / "downloads").symlink_to(partial)
    if (mirror := os.environ.get(MIRROR_VARIABLE)) and Path(mirror).exists():
        os.environ[MIRROR_VARIABLE] = str(Path(mirror).resolve())


def _refuse_stale_data(workspace: Repo, file: Path) -> None:
    """A trial takes the data that the .dvc file names from the cache."""
    for out in workspace.stage.load_one(str(file)).outs:
        if out.use_cache and out.changed_cache():
            raise UserError(f"{out} is not in the cache. Run `dvc pull {file}`, or `dvc add {out}`.")
        if out.use_cache and out.exists and out.changed_checksum():
            raise UserError(f"{out} has changed since {file} was written. Run `dvc add {out}`.")


def _untracked_hint() -> str:
    listed = git("ls-files", "--others", "--exclude-standard", "data", "src", "stages", "study").splitlines()
    return (
        f"\nA sweep takes only the files that git tracks, and {listed[0]} needs `git add`." if listed else ""
    )
