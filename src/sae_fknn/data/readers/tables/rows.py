"""From a table's cells to samples."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from sae_fknn.data.dataset import Schema
from sae_fknn.data.readers.arrays import compact, row_shape
from sae_fknn.data.readers.limits import check_size
from sae_fknn.data.readers.samples import Request, Samples
from sae_fknn.data.readers.tables.cells import Cells
from sae_fknn.data.readers.tables.ids import could_be_id, is_empty, is_named_as_id, n_distinct
from sae_fknn.data.readers.tables.kinds import read_column
from sae_fknn.data.readers.tables.label import is_text, read_labels
from sae_fknn.data.readers.tables.matching import roles_for_model
from sae_fknn.data.readers.tables.roles import Roles, roles_for_training
from sae_fknn.errors import UserError


def samples_from_cells(
    cells: Cells, request: Request, test_header: Callable[[], list[str] | None] = lambda: None
) -> Samples:
    schema = request.schema
    if schema:
        roles = roles_for_model(cells, schema, request.labelled)
    else:
        roles = roles_for_training(cells, request.labelled, test_header)
    check_size(cells.source, cells.n_rows, len(roles.features))
    labels = np.full(cells.n_rows, None) if request.labelled else None
    if roles.label is not None:
        labels = read_labels(cells, roles.label)
    values = np.empty((cells.n_rows, len(roles.features)))
    notations = []
    for position, (column, kind) in enumerate(roles.features.items()):
        trained = None if schema is None else schema.notations[position] if schema.notations else ""
        values[:, position], notation = read_column(cells, column, kind, trained)
        notations.append(notation)
    schema = schema or _schema(cells, roles, notations)
    return Samples(compact(values, schema), labels, None, schema, _ids(cells, roles))


def _schema(cells: Cells, roles: Roles, notations: list[str]) -> Schema:
    features, kinds = list(roles.features), list(roles.features.values())
    image_shape = row_shape(Path(cells.source), cells.options.image_shape, len(features))
    if image_shape and (odd := [column for column in features if roles.features[column] != "number"]):
        raise UserError(f"{cells.source}: {cells.describe(odd[0])} holds no pixels, as `image_shape` needs.")
    others = set(roles.others)
    skipped = [position for position, column in enumerate(sorted([*features, *others])) if column in others]
    return Schema(
        len(features),
        list(map(cells.name, features)) if cells.header else None,
        None if roles.label is None else _label_column(cells, roles.label, features),
        image_shape,
        kinds=None if set(kinds) == {"number"} else kinds,
        notations=notations if any(notations) else None,
        skipped=skipped or None,
    )


def _label_column(cells: Cells, label: int, features: list[int]) -> str:
    """As the `label` option would give it."""
    if cells.header:
        return cells.name(label)
    return "last" if label > features[-1] else "first" if label == 0 else str(label + 1)


def _ids(cells: Cells, roles: Roles) -> dict[str, list[str]]:
    """The unused columns that are named as ids, or else the first that tells all rows apart."""
    if cells.lenient:
        return {}
    columns = [
        column for column in roles.others if is_named_as_id(cells, column) and not is_empty(cells, column)
    ]
    for column in roles.others:
        if not columns and (is_text(cells, column) or could_be_id(cells, column, is_first=True)):
            columns = [column] if n_distinct(cells, column) == cells.n_rows else []
    return {cells.name(column) or "id": cells.written(column).tolist() for column in columns}
