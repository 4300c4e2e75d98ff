"""A table's label column: which it is, and the labels in it."""

import numpy as np

from sae_fknn.data.labels import labels_from_text
from sae_fknn.data.readers.tables.cells import Cells, Texts
from sae_fknn.data.readers.tables.ids import is_whole, n_distinct
from sae_fknn.data.readers.tables.kinds import kind_of
from sae_fknn.data.readers.tables.spelling import ANSWERS, LABEL_NAMES, name_key
from sae_fknn.errors import UserError

_PLAIN_NAMES = {"label", "labels", "target", "digit"}  # which no feature is likely to have
_TOTAL_WORDS = {"total", "totals", "sum", "grand total", "average", "mean"}
_FEW = 20


def guess_label(cells: Cells, columns: list[int]) -> int:
    """The one column that could be the label. `columns` holds no ids."""
    names = {column: name_key(cells.name(column)) for column in columns}
    ends = sorted({*columns[:1], *columns[-1:]})
    few = [end for end in ends if _holds_classes(cells, end, _FEW)]
    named = [column for column in columns if names[column] in LABEL_NAMES]
    named = named or [end for end in few if names[end] == "y" and "x" not in names.values()]
    if columns and columns[-1] in named:
        return columns[-1]
    if named == columns[:1] != [] and names[named[0]] in _PLAIN_NAMES:
        return named[0]
    likely = named or [column for column in columns if is_text(cells, column)]
    candidates = (
        sorted({*likely, *few}) if likely else [end for end in ends if _holds_classes(cells, end, 1000)]
    )
    if len(candidates) != 1:
        choices = " or ".join(map(cells.describe, candidates))
        problem = f"the label could be {choices}" if candidates else "no column looks like a label"
        raise UserError(
            f"{cells.source}: {problem}. Set the `label` option to its name or its position from 1."
        )
    if not likely:
        cells.note(f"taking {cells.describe(candidates[0])} as the label.")
    return candidates[0]


def is_text(cells: Cells, column: int) -> bool:
    """Words or answers, as opposed to numbers or dates however they are spelt."""
    if cells.numbers(column) is not None or not n_distinct(cells, column):
        return False
    return kind_of(cells, column) == "word" or any(
        text.lower() in ANSWERS for text in cells.texts(column).distinct
    )


def _holds_classes(cells: Cells, column: int, most: int) -> bool:
    numbers = cells.numbers(column)
    if numbers is not None and not is_whole(numbers[~np.isnan(numbers)]):
        return False
    return is_text(cells, column) or 2 <= n_distinct(cells, column) <= max(2, min(cells.n_rows / 3, most))


def read_labels(cells: Cells, column: int) -> np.ndarray:
    written = cells.written(column)
    texts = Texts(cells.blanked(written.distinct, ()), written.codes)
    last = texts.codes[-1]
    if texts.distinct[last].casefold() in _TOTAL_WORDS and texts.counts()[last] == 1:
        raise cells.error(
            cells.n_rows - 1, column, f"{texts.distinct[last]!r} looks like a summary row. Delete it."
        )
    used, codes = np.unique(texts.codes, return_inverse=True)
    lower = cells.options.label_case == "lower"
    labels = labels_from_text(
        [texts.distinct[code].lower() if lower else texts.distinct[code] for code in used]
    )
    spellings: dict[str, str] = {}
    for position, label in enumerate(labels.tolist() if cells.options.label_case is None else []):
        if isinstance(label, str) and (earlier := spellings.setdefault(label.lower(), label)) != label:
            raise cells.error(
                int(np.argmax(codes == position)),
                column,
                f"the labels {earlier!r} and {label!r} differ only in letter case. "
                "Set the `label_case` option to lower (one class) or keep (two).",
            )
    return labels[codes]
