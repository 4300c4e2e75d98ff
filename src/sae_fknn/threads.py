"""How many threads the package may keep busy."""

import os


def thread_count() -> int:
    """The cores this process may run on, or `OMP_NUM_THREADS` if that is fewer."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return min(cores, int(asked) or cores) if asked.isdecimal() else cores
