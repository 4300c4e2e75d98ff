"""What a column holds (numbers, words or dates), and its cells as one number each.

A column's notation is what a later file must agree with: `yes/no`, the order of a date, or a number's
unit, after a comma if that was its decimal mark.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sae_fknn.data.dataset import ColumnKind
from sae_fknn.data.labels import meaning
from sae_fknn.data.readers.tables.cells import Cells, Texts
from sae_fknn.data.readers.tables.dates import DATE, days_of
from sae_fknn.data.readers.tables.spelling import (
    ANSWERS,
    GAPS_AMONG_NUMBERS,
    Amount,
    amount,
    is_currency,
    is_sign,
)

YES_NO = "yes/no"
_MEANT_ANSWERS: dict[object, bool] = {**ANSWERS, 1: True, 0: False}  # type: ignore[dict-item]
_FEW = 12
_SAMPLE = 5000


class Feature(NamedTuple):
    values: np.ndarray
    notation: str = ""


def kind_of(cells: Cells, column: int) -> ColumnKind:
    """Stray words do not make words of a column: they are met when it is read."""
    if (numbers := cells.numbers(column)) is not None:
        return "number" if not np.isnan(numbers[0]) or not np.isnan(numbers).all() else "word"
    counts = _filled(cells, column)
    if _are_answers(counts):
        return "number"
    if not counts or cells.is_categorical(column):
        return "word"
    if sum(n for text, n in counts.items() if DATE.fullmatch(text)) >= 0.75 * counts.total():
        return "date"
    amounts = {text: found for text in counts if (found := amount(text))}
    words = [text for text in counts if text not in amounts]
    n_words = sum(counts[text] for text in words)
    if len(words) > _FEW and n_words > counts.total() / 10:
        return "word"  # codes, some of which have no letters
    if len(amounts) <= len(words) and n_words >= counts.total() / 2:
        return "word"
    units = _count_units(amounts.values(), map(counts.__getitem__, amounts))
    n_odd = n_words if all(map(is_sign, units)) else counts.total() - max(units.values())
    few_steps = len(amounts) <= _FEW and all(found.digits.isdigit() for found in amounts.values())
    return "word" if few_steps and n_odd >= max(2, counts.total() / 50) else "number"  # such as 2, 4, more


def read_column(cells: Cells, column: int, kind: ColumnKind, notation: str | None = None) -> Feature:
    """`notation` is the training data's, or None in the training data itself."""
    if kind == "word":
        return _words(cells, column, notation)
    if kind == "date":
        return _dates(cells, column, notation)
    values, notation = _numbers(cells, column, notation)
    if (fill := cells.options.fill_empty) is not None:
        values = np.where(np.isnan(values), fill, values)
    return Feature(values, notation)


