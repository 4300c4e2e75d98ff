"""A table's label column: which it is, and the labels in it."""

from collections.abc import Iterable

import numpy as np

from sae_fknn.data.labels import labels_from_text
from sae_fknn.data.readers.tables.cells import Cells
from sae_fknn.data.readers.tables.ids import has_fractions, is_empty, n_distinct
from sae_fknn.data.readers.tables.kinds import kind_of
from sae_fknn.data.readers.tables.spelling import LABEL_NAMES, are_answers, name_key, proven_decimals
from sae_fknn.errors import UserError

_PLAIN_NAMES = {"label", "labels", "target", "digit"}  # which no feature is likely to have
_TOTAL_WORDS = {"total", "totals", "sum", "grand total", "average", "mean"}
_FEW, _MANY = 20, 1000


def guess_label(cells: Cells, columns: list[int]) -> int:
    """The one column that could be the label. `columns` holds no ids."""
    names = {column: name_key(cells.name(column)) for column in columns}
    ends = sorted({*columns[:1], *columns[-1:]})
    named = [column for column in columns if names[column] in LABEL_NAMES]
    named = named or [
        end
        for end in ends
        if names[end] == "y" and "x" not in names.values() and _holds_classes(cells, end, _MANY)
    ]
    if columns and columns[-1] in named:
        return columns[-1]
    if named == columns[:1] != [] and names[named[0]] in _PLAIN_NAMES:
        return named[0]
    likely = named or [column for column in columns if is_text(cells, column)]
    candidates = set(likely)
    for end in ends:
        # A label is mostly last, or has a label's name: it takes very few values to rival such a column.
        outweighed = likely and candidates <= set(ends) and (named or end == ends[0])
        if _holds_classes(cells, end, _FEW if outweighed else _MANY):
            candidates.add(end)
    if likely and not {*likely} & {*ends}:
        # A label is seldom in the middle, least of all without a label's name.
        rivals = ends if named else columns
        candidates |= {c for c in rivals if 2 <= n_distinct(cells, c) <= min(_FEW, cells.n_rows / 3)}
    label = _only(cells, candidates)
    if not likely:
        cells.note(f"taking {cells.describe(label)} as the label.")
    return label


def absent_label(cells: Cells, columns: list[int], test_header: list[str] | None) -> int | None:
    """The one column that the test file lacks. It may be a feature, if another is plainly the label."""
    names = {column: name_key(cells.name(column)) for column in columns}
    present = {*map(name_key, test_header or [])}
    absent = {column for column in columns if names[column] not in present}
    if not (cells.header and test_header and len(absent) == 1):
        return None
    if names[min(absent)] in LABEL_NAMES:
        return min(absent)
    rivals = {c for c in columns if names[c] in (LABEL_NAMES if c == columns[-1] else _PLAIN_NAMES)}
    return _only(cells, absent | rivals)


def _only(cells: Cells, candidates: set[int]) -> int:
    if len(candidates) != 1:
        choices = " or ".join(map(cells.describe, sorted(candidates)))
        problem = f"the label could be {choices}" if candidates else "no column looks like a label"
        raise UserError(
            f"{cells.source}: {problem}. Set the `label` option to its name or its position from 1."
        )
    return min(candidates)


def is_text(cells: Cells, column: int) -> bool:
    """Words or answers, as opposed to numbers or dates however they are spelt."""
    if cells.numbers(column) is not None or is_empty(cells, column):
        return False
    return kind_of(cells, column) == "word" or are_answers(cells.texts(column).distinct)


def _holds_classes(cells: Cells, column: int, most: int) -> bool:
    if is_text(cells, column):
        return n_distinct(cells, column) > 1
    if has_fractions(cells, column) or kind_of(cells, column) == "date":
        return False
    if cells.numbers(column) is None and any(proven_decimals(cells.texts(column).distinct)):
        return False
    return 2 <= n_distinct(cells, column) <= max(2, min(cells.n_rows / 3, most))


def read_labels(cells: Cells, column: int) -> np.ndarray:
    texts = cells.written(column)
    used, codes = np.unique(texts.codes, return_inverse=True)
    labels = labels_from_text([texts.distinct[code] for code in used])
    spellings: dict[str, str] = {}
    for position, label in enumerate(labels.tolist()):
        if not isinstance(label, str):
            continue
        if label == cells.name(column):
            _refuse_repeated_header(cells, int(np.argmax(codes == position)), column)
        if (earlier := spellings.setdefault(label.lower(), label)) != label and not cells.options.label_case:
            raise cells.error(
                int(np.argmax(codes == position)),
                column,
                f"the labels {earlier!r} and {label!r} differ only in letter case. "
                "Set the `label_case` option to lower (one class) or keep (two).",
            )
    _refuse_summary_row(cells, [column] if labels[codes[-1]] is not None else range(min(3, cells.width)))
    return labels[codes]


def _refuse_repeated_header(cells: Cells, row: int, column: int) -> None:
    if [str(cell).strip() for cell in cells.frame.iloc[row]][-2:] == [*map(cells.name, range(cells.width))][
        -2:
    ]:
        raise cells.error(row, column, "the row repeats the names of the columns. Delete it.")


def _refuse_summary_row(cells: Cells, columns: Iterable[int]) -> None:
    for column in columns:
        last = cells.frame.iloc[-1, column]
        if (
            str(last).strip(" :").casefold() in _TOTAL_WORDS
            and (cells.frame.iloc[:, column] == last).sum() == 1
        ):
            raise cells.error(cells.n_rows - 1, column, f"{last!r} looks like a summary row. Delete it.")
