"""Which columns of a table are the features, which is the label, and which are neither."""

import logging
import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from sae_fknn.data.dataset import Schema
from sae_fknn.data.readers.table_cells import Cells
from sae_fknn.data.readers.table_layout import EMPTY_WORDS, LABEL_NAMES, is_number, name_key
from sae_fknn.errors import UserError
from sae_fknn.spec.data import Column

_log = logging.getLogger(__name__)
_ID_NAME = re.compile(
    r"(?i:|#|id|idx|index|key|uu?id|no\.?|nr\.?|row ?(id|names?|number)?|unnamed: ?\d+|.*[ _.-]id|id[ _.-].*)"
    r"|.*[a-z]I[dD]"
)


class Roles(NamedTuple):
    features: list[int]
    label: int | None


def find_column(header: list[str] | None, width: int, wanted: Column) -> int | None:
    """A name wins over a position."""
    text = str(wanted).strip()
    names = header or []
    for spelling in (str, name_key):
        if spelling(text) in (spelt := [spelling(name) for name in names]):
            return spelt.index(spelling(text))
    position = {"first": "1", "last": "-1"}.get(text.lower(), text)
    if re.fullmatch(r"-?\d{1,9}", position) and 1 <= abs(int(position)) <= width:
        return int(position) - 1 if int(position) > 0 else width + int(position)
    return None


def roles_for_training(cells: Cells) -> Roles:
    columns = _columns_in_use(cells, strict=True)
    label = _chosen(cells, cells.options.label, "label")
    kept = {_chosen(cells, wanted, "keep") for wanted in cells.options.keep}
    columns = [c for c in columns if c != label and (c in kept or not _is_id(cells, c, c == columns[0]))]
    if label is None:
        label = _guess_label(cells, columns)
    features = [column for column in columns if column != label]
    if cells.layout.header:
        _by_name(cells, [*features, label], [cells.name(column) for column in [*features, label]])
    return Roles(features, label)


def roles_for_model(cells: Cells, schema: Schema, labelled: bool) -> Roles:
    columns = _columns_in_use(cells, strict=False)
    header, option = cells.layout.header, cells.options.label
    label = _chosen(cells, option, "label") if labelled else None
    if header and schema.columns:
        features = _by_name(cells, columns, schema.columns)
        if labelled and label is None:
            label = _by_name(cells, columns, [schema.label_column or "label"], "label")[0]
        if label in features:
            raise UserError(f"{cells.path}: {cells.describe(label or 0)} is a feature, so not the `label`.")
        return Roles(features, label)

    if len(columns) > schema.n_features and header:
        columns = [c for c in columns if c == label or not _ID_NAME.fullmatch(cells.name(c))]
    if len(columns) == schema.n_features + 1 and label is None:
        remembered = None if schema.columns else schema.label_column
        label = find_column(header, _used_width(cells), option if option is not None else remembered or "?")
        if (
            label is None
            or label not in columns
            or (option is None and not _fits_as_label(cells, columns, label))
        ):
            label = _guess_label(cells, columns)
    features = [column for column in columns if column != label]
    if len(features) != schema.n_features or (labelled and label is None):
        raise UserError(
            f"{cells.path} has {len(columns):,} columns, and the training data has {schema.n_features:,} "
            f"features{' and a label' if labelled else ''}. Check the `header`, `label` and `ignore` options."
        )
    return Roles(features, label if labelled else None)


def _is_padding(cells: Cells, column: int) -> bool:
    rows = cells.layout.first_rows
    if cells.name(column) or any(column < len(row.cells) and row.cells[column] for row in rows):
        return False
    return bool(cells.empty(column).all())


def _used_width(cells: Cells) -> int:
    return next(n for n in range(cells.layout.width, 0, -1) if not _is_padding(cells, n - 1))


def _columns_in_use(cells: Cells, *, strict: bool) -> list[int]:
    header, width = cells.layout.header, _used_width(cells)
    ignored = {
        _chosen(cells, wanted, "ignore") if strict else find_column(header, width, wanted)
        for wanted in cells.options.ignore
    }
    return [column for column in range(width) if column not in ignored and not _is_padding(cells, column)]


def _chosen(cells: Cells, wanted: Column | None, option: str) -> int | None:
    if wanted is None:
        return None
    header, width = cells.layout.header, _used_width(cells)
    if (column := find_column(header, width, wanted)) is None:
        names = f" or a name ({_listed(header)})" if header else ""
        raise UserError(
            f"{cells.path} has no column {wanted!r}. "
            f"The `{option}` option takes a position from 1 to {width}{names}."
        )
    return column


