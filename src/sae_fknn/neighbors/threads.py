"""Independent blocks of rows, spread over the cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

from sae_fknn.threads import thread_count

Result = TypeVar("Result")


def map_blocks(work: Callable[[slice], Result], n_rows: int, block_rows: int) -> list[Result]:
    """`work` on each block, in order. It should spend its time outside the interpreter lock."""
    blocks = [slice(start, min(start + block_rows, n_rows)) for start in range(0, n_rows, block_rows)]
    workers = min(thread_count(), len(blocks))
    if workers <= 1:
        return [work(block) for block in blocks]
    # Each worker calls BLAS itself, whose own threads would only compete with it.
    with threadpool_limits(1, user_api="blas"), ThreadPoolExecutor(workers) as pool:
        return list(pool.map(work, blocks))
