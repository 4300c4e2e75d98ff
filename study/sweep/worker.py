"""What a Dask worker runs. It is sent along with each task, so it imports nothing of the project."""

import io
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import NamedTuple

from distributed import get_worker

# This stands between a worker and its command. However the worker dies, its input ends, and the command too.
_GUARD = """
import os, subprocess, sys, threading, psutil

def stop_when_abandoned():
    os.read(0, 1)
    for child in psutil.Process().children(recursive=True):
        child.kill()

command = subprocess.Popen(sys.argv[1], shell=True, stdin=subprocess.DEVNULL)
threading.Thread(target=stop_when_abandoned, daemon=True).start()
sys.exit(command.wait())
"""
# Dask sets these for its own workers. Without them OMP_NUM_THREADS rules, and memory is reused as usual.
_UNWANTED = ("MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MALLOC_TRIM_THRESHOLD_")
_ERROR_LINES, _PROGRESS = 12, re.compile(r"\d%\|")


class Job(NamedTuple):
    command: str
    inputs: Mapping[str, str]  # each path's hash
    outputs: list[str]


def installed(libraries: Iterable[str]) -> dict[str, str]:
    found = dict.fromkeys(libraries, "none")
    for library in found:
        with suppress(PackageNotFoundError):
            found[library] = version(library).partition("+")[0]  # a build such as +cpu does not count
    return found


def differences(needed: Mapping[str, str]) -> str:
    found = installed(needed)
    return ", ".join(
        f"{name} {found[name]} in place of {own}" for name, own in needed.items() if found[name] != own
    )


def pack(folder: Path, paths: Iterable[str]) -> bytes:
    with io.BytesIO() as buffer:
        with tarfile.open(fileobj=buffer, mode="w", dereference=True) as archive:
            for path in paths:
                archive.add(
                    folder / path, path, filter=lambda item: None if "__pycache__" in item.name else item
                )
        return buffer.getvalue()


def unpack(folder: Path, packed: bytes) -> None:
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extractall(folder)


def run_command(command: str, folder: Path, is_cancelled: Callable[[], bool] = lambda: False) -> None:
    """If it fails, a ChildProcessError holds the end of what it printed."""
    environment = {name: value for name, value in os.environ.items() if name not in _UNWANTED}
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    with tempfile.TemporaryFile() as log:
        with subprocess.Popen(
            [sys.executable, "-P", "-c", _GUARD, command],
            cwd=folder, env=environment, stdin=subprocess.PIPE, stdout=log, stderr=log,
        ) as guard:  # fmt: skip
            while guard.poll() is None and not is_cancelled():
                with suppress(subprocess.TimeoutExpired):
                    guard.wait(0.2)
        if guard.returncode:
            log.seek(0)
            printed = log.read().decode(errors="replace").splitlines()
            lines = [line for line in printed if line.strip() and not _PROGRESS.search(line)][-_ERROR_LINES:]
            raise ChildProcessError("\n".join(lines) or f"It ended with status {guard.returncode}.")


def run_job(job: Job, packed_inputs: list[bytes], libraries: Mapping[str, str]) -> bytes:
    """The packed outputs. Each thread keeps a folder, so that code is compiled, and data unpacked, once."""
    worker = get_worker()
    if different := differences(libraries):
        raise ImportError(f"The worker {worker.address} is refused: it has {different}.")
    folder, key = Path(worker.local_directory, f"stages-{threading.get_ident()}"), worker.get_current_task()
    held = vars(worker).setdefault("sae_fknn_inputs", {}).setdefault(folder, {})
    for path in [path for path in held if held[path] != job.inputs.get(path)]:
        del held[path]
        _remove(folder / path)
    for (path, digest), packed in zip(job.inputs.items(), packed_inputs, strict=True):
        if path not in held:
            held[path] = None  # until it is whole
            unpack(folder, packed)
            held[path] = digest
    try:
        run_command(job.command, folder, lambda: worker.state.tasks[key].state == "cancelled")
        return pack(folder, job.outputs)
    finally:
        for path in job.outputs:
            _remove(folder / path)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
