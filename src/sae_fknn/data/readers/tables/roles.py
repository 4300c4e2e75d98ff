"""Which columns of a training table are the features, which is the label, and which are neither."""

from collections.abc import Callable
from typing import NamedTuple

from sae_fknn.data.dataset import ColumnKind
from sae_fknn.data.readers.tables.cells import Cells
from sae_fknn.data.readers.tables.ids import (
    could_be_id,
    is_empty,
    is_free_text,
    is_id,
    names_groups,
)
from sae_fknn.data.readers.tables.kinds import is_mostly_numbers, kind_of
from sae_fknn.data.readers.tables.label import absent_label, guess_label
from sae_fknn.data.readers.tables.spelling import LABEL_NAMES, name_key
from sae_fknn.errors import UserError


class Roles(NamedTuple):
    features: dict[int, ColumnKind]
    label: int | None
    others: list[int]  # ids and free text, and for a model whatever else it has no use for


def roles_for_training(cells: Cells, labelled: bool, test_header: Callable[[], list[str] | None]) -> Roles:
    options = cells.options
    ignored, kept, words = (
        {cells.chosen(wanted, option) for wanted in getattr(options, option)}
        for option in ("ignore", "keep", "words")
    )
    columns = [column for column in range(cells.width) if column not in ignored]
    wanted = cells.usual_label if options.label is None else options.label
    label = None if wanted is None else cells.chosen(wanted, "label")
    if label is None and labelled:
        label = absent_label(cells, columns, test_header())
    groups = {column for column in columns if column not in kept and names_groups(cells, column)}
    kinds: dict[int, ColumnKind] = {
        c: "word" if c in words or c in groups else kind_of(cells, c) for c in columns if c != label
    }
    others = [
        c for c, kind in kinds.items() if c not in kept and _says_nothing(cells, c, kind, c == columns[0])
    ]
    if cells.lenient and len(others) == len(kinds):
        others = []
    if label is None and labelled:
        label = guess_label(cells, sorted(kinds.keys() - others))
    kinds = {column: kinds[column] for column in sorted(kinds.keys() - {*others, label})}
    _note_choices(cells, others, [c for c, kind in kinds.items() if kind == "word" and c not in words])
    if cells.header:
        in_use = [*kinds] if label is None else [*kinds, label]
        cells.by_name(in_use, [cells.name(column) for column in in_use])  # no name may come twice
    return Roles(kinds, label, others)


def _note_choices(cells: Cells, others: list[int], words: list[int]) -> None:
    empty = [column for column in others if is_empty(cells, column)]
    numeric = [
        column for column in words if not cells.is_categorical(column) and is_mostly_numbers(cells, column)
    ]
    for choice, columns, option in (
        ("left out as ids, names or free text", sorted({*others} - {*empty}), "keep"),
        ("left out as empty", [column for column in empty if cells.name(column)], "keep"),
        ("read as categories, though mostly numbers", numeric, "missing"),
    ):
        if columns:
            more = f" and {len(columns) - 20:,} more" if len(columns) > 20 else ""
            advice = "" if cells.lenient else f" See the `{option}` option."
            cells.note(f"{choice}: {', '.join(map(cells.describe, columns[:20]))}{more}.{advice}")


def _says_nothing(cells: Cells, column: int, kind: ColumnKind, is_first: bool) -> bool:
    if kind != "date" and is_id(cells, column):
        return True
    is_blank = is_empty(cells, column) and not cells.options.image_shape and cells.options.fill_empty is None
    if is_blank or (is_empty(cells, column) and cells.header and not cells.name(column)):
        return name_key(cells.name(column)) not in LABEL_NAMES
    if kind == "word":
        return is_free_text(cells, column) and name_key(cells.name(column)) not in LABEL_NAMES
    if not cells.lenient and could_be_id(cells, column, is_first):
        raise UserError(
            f"{cells.source}: {cells.describe(column)} looks like an id or a row number. "
            "Leave it out with the `ignore` option, or make it a feature with the `keep` option."
        )
    return False
