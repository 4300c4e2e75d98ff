"""A column of numbers, read one way throughout: with one decimal mark and in one unit."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from sae_fknn.data.readers.tables.cells import Cells, Texts
from sae_fknn.data.readers.tables.spelling import ANSWERS, Amount, amount, are_answers, is_currency, is_sign
from sae_fknn.data.words import meaning

YES_NO = "yes/no"


def read_numbers(cells: Cells, column: int, notation: str | None) -> tuple[np.ndarray, str]:
    values, found = cells.numbers(column), ""
    if values is None or (notation or "").endswith("%") or np.isinf(values).any():
        values, found = _from_text(cells, column, notation)
    fill = cells.options.fill_empty
    return values if fill is None else np.where(np.isnan(values), fill, values), found


def _from_text(cells: Cells, column: int, notation: str | None) -> tuple[np.ndarray, str]:
    texts = cells.value_texts(column)
    if notation == YES_NO or are_answers(texts.distinct):
        meant = map(meaning, texts.distinct)
        answers = [ANSWERS.get(word, np.nan) if isinstance(word, str) else word for word in meant]
        return np.array(answers, float)[texts.codes], YES_NO
    amounts = [amount(text) for text in texts.distinct]
    decimal = _decimal(cells, column, texts, amounts, notation) if cells.numbers(column) is None else "."
    unit = _unit(texts, amounts, notation)

    def value(found: Amount | None) -> float | None:
        if found is None or (number := found.value(decimal)) is None:
            return None
        if found.unit == unit or (is_sign(found.unit) and not unit and notation is not None):
            return number
        # Without its sign, 12 could be 12% or 1200%.
        bare = abs(number) <= 1 if unit == "%" else notation is not None or is_currency(unit) or number == 0
        return number if bare and not found.unit else None

    problem = f"is not a finite number{f' in {unit}' if unit else ''}"
    problem += " with a decimal comma" if decimal == "," else ""
    values = cells.spread(column, texts, [value(found) for found in amounts], problem, "missing")
    return values, decimal.strip(".") + unit


def count_units(amounts: Iterable[Amount | None], counts: Iterable[int]) -> Counter[str]:
    units: Counter[str] = Counter()
    for found, count in zip(amounts, counts, strict=True):
        if found:
            units[found.unit] += count
    return units


def _unit(texts: Texts, amounts: list[Amount | None], notation: str | None) -> str:
    if notation is not None:
        return notation.removeprefix(",")
    units = count_units(amounts, texts.counts().tolist())
    signs = [unit for unit in units if unit and is_currency(unit)]
    return max(signs or units, key=units.__getitem__, default="")


def _decimal(
    cells: Cells, column: int, texts: Texts, amounts: list[Amount | None], notation: str | None
) -> str:
    """A column's own numbers decide, then the rest of its table."""
    given = cells.options.decimal_mark
    marked = {
        text: found
        for text, found in zip(texts.distinct, amounts, strict=True)
        if found and ("," in found.digits or "." in found.digits)
    }
    if given or not marked:
        return given or "."
    votes = Counter(mark for found in marked.values() if (mark := found.decimal))
    decimal = max(votes, key=votes.__getitem__) if votes else cells.decimal
    other = "." if decimal == "," or (decimal is None and not cells.point_is_usual) else ","
    doubtful = [text for text, found in marked.items() if other in found.digits and not found.decimal]
    if decimal is None and not doubtful:
        doubtful = [text for text, found in marked.items() if "," in text or is_currency(found.unit)]
    # Beside 1,5 alone, 1.234 may as well have come from another keyboard.
    grouped = any(other in found.digits and found.decimal == decimal for found in marked.values())
    if doubtful and (decimal is None or (votes and not grouped)):
        problem = "could have decimals or thousands. Set the `decimal` or the `thousands` option"
        cells.doubt(column, texts, doubtful[0], problem)
    return decimal or ("," if (notation or "").startswith(",") else ".")
