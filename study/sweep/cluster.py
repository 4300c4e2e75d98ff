"""The Dask cluster, and the jobs and files that are sent to it."""

import logging
import platform
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from weakref import WeakValueDictionary

import cloudpickle
import dask
from distributed import Client, Future, LocalCluster

from sae_fknn.errors import UserError
from sae_fknn.threads import thread_count
from study.graph.code import ARITHMETIC
from study.sweep import worker

_LOOPBACK = "127.0.0.1"
_LIBRARIES = (*ARITHMETIC.values(), "pydantic", "safetensors", "dask", "distributed")
_PATIENCE_SECONDS = 15


class Cluster:
    def __init__(self, client: Client) -> None:
        self._client, self._libraries = client, worker.installed(_LIBRARIES)
        self._files: WeakValueDictionary[tuple[str, str], Future] = WeakValueDictionary()
        cloudpickle.register_pickle_by_value(worker)
        self._refuse_other_versions()

    @property
    def has_workers(self) -> bool:
        return bool(self._client.nthreads())

    def send(self, job: worker.Job, folder: Path) -> list[Future]:
        """The job's inputs, which the cluster holds while anyone holds these futures.

        They are tasks and not scattered data, so that the scheduler can restore what a killed worker held.
        """
        files = []
        for path, digest in job.inputs.items():
            file = self._files.get((path, digest))
            files.append(file or self._client.submit(bytes, worker.pack(folder, [path]), pure=False))
            self._files[path, digest] = files[-1]
        return files

    def submit(self, job: worker.Job, files: list[Future], priority: int) -> Future:
        libraries = self._libraries
        # Dask pickles a named function by its name, which a worker could not import.
        return self._client.submit(
            lambda *packed: worker.run_job(job, list(packed), libraries),
            *files,
            pure=False,
            priority=priority,
        )

    def _refuse_other_versions(self) -> None:
        """Each job checks again, for workers that join later."""
        own, libraries = platform.python_version_tuple()[:2], self._libraries
        for address, (major, minor, _) in self._client.run(platform.python_version_tuple).items():
            if (major, minor) != own:
                raise UserError(f"The worker {address} is refused: it has Python {major}.{minor}.")
        for address, different in self._client.run(lambda: worker.differences(libraries)).items():
            if different:
                raise UserError(f"The worker {address} is refused: it has {different}.")


@contextmanager
def connected(address: str | None, jobs: int, scratch: Path) -> Iterator[Cluster]:
    """To the scheduler at `address`, or to a local cluster of `jobs` workers that is stopped afterwards."""
    settings = {
        "distributed.admin.large-graph-warning-threshold": "1 TB",
        "distributed.worker.profile.enabled": False,  # it would only watch a thread that waits
        "distributed.nanny.pre-spawn-environ.OMP_NUM_THREADS": max(1, thread_count() // jobs),
    }
    with dask.config.set(settings), ExitStack() as stack:
        # Workers inherit this, so Ctrl-C reaches only this process, which then stops them in order.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            local = None if address else stack.enter_context(_local_cluster(jobs, scratch))
        finally:
            signal.signal(signal.SIGINT, handler)
        try:
            client = stack.enter_context(Client(address or local, timeout=_PATIENCE_SECONDS))
        except (OSError, ValueError) as error:
            raise UserError(f"No Dask scheduler answers at {address}: {error}") from None
        yield Cluster(client)


def _local_cluster(jobs: int, scratch: Path) -> LocalCluster:
    # Even without a dashboard, the scheduler and the workers each open an HTTP port on every interface.
    return LocalCluster(
        n_workers=jobs,
        threads_per_worker=1,
        processes=True,
        host=_LOOPBACK,
        protocol="tcp://",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},
        worker_dashboard_address=f"{_LOOPBACK}:0",
        local_directory=str(scratch / "workers"),
        silence_logs=logging.CRITICAL,
    )
