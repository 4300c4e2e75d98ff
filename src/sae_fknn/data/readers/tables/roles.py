"""Which columns of a table are the features, which is the label, and which are neither."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sae_fknn.data.dataset import ColumnKind, Schema
from sae_fknn.data.readers.tables.cells import Cells
from sae_fknn.data.readers.tables.ids import (
    could_be_id,
    has_fractions,
    is_empty,
    is_free_text,
    is_id,
    is_named_as_id,
    names_groups,
)
from sae_fknn.data.readers.tables.kinds import is_mostly_numbers, kind_of
from sae_fknn.data.readers.tables.label import guess_label, is_text
from sae_fknn.data.readers.tables.spelling import LABEL_NAMES, listed, name_key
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
        label = _absent_column(cells, columns, test_header())
    kinds: dict[int, ColumnKind] = {
        c: "word" if c in words or names_groups(cells, c) else kind_of(cells, c)
        for c in columns
        if c != label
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
        _by_name(cells, in_use, [cells.name(column) for column in in_use])
    return Roles(kinds, label, others)


def roles_for_model(cells: Cells, schema: Schema, labelled: bool) -> Roles:
    ignored = {cells.find(wanted) for wanted in cells.options.ignore}
    columns = [column for column in range(cells.width) if column not in ignored]
    option = cells.options.label
    label = cells.chosen(option, "label") if labelled and option is not None else None
    if cells.header and schema.columns:
        features = _by_name(cells, columns, schema.columns)
        name = schema.label_column or "label"
        if label is None and name_key(name) in {name_key(cells.name(c)) for c in {*columns} - {*features}}:
            label = _by_name(cells, columns, [name], "label")[0]
        if label in features:
            raise UserError(f"{cells.source}: {cells.describe(label or 0)} is a feature, so not the `label`.")
    else:
        features, label = _by_position(cells, columns, label, schema)
    kinds: list[ColumnKind] = schema.kinds or ["number"] * schema.n_features
    others = sorted({*range(cells.width)} - {*features, label})
    return Roles(dict(zip(features, kinds, strict=True)), label if labelled else None, others)


def _absent_column(cells: Cells, columns: list[int], test_header: list[str] | None) -> int | None:
    """The one column that the test file lacks, which can only be the label."""
    present = {*map(name_key, test_header or [])}
    absent = [column for column in columns if name_key(cells.name(column)) not in present]
    return absent[0] if cells.header and test_header and len(absent) == 1 else None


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


def _by_name(cells: Cells, columns: list[int], names: list[str], option: str = "header") -> list[int]:
    exact = defaultdict(list)
    for column in columns:
        exact[cells.name(column)].append(column)
    loose = defaultdict(list)
    for column in columns if any(name not in exact for name in names) else []:
        loose[name_key(cells.name(column))].append(column)
    matches = [exact.get(name) or loose[name_key(name)] for name in names]
    if missing := [name for name, match in zip(names, matches, strict=True) if not match]:
        advice = "" if cells.lenient else f", or check the `{option}` option"
        raise UserError(
            f"{cells.source} lacks the training data's column {listed(missing)}. Add or rename it{advice}."
        )
    found = [column for match in matches for column in match]
    if len(found) != len(names) or len(set(found)) != len(found):
        twice = next(match[0] for match in matches if len(match) > 1 or found.count(match[0]) > 1)
        raise UserError(
            f"{cells.source}: the name of {cells.describe(twice)} fits more than one column. "
            "Rename one, or give its position to the `ignore` option."
        )
    return found


def _by_position(
    cells: Cells, columns: list[int], label: int | None, schema: Schema
) -> tuple[list[int], int | None]:
    # Without names, the rows must have the columns that the training rows had, used or not.
    skipped = (schema.skipped or []) if cells.lenient or not schema.columns else []
    n_wanted = schema.n_features + len(skipped)
    if len(columns) > n_wanted and not skipped:
        columns = [column for column in columns if column == label or not is_named_as_id(cells, column)]
    if len(columns) > n_wanted + 1:
        columns = [column for column in columns if column == label or not is_empty(cells, column)]
    if len(columns) == n_wanted + 1 and label is None and not cells.lenient:
        label = _spare_column(cells, columns, schema, skipped)
    features = [column for column in columns if column != label]
    if len(features) != n_wanted:
        advice = "" if cells.lenient else " Check the `header`, `label` and `ignore` options."
        raise UserError(
            f"{cells.source} has {len(columns):,} columns, and the training data has {n_wanted:,} "
            f"features.{advice}"
        )
    return np.delete(features, skipped).tolist(), label


def _spare_column(cells: Cells, columns: list[int], schema: Schema, skipped: list[int]) -> int:
    """The label, in a table without names that has one column more than the features."""
    if cells.options.label is not None and (label := cells.find(cells.options.label)) in columns:
        return label
    label = None if schema.columns else cells.find(schema.label_column or "?")
    if label is None or label not in columns:
        return guess_label(cells, columns)
    # The column too many may be another one: text, or an id in front.
    features = np.delete([column for column in columns if column != label], skipped).tolist()
    all_numbers = schema.kinds is None and schema.notations is None
    if all_numbers and any(is_text(cells, column) for column in features):
        return guess_label(cells, columns)
    if cells.numbers(label) is None or is_empty(cells, label):
        return label
    doubtful = has_fractions(cells, label) or could_be_id(cells, features[0], is_first=True)
    return guess_label(cells, columns) if doubtful else label
