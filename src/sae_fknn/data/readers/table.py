"""CSV and TSV tables."""

from pathlib import Path

import numpy as np

from sae_fknn.data.dataset import Schema
from sae_fknn.data.labels import labels_from_text
from sae_fknn.data.readers.arrays import compact, row_shape
from sae_fknn.data.readers.limits import check_size
from sae_fknn.data.readers.samples import Request, Samples
from sae_fknn.data.readers.table_cells import Cells
from sae_fknn.data.readers.table_columns import Roles, find_column, roles_for_model, roles_for_training
from sae_fknn.data.readers.table_layout import LABEL_NAMES, Layout, find_layout, is_number

_TOTAL_WORDS = {"total", "totals", "sum", "grand total", "average", "mean"}


def read_table(path: Path, request: Request) -> Samples:
    layout = find_layout(path, request)
    cells = Cells(path, layout, request.options, _likely_labels(layout, request))
    schema = request.schema
    roles = roles_for_model(cells, schema, request.labelled) if schema else roles_for_training(cells)
    check_size(path, cells.n_rows, len(roles.features))
    schema = schema or _schema(cells, roles)
    labels = None if roles.label is None else _labels(cells, roles.label)
    values = np.stack([cells.feature(column) for column in roles.features]).T
    return Samples(compact(values, schema), labels, None, schema)


def _likely_labels(layout: Layout, request: Request) -> set[int]:
    """Columns to keep as text. Any other that turns out to be the label costs a second pass."""
    label = request.options.label or (request.schema.label_column if request.schema else None)
    names = [label] if label else [*LABEL_NAMES, "first", "last"]
    found = {find_column(layout.header, layout.width, name) for name in names if request.labelled}
    words = {column for column, cell in enumerate(layout.first_rows[0].cells) if not is_number(cell)}
    return words | {column for column in found if column is not None}


def _schema(cells: Cells, roles: Roles) -> Schema:
    assert roles.label is not None
    n_features = len(roles.features)
    image_shape = row_shape(cells.path, cells.options.image_shape, n_features)
    if cells.layout.header is None:
        return Schema(n_features, None, _label_position(roles.label, roles.features), image_shape)
    return Schema(n_features, list(map(cells.name, roles.features)), cells.name(roles.label), image_shape)


def _label_position(label: int, features: list[int]) -> str:
    """As the `label` option would give it."""
    return "last" if label > features[-1] else "first" if label == 0 else str(label + 1)


def _labels(cells: Cells, column: int) -> np.ndarray:
    texts, case = cells.texts(column), cells.options.label_case
    if "" in texts:
        raise cells.error(texts.index(""), column, "the label is empty. Fill it in, or delete the row.")
    if texts[-1].casefold() in _TOTAL_WORDS and texts.count(texts[-1]) == 1:
        raise cells.error(len(texts) - 1, column, f"{texts[-1]!r} looks like a summary row. Delete it.")
    if case is None:
        spellings: dict[str, str] = {}
        for text in dict.fromkeys(texts):
            if (earlier := spellings.setdefault(text.lower(), text)) != text:
                raise cells.error(
                    texts.index(text),
                    column,
                    f"the labels {earlier!r} and {text!r} differ only in letter case. "
                    "Set the `label_case` option to lower (one class) or keep (two).",
                )
    return labels_from_text([text.lower() for text in texts] if case == "lower" else texts)