def _filled(cells: Cells, column: int) -> Counter[str]:
    """How often each spelling occurs. Of very many, an even sample in sorted order stands for all."""
    texts = cells.texts(column)
    counts: Counter[str] = Counter()
    for text, count in zip(texts.distinct, texts.counts().tolist(), strict=True):
        if count and text.lower() not in GAPS_AMONG_NUMBERS:
            counts[text] += count
    if len(counts) <= _SAMPLE:
        return counts
    return Counter({text: counts[text] for text in sorted(counts)[:: len(counts) // _SAMPLE]})


def _are_answers(texts: Iterable[str]) -> bool:
    """Whether all say yes or no, in words if not in every cell."""
    meant = set()
    for text in texts:
        if (word := meaning(text)) not in _MEANT_ANSWERS:
            return False
        meant.add(word)
    letters = meant & set("yntf")
    # N beside F is more likely near and far than two ways to say no.
    return bool(meant & ANSWERS.keys()) and (letters not in ({"n", "f"}, {"y", "t"}) or meant != letters)


def _words(cells: Cells, column: int, notation: str | None) -> Feature:
    texts = cells.texts(column)
    meant = [meaning(text) for text in texts.distinct]
    if notation is None:
        found = {word for word in meant if word in ANSWERS}
        letters = {word for word in found if len(str(word)) == 1}
        both = {ANSWERS[str(word)] for word in found} == {True, False}
        notation = YES_NO if both and letters in (set(), {"y", "n"}, {"t", "f"}) else ""
    if notation == YES_NO:
        meant = [("yes" if ANSWERS[str(word)] else "no") if word in ANSWERS else word for word in meant]
    keys = [
        word if isinstance(word, str) else "{}/{}".format(*word.as_integer_ratio()) + "\0" for word in meant
    ]
    return Feature(np.array([_hashed(key) if key else np.nan for key in keys])[texts.codes], notation)


def _hashed(key: str) -> float:
    """48 bits, which float64 holds exactly."""
    digest = hashlib.blake2b(key.encode(errors="surrogatepass"), digest_size=6).digest()
    return float(int.from_bytes(digest, "big"))


def _dates(cells: Cells, column: int, notation: str | None) -> Feature:
    texts = cells.texts(column)
    spelt = [text if text.lower() not in GAPS_AMONG_NUMBERS else "" for text in texts.distinct]
    matches = [DATE.fullmatch(text) for text in spelt]
    unordered = list({match["day"]: match for match in matches if match and match["unordered"]}.values())
    order = cells.options.date_order or notation or ""
    if unordered and not order:
        day_first, month_first = (days_of([*unordered], order) for order in ("dmy", "mdy"))
        if day_first.count(None) != month_first.count(None):
            order = "dmy" if day_first.count(None) < month_first.count(None) else "mdy"
        elif day_first != month_first:
            order = "dmy" if "." in unordered[0]["day"] else ""  # nobody puts the month first with points
            if not order:
                text = next(m[0] for m, a, b in zip(unordered, day_first, month_first, strict=True) if a != b)
                _doubt(cells, column, texts, text, "could have its day or its month first", "date_order")
                cells.note(f"{cells.describe(column)} is read with the month first.")
                order = "mdy"
    problem = f"is not a date{f' in the order {order}' if order else ''}"
    remedy = "the `date_order` option" if unordered else "the `missing` option"
    values = _checked(
        cells, column, Texts(spelt, texts.codes), days_of(matches, order or "dmy"), problem, remedy
    )
    return Feature(values, order if unordered else "")


def _numbers(cells: Cells, column: int, notation: str | None) -> Feature:
    numbers = cells.numbers(column)
    if numbers is not None and not (notation or "").endswith("%") and not np.isinf(numbers).any():
        return Feature(numbers)
    texts = cells.texts(column)
    texts = Texts(
        ["" if text.lower() in GAPS_AMONG_NUMBERS else text for text in texts.distinct], texts.codes
    )
    if notation == YES_NO or _are_answers(filter(None, texts.distinct)):
        answers = [_MEANT_ANSWERS.get(meaning(text), np.nan) for text in texts.distinct]
        return Feature(np.array(answers, float)[texts.codes], YES_NO)
    amounts = [amount(text) for text in texts.distinct]
    decimal = "." if numbers is not None else _decimal(cells, column, texts, amounts, notation)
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
    remedy = "the `missing` option if it marks a gap"
    values = _checked(cells, column, texts, [value(found) for found in amounts], problem, remedy)
    return Feature(values, decimal.strip(".") + unit)


def _count_units(amounts: Iterable[Amount | None], counts: Iterable[int]) -> Counter[str]:
    units: Counter[str] = Counter()
    for found, count in zip(amounts, counts, strict=True):
        if found:
            units[found.unit] += count
    return units


def _unit(texts: Texts, amounts: list[Amount | None], notation: str | None) -> str:
    if notation is not None:
        return notation.removeprefix(",")
    units = _count_units(amounts, texts.counts().tolist())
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
    decimal = max(sorted(votes), key=votes.__getitem__) if votes else cells.decimal
    other = "." if decimal == "," or (decimal is None and not cells.point_is_usual) else ","
    doubtful = [text for text, found in marked.items() if other in found.digits and not found.decimal]
    if decimal is None and not doubtful:
        doubtful = [text for text in marked if "," in text]
    # Beside 1,5 alone, 1.234 may as well have come from another keyboard.
    grouped = any(other in found.digits and found.decimal == decimal for found in marked.values())
    if doubtful and (decimal is None or (votes and not grouped)):
        problem = "has a mark that could be decimal or between thousands"
        _doubt(cells, column, texts, doubtful[0], problem, "decimal` or the `thousands")
    return decimal or ("," if (notation or "").startswith(",") else ".")


def _doubt(cells: Cells, column: int, texts: Texts, text: str, problem: str, option: str) -> None:
    if not cells.lenient:
        row = int(np.argmax(texts.codes == texts.distinct.index(text)))
        raise cells.error(row, column, f"{text!r} {problem}. Set the `{option}` option.")


def _checked(
    cells: Cells, column: int, texts: Texts, values: list[float | None], problem: str, remedy: str
) -> np.ndarray:
    """Each row's value. A filled cell that has none is refused, or in a lenient table is a gap."""
    numbers = np.array(values, float)
    strays = (np.array([bool(text) for text in texts.distinct]) & ~np.isfinite(numbers))[texts.codes]
    if strays.any():
        row = int(strays.argmax())
        problem = f"{texts.distinct[texts.codes[row]][:40]!r} {problem}"
        if not cells.lenient:
            advice = f"Correct it, or set {remedy}. To train, `words` or `ignore` can take the whole column."
            raise cells.error(row, column, f"{problem}. {advice}")
        cells.note(
            f"in {cells.describe(column)}, {problem}. Such cells ({strays.sum():,}) are taken as gaps."
        )
    return np.where(strays, np.nan, numbers[texts.codes])
