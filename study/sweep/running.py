"""Hand each stage to the cluster as its inputs appear, and keep each finished trial as an experiment."""

import sys
from collections import defaultdict
from collections.abc import Sequence

from distributed import Future, KilledWorker, as_completed
from distributed.client import FutureCancelledError
from dvc.exceptions import DvcException
from dvc.stage import Stage
from tqdm import tqdm

from sae_fknn.errors import UserError
from study.sweep.cluster import Cluster
from study.sweep.snapshot import Snapshot
from study.sweep.trial import Trial, identity
from study.sweep.worker import run_command, unpack


class Sweep:
    def __init__(self, trials: Sequence[Trial], snapshot: Snapshot, cluster: Cluster) -> None:
        self._trials, self._snapshot, self._cluster = trials, snapshot, cluster
        self._open, self._running = list(trials), as_completed()
        self._identities: dict[Future, str] = {}
        self._waiting: dict[str, list[tuple[Trial, Stage]]] = {}  # by the identity of a stage that is running
        self._errors: dict[str, str] = {}  # likewise, of one that failed
        self._files: dict[Trial, set[Future]] = defaultdict(set)
        self.failures: dict[str, str] = {}  # by the trial's title

    def run(self) -> None:
        if not self._cluster.has_workers:
            _say("The scheduler has no workers yet. Stages will start when one joins.")
        total = sum(len(trial.stages) for trial in self._trials)
        with tqdm(total=total, unit="stage", disable=None) as self._bar:
            for trial in self._trials:
                self._advance(trial)
            for future in self._running:
                self._collect(future)

    def _advance(self, trial: Trial) -> None:
        submitted = [stage for pairs in self._waiting.values() for other, stage in pairs if other is trial]
        for stage in trial.ready():
            if trial not in self._open:
                return
            try:
                if stage not in submitted and not trial.take_from_cache(stage):
                    self._start(trial, stage)
            except (ChildProcessError, DvcException) as error:
                self._fail(trial, stage, str(error))
            self._bar.update(sum(len(t.stages) - len(t.unfinished) for t in self._trials) - self._bar.n)
        if trial in self._open and not trial.unfinished:
            self._close(trial)
            trial.write_lock()
            name = self._snapshot.commit(trial.folder, f"Sweep: {trial.title}")
            _say(f"Experiment {name}: {trial.title}")

    def _start(self, trial: Trial, stage: Stage) -> None:
        if (own := identity(stage)) in self._errors:
            raise ChildProcessError(self._errors[own])
        if (stage.meta or {}).get("needs_network"):
            try:
                run_command(stage.cmd, trial.project)
            except ChildProcessError as error:
                self._errors[own] = str(error)
                raise
            trial.record(stage)
            _say(f"Ran {stage.name}")
        elif own in self._waiting:
            self._waiting[own].append((trial, stage))
        else:
            job = trial.job(stage)
            files = self._cluster.send(job, trial.project)
            # Earlier trials go first, so that their files can be let go.
            future = self._cluster.submit(job, files, -self._trials.index(trial))
            self._files[trial].update(files)
            self._identities[future], self._waiting[own] = own, [(trial, stage)]
            self._running.add(future)

    def _collect(self, future: Future) -> None:
        own = self._identities.pop(future)
        waiting = self._waiting.pop(own)
        (first, stage), *_ = waiting
        try:
            unpack(first.project, future.result())
            first.record(stage)
            _say(f"Ran {stage.name}")
        except ImportError as error:  # from a worker that joined late, and would fail stage after stage
            raise UserError(str(error)) from None
        except (OSError, DvcException, KilledWorker, FutureCancelledError) as error:
            self._errors[own] = str(error)
        for trial, _ in waiting:  # the others find it in the cache
            self._advance(trial)

    def _fail(self, trial: Trial, stage: Stage, error: str) -> None:
        self._close(trial)
        name = stage.name if stage.cmd else stage.path_in_repo
        self.failures[trial.title] = f"{name} failed. {error.removeprefix('Error: ')}"
        _say(f"Failed at {name}: {trial.title}")

    def _close(self, trial: Trial) -> None:
        self._open.remove(trial)
        self._files.pop(trial, None)


def _say(line: str) -> None:
    tqdm.write(line, sys.stderr)
