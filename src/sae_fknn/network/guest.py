"""Use torch inside someone else's program: depend on none of its modes, and leave each as it was."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

# A step of fewer multiplications gains nothing from threads, and beside a busy process it waits for them.
_WORTH_THREADS = 1 << 23


class _OneThread:
    """A new thread inherits torch's latest limit, so overlapping users all restore the first one's."""

    def __init__(self, *, always: bool) -> None:
        self.always, self._lock, self._users, self._usual = always, threading.Lock(), 0, 1
        self._inside = threading.local()

    @contextmanager
    def __call__(self, wanted: bool) -> Iterator[None]:
        if not (wanted or self.always) or getattr(self._inside, "now", False):
            yield
            return
        with self._lock:
            limit = torch.get_num_threads()
            self._usual = self._usual if self._users else limit
            self._users += 1
            torch.set_num_threads(1)
        self._inside.now = True
        try:
            yield
        finally:
            self._inside.now = False
            with self._lock:
                self._users -= 1
                torch.set_num_threads(self._usual)


_one_thread = _OneThread(always=False)


def _after_fork() -> None:
    # OpenMP's threads are gone in a forked child, which would wait for them for ever.
    global _one_thread
    _one_thread = _OneThread(always=True)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


@contextmanager
def as_guest(step_size: float = float("inf")) -> Iterator[None]:
    """Around all work with torch. `step_size` counts the multiplications in one step of it."""
    try:
        with (
            _one_thread(step_size < _WORTH_THREADS),
            torch.inference_mode(False),
            torch.no_grad(),
            torch.autocast("cpu", enabled=False),
            torch.autocast("cuda" if torch.cuda.is_initialized() else "cpu", enabled=False),
        ):
            yield
    except RuntimeError as error:
        if isinstance(error, torch.OutOfMemoryError) or "allocate memory" in str(error):
            raise MemoryError(str(error)) from None
        raise
