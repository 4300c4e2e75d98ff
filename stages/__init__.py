"""One module for each stage of dvc.yaml. A stage only wires files to functions."""

import os
import sys
from pathlib import Path

_CHECKOUT = Path(__file__).resolve().parent.parent

# A queued experiment runs in a copy of the project, and must import the code as it was when queued.
sys.path.insert(0, str(_CHECKOUT / "src"))


def _share_cores_among_queue_workers() -> None:
    # The copy lies in .dvc/tmp/exps, beside the folder where each running worker keeps its process id.
    if _CHECKOUT.parent.name != "exps":
        return
    import psutil

    ids = [path.read_text().strip() for path in _CHECKOUT.parent.glob("celery/dvc-exp-worker-*.pid")]
    workers = sum(pid.isdigit() and psutil.pid_exists(int(pid)) for pid in ids)
    if workers > 1:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        os.environ.setdefault("OMP_NUM_THREADS", str(max(1, cores // workers)))


_share_cores_among_queue_workers()
