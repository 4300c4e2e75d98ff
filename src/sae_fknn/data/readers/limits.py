"""Sizes beyond which input is refused, before it is loaded wherever the format tells them."""

from pathlib import Path

from sae_fknn.errors import UserError

MAX_BYTES = 8 << 30  # of one file, once unpacked
MAX_ROWS = 20_000_000
MAX_FEATURES = 1_000_000
MAX_VALUES = 4_000_000_000  # rows × features
MAX_PICTURE_PIXELS = 80_000_000  # of one picture, before it is resized
MAX_LINE_CHARACTERS = 32_000_000


def check_limit(source: Path | str, amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise UserError(f"{source} is too large: {amount:,} {unit}, and the limit is {limit:,}.")


def check_size(source: Path | str, n_rows: int, n_features: int) -> None:
    if n_rows == 0 or n_features == 0:
        raise UserError(f"{source} holds no {'feature columns' if n_rows else 'rows of data'}.")
    check_limit(source, n_rows, MAX_ROWS, "rows")
    check_limit(source, n_features, MAX_FEATURES, "values in a row")
    check_limit(source, n_rows * n_features, MAX_VALUES, "values")
