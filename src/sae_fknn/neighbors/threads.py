"""Independent blocks of rows, spread over the cores in place of BLAS's own threads."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from threading import Lock

from threadpoolctl import ThreadpoolController

from sae_fknn.threads import thread_count


def map_blocks[Result](work: Callable[[slice], Result], n_rows: int, block_rows: int) -> list[Result]:
    """`work` on each block, in order. It should spend its time outside the interpreter lock."""
    blocks = [slice(start, min(start + block_rows, n_rows)) for start in range(0, n_rows, block_rows)]
    workers = min(thread_count(), len(blocks))
    if workers <= 1:
        return [work(block) for block in blocks]
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(work, blocks))


class _BlasLimit:
    """BLAS's threads spin while they wait, which stalls beside any busy thread, and can hang after a fork.

    The limit is the whole process's, so the first search to start sets it and the last to end lifts it.
    """

    def __init__(self) -> None:
        self._lock, self._holders, self._limit = Lock(), 0, ExitStack()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(
                before=self._lock.acquire, after_in_parent=self._lock.release, after_in_child=self._reset
            )

    @contextmanager
    def __call__(self) -> Iterator[None]:
        libraries = _blas_libraries()
        with self._lock:
            if not self._holders:
                self._limit.enter_context(libraries.limit(limits=1))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._limit.close()

    def _reset(self) -> None:
        """The parent's searches do not go on in its child."""
        self._holders = 0
        self._limit.close()
        self._lock.release()


one_blas_thread = _BlasLimit()


@cache
def _blas_libraries() -> ThreadpoolController:
    import_module("scipy.linalg")  # compiled loops call SciPy's BLAS, and only a loaded one is found
    return ThreadpoolController().select(user_api="blas")
