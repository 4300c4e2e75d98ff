"""One trial: a copy of the project, in which DVC does all that `dvc repro` does but run the commands."""

import pickle
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, chdir, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import networkx as nx
from dvc.repo import Repo, lock_repo
from dvc.repo.reproduce import get_active_graph, plan_repro
from dvc.stage import Stage
from dvc.stage.cache import RunCacheNotFoundError
from dvc.utils import strictyaml
from dvc.utils.serialize import _yaml
from dvc_data.hashfile.hash_info import HashInfo

from sae_fknn.errors import UserError
from study.sweep.worker import Job

Overrides = Mapping[str, Sequence[str]]  # by params file


class Trial:
    """`project` has been checked. Its outputs are links into the workspace's cache."""

    def __init__(
        self, title: str, folder: Path, project: Path, targets: Sequence[str], stack: ExitStack
    ) -> None:
        self.title, self.folder, self.project = title, folder, project
        with chdir(project):
            self._repo = stack.enter_context(Repo())
            stack.enter_context(lock_repo(self._repo))
            self._graph = get_active_graph(self._repo.index.graph)
        wanted = [stage for target in targets for stage in self._named(target)]
        self.stages: list[Stage] = plan_repro(self._graph, wanted)
        self.unfinished = list(self.stages)
        self._changed: list[Stage] = []

    def ready(self) -> Iterator[Stage]:
        """The unfinished stages whose inputs exist, with those that become so meanwhile."""
        for stage in list(self.unfinished):
            if not any(before in self.unfinished for before in self._graph.successors(stage)):
                yield stage

    def take_from_cache(self, stage: Stage) -> bool:
        """Whether the stage is finished without running."""
        with chdir(self.project):
            if stage.frozen or stage.is_data_source:
                stage.checkout(allow_missing=True)
            if not stage.changed():
                self.unfinished.remove(stage)
                return True
            if stage.cmd and not stage.frozen and not self._restore(stage):
                return False
        self.record(stage)
        return True

    def record(self, stage: Stage) -> None:
        """Put the outputs that now lie in the folder into the cache, and the stage into the run cache."""
        with chdir(self.project):
            stage.save()
            stage.commit()
            if stage.is_data_source:
                stage.dump()
            else:
                self._changed.append(stage)
        self.unfinished.remove(stage)

    def write_lock(self) -> None:
        """Once, since that takes DVC longer than most stages take."""
        if self._changed:
            with chdir(self.project):
                self._changed[0].dvcfile.dump_stages(self._changed, update_pipeline=False)

    def job(self, stage: Stage) -> Job:
        """A stage may read whatever led to its inputs, so the job takes all of that."""
        before = [earlier for earlier in nx.descendants(self._graph, stage) if earlier.cmd]
        files = [*stage.deps, *(file for earlier in before for file in (*earlier.deps, *earlier.outs))]
        hashes = {file.def_path: file.hash_info.value for file in files if file.hash_info.name != "params"}
        outermost = {
            path: digest
            for path, digest in hashes.items()
            if not any(above.as_posix() in hashes for above in Path(path).parents)
        }
        # A stage's params stand for a part of their file, which `check` depends on whole.
        return Job(stage.cmd, outermost, [out.def_path for out in stage.outs])

    def _named(self, target: str) -> list[Stage]:
        stages = [stage for stage in self._graph if stage.cmd]
        if named := [stage for stage in stages if target in (stage.name, stage.name.partition("@")[0])]:
            return named
        raise UserError(f"dvc.yaml has no stage {target}. `dvc stage list` names them.")

    def _restore(self, stage: Stage) -> bool:
        stage.remove_outs()
        # DVC stops at the outputs that dvc.lock names, though the cache may hold this processor's instead.
        for _ in ("those of the lock", "any"):
            with suppress(RunCacheNotFoundError):
                self._repo.stage_cache.restore(stage)
                return True
            for out in stage.outs:
                out.hash_info = HashInfo()
        stage.save_deps()
        return False


@contextmanager
def parsing_yaml_once() -> Iterator[None]:
    """DVC parses params.yaml at each look at a stage, which would take longer than all else that it does."""
    parse = _yaml.parse_yaml
    parsed = cache(lambda text, path: pickle.dumps(parse(text, path)))

    def remembered(text: str, path: str, typ: str = "safe") -> Any:
        return pickle.loads(parsed(text, Path(path).name)) if typ == "safe" else parse(text, path, typ)

    with patch.object(_yaml, "parse_yaml", remembered), patch.object(strictyaml, "parse_yaml", remembered):
        yield


def identity(stage: Stage) -> str:
    """Equal for the stages of several trials that would do the same."""
    return repr([stage.cmd, *((dep.def_path, dep.hash_info.value) for dep in stage.deps)])
