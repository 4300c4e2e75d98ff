"""What the defaults know of the data, and the limits that all networks share."""

from typing import Any, NamedTuple

CODE_WIDTH = 30
# These bound time and memory at any size of data. Rows beyond them still vote.
MOST_PRETRAINING_ROWS = 20_000
_MOST_ROWS = 200_000
_MOST_VALUES = 1 << 28


class DataFacts(NamedTuple):
    """Of the rows to fit on."""

    n_rows: int
    n_inputs: int  # once they are scaled
    n_classes: int
    image_shape: tuple[int, int, int] | None = None
    is_slow: bool = False  # whether they are trained on in float32, on a processor
    backbone: dict[str, Any] | None = None  # the settings of one whose features they are


def rows_that_train(n_rows: int, n_inputs: int) -> int:
    return min(n_rows, _MOST_ROWS, max(1000, _MOST_VALUES // n_inputs))


def clamp(value: float, low: int, high: int) -> int:
    return max(low, min(round(value), high))
