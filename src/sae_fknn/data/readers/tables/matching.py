"""Which columns of a table are the ones that a model was trained on."""

import numpy as np

from sae_fknn.data.dataset import ColumnKind, Schema
from sae_fknn.data.readers.tables.cells import Cells
from sae_fknn.data.readers.tables.ids import could_be_id, has_fractions, is_empty, is_named_as_id
from sae_fknn.data.readers.tables.label import guess_label, is_text
from sae_fknn.data.readers.tables.roles import Roles
from sae_fknn.data.readers.tables.spelling import name_key
from sae_fknn.errors import UserError

_ENOUGH_ROWS = 20  # to tell an empty column from gaps


def roles_for_model(cells: Cells, schema: Schema, labelled: bool) -> Roles:
    ignored = {cells.find(wanted) for wanted in cells.options.ignore}
    columns = [column for column in range(cells.width) if column not in ignored]
    if cells.header and schema.columns:
        features = cells.by_name(columns, schema.columns)
        label = _named_label(cells, sorted({*columns} - {*features}), schema)
    else:
        features, label = _by_position(cells, columns, schema)
    trained: list[ColumnKind] = schema.kinds or ["number"] * schema.n_features
    kinds = dict(zip(features, trained, strict=True))
    for option, allowed in (("keep", {*trained}), ("words", {"word"})):
        for wanted in getattr(cells.options, option):
            column = cells.find(wanted)
            if column is not None and cells.name(column) == wanted and kinds.get(column) not in allowed:
                raise UserError(
                    f"The model was trained without {wanted!r} in `{option}`. Leave it out, or train again."
                )
    return Roles(kinds, label if labelled else None, sorted({*range(cells.width)} - {*features, label}))


def _named_label(cells: Cells, spare: list[int], schema: Schema) -> int | None:
    """A position in the `label` option may be the training file's, and here be a feature's or an id's."""
    option = cells.options.label
    given = None if option is None else cells.find(option)
    is_position = given is not None and name_key(cells.name(given)) != name_key(str(option))
    if is_position and given in spare and not is_named_as_id(cells, given):
        return given
    name = (schema.label_column or "label") if option is None or is_position else str(option)
    is_there = name_key(name) in {name_key(cells.name(column)) for column in spare}
    return cells.by_name(spare, [name])[0] if is_there else None


def _by_position(cells: Cells, columns: list[int], schema: Schema) -> tuple[list[int], int | None]:
    # Without names, the rows must have the columns that the training rows had, used or not.
    skipped = (schema.skipped or []) if cells.lenient or not schema.columns else []
    n_wanted = schema.n_features + len(skipped)
    if len(columns) > n_wanted and not skipped:
        columns = [column for column in columns if not is_named_as_id(cells, column)]
    if len(columns) > n_wanted + 1 and cells.n_rows >= _ENOUGH_ROWS:
        columns = [column for column in columns if not is_empty(cells, column)]
    label = None
    if len(columns) == n_wanted + 1 and not cells.lenient:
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
    if cells.options.label is not None:
        return cells.chosen(cells.options.label, "label")
    label = None if schema.columns else cells.find(schema.label_column or "?")
    if is_empty(cells, columns[-1]) and (label is None or not is_text(cells, label)):
        if label in (None, columns[-1]) or cells.n_rows >= _ENOUGH_ROWS:
            return columns[-1]
        problem = (
            "this could be a gap or a separator too many. Set the `label` option, or delete the separator."
        )
        raise cells.error(0, columns[-1], problem)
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
