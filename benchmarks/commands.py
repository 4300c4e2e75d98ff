"""Run the project's commands as a user does."""

import os
import subprocess
import sys
from pathlib import Path


def run(*command: str | Path, cwd: Path | None = None) -> float:
    """Run to the end, and return the peak memory in MB."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "DVC_NO_ANALYTICS": "1"}
    # A child's peak starts from its parent's size, so a small process stands between.
    watcher = (
        "import resource, subprocess, sys; "
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    result = subprocess.run(
        [sys.executable, "-S", "-c", watcher, *command],
        cwd=cwd,
        env=environment,
        capture_output=True,
        text=True,
    )
    if result.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{result.stderr[-2000:]}")
    return int(result.stdout) / (1e6 if sys.platform == "darwin" else 1e3)