def _by_name(cells: Cells, columns: list[int], names: list[str], option: str = "header") -> list[int]:
    exact, loose = defaultdict(list), defaultdict(list)
    for column in columns:
        exact[cells.name(column)].append(column)
        loose[name_key(cells.name(column))].append(column)
    matches = [exact[name] or loose[name_key(name)] for name in names]
    if missing := [name for name, match in zip(names, matches, strict=True) if not match]:
        raise UserError(
            f"{cells.path} lacks the training data's column {_listed(missing)}. "
            f"Add or rename it, or check the `{option}` option."
        )
    found = [column for match in matches for column in match]
    if len(found) != len(names) or len(set(found)) != len(found):
        twice = next(c for c in found if found.count(c) > 1 or len(loose[name_key(cells.name(c))]) > 1)
        raise UserError(
            f"{cells.path}: the name of {cells.describe(twice)} fits more than one column. "
            "Rename one, or give its position to the `ignore` option."
        )
    return found


def _is_id(cells: Cells, column: int, is_first: bool) -> bool:
    """True if both the name and the values say so. Where only one of them does, the user must say."""
    if cells.layout.header and _ID_NAME.fullmatch(cells.name(column)):
        if name_key(re.sub(r"(?i)id$", "", cells.name(column))) in LABEL_NAMES:
            return False
        numbers = cells.numbers(column)
        if not np.any(numbers > np.floor(numbers)) and len(set(cells.texts(column))) == cells.n_rows:
            _log.warning("%s: %s is an id, so it is left out.", cells.path, cells.describe(column))
            return True
    elif not _counts_rows(cells, column, is_first):
        return False
    raise UserError(
        f"{cells.path}: {cells.describe(column)} looks like an id or a row number. "
        "Leave it out with the `ignore` option, or make it a feature with the `keep` option."
    )


def _counts_rows(cells: Cells, column: int, is_first: bool) -> bool:
    """Whole numbers, all different, in enough rows and in enough order that chance is unlikely."""
    numbers, n_rows = cells.numbers(column), cells.n_rows
    if n_rows < (5 if is_first else 10) or not _whole_and_distinct(numbers):
        return False
    rising = np.all(numbers[1:] > numbers[:-1])
    return bool(np.ptp(numbers) == n_rows - 1 or (n_rows >= 20 and (rising or is_first)))


def _whole_and_distinct(numbers: np.ndarray) -> bool:
    return all(_whole(part) and len(np.unique(part)) == len(part) for part in (numbers[:300], numbers))


def _whole(numbers: np.ndarray) -> bool:
    return bool(np.isfinite(numbers).all() and (numbers == numbers.round()).all())


def _is_text(cells: Cells, column: int) -> bool:
    """Words, as opposed to numbers that are missing or spelt in another way."""
    if np.isnan(cells.numbers(column)).mean() <= 0.5:
        return False
    distinct = set(cells.texts(column))
    return any(not is_number(text) and text.lower() not in EMPTY_WORDS for text in distinct)


def _fits_as_label(cells: Cells, columns: list[int], label: int) -> bool:
    """False if the one column too many is more likely another: text, or an id in front."""
    others = [column for column in columns if column != label]
    if _is_text(cells, label) or cells.empty(label).all():
        return True
    if any(_is_text(cells, column) for column in others) or _counts_rows(cells, others[0], is_first=True):
        return False
    return _whole(cells.numbers(label))


def _looks_like_classes(cells: Cells, column: int) -> bool:
    numbers = cells.numbers(column)
    return _whole(numbers) and 2 <= len(np.unique(numbers)) <= max(2, min(cells.n_rows / 3, 1000))


def _guess_label(cells: Cells, columns: list[int]) -> int:
    named = [column for column in columns if name_key(cells.name(column)) in LABEL_NAMES]
    candidates = named or [column for column in columns if _is_text(cells, column)]
    if not candidates:
        ends = sorted({*columns[:1], *columns[-1:]})
        candidates = [column for column in ends if _looks_like_classes(cells, column)]
        candidates = [column for column in candidates if name_key(cells.name(column)) == "y"] or candidates
    elif not named and columns[-1] not in candidates and _looks_like_classes(cells, columns[-1]):
        candidates.append(columns[-1])  # the text may be a feature such as a colour
    if len(candidates) != 1:
        choices = " or ".join(map(cells.describe, candidates[:4]))
        problem = f"the label could be {choices}" if candidates else "no column looks like a label"
        raise UserError(
            f"{cells.path}: {problem}. Set the `label` option to its name or its position from 1."
        )
    if not named and not _is_text(cells, candidates[0]):
        _log.warning("%s: taking %s as the label.", cells.path, cells.describe(candidates[0]))
    return candidates[0]


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names[:8])) + (f" and {len(names) - 8:,} more" if len(names) > 8 else "")
