"""Work on many rows, a cache-sized part at a time."""

from collections.abc import Callable

from torch import Tensor

_CHUNK_ROWS = 1000
_CHUNK_VALUES = 1 << 23


def chunks_of(shape: tuple[int, ...]) -> list[slice]:
    step = max(1, min(_CHUNK_ROWS, _CHUNK_VALUES // shape[1]))
    return [slice(start, start + step) for start in range(0, shape[0], step)]


def in_chunks(function: Callable[[Tensor], Tensor], rows: Tensor) -> Tensor:
    """Apply a row-wise function with no more memory than its result takes."""
    result = None
    for part in chunks_of(rows.shape):
        chunk = function(rows[part])
        if result is None:
            result = chunk.new_empty((len(rows), *chunk.shape[1:]))
        result[part] = chunk
    return function(rows) if result is None else result
