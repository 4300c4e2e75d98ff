"""What a column holds (numbers, words or dates), and its cells as one number each.

A column's notation is what a later file must agree with: `yes/no`, the order of a date, or a number's
unit, after a comma if that was its decimal mark.
"""

import hashlib
from collections import Counter

import numpy as np

from sae_fknn.data.dataset import ColumnKind
from sae_fknn.data.readers.tables.cells import Cells
from sae_fknn.data.readers.tables.dates import DATE, read_dates
from sae_fknn.data.readers.tables.numbers import YES_NO, count_units, read_numbers
from sae_fknn.data.readers.tables.spelling import ANSWERS, amount, are_answers, is_sign
from sae_fknn.data.words import letters_agree, meaning

_FEW = 12
_SAMPLE = 5000


def kind_of(cells: Cells, column: int) -> ColumnKind:
    """Stray words do not make words of a column: they are met when it is read."""
    if cells.numbers(column) is not None or are_answers(cells.texts(column).distinct):
        return "number"
    if cells.is_categorical(column) or not (counts := _spellings(cells, column)):
        return "word"
    total = counts.total()
    if sum(n for text, n in counts.items() if DATE.fullmatch(text)) >= 0.75 * total:
        return "date"
    amounts = {text: found for text in counts if (found := amount(text))}
    units = count_units(amounts.values(), map(counts.__getitem__, amounts))
    n_words, n_worded = len(counts) - len(amounts), total - units.total()
    if len(amounts) <= n_words and n_worded >= total / 2:
        return "word"
    all_whole = all(found.digits.isdigit() for found in amounts.values())
    n_letters = sum(len(unit) == 1 and unit.isalpha() for unit in units)
    if all_whole and ((n_words > _FEW and n_worded > total / 10) or len(units) > _FEW or n_letters > 4):
        return "word"  # codes, such as tickets and seats
    n_odd = n_worded if all(map(is_sign, units)) else total - max(units.values())
    # Steps such as 2, 4, more. It takes more words to show that fractions are names, as versions are.
    enough = max(2, total / 50) if all_whole else max(10, total / 5)
    return "word" if len(amounts) <= _FEW and n_odd >= enough else "number"


def is_mostly_numbers(cells: Cells, column: int) -> bool:
    counts = _spellings(cells, column)
    return sum(n for text, n in counts.items() if amount(text)) > counts.total() / 2


def read_column(cells: Cells, column: int, kind: ColumnKind, notation: str | None) -> tuple[np.ndarray, str]:
    """Its values and its notation. `notation` is the training data's, or None in the training data itself."""
    return {"number": read_numbers, "date": read_dates, "word": _read_words}[kind](cells, column, notation)


def _spellings(cells: Cells, column: int) -> Counter[str]:
    """How often each occurs. Of very many, an even sample in sorted order stands for all."""
    texts = cells.value_texts(column)
    counts = sorted(pair for pair in zip(texts.distinct, texts.counts().tolist(), strict=True) if all(pair))
    sample: Counter[str] = Counter()
    for text, count in counts[:: max(1, len(counts) // _SAMPLE)]:
        sample[text] += count
    return sample


def _read_words(cells: Cells, column: int, notation: str | None) -> tuple[np.ndarray, str]:
    texts = cells.texts(column)
    meant = [meaning(text) for text in texts.distinct]
    if notation is None:
        found = set(meant) & ANSWERS.keys()
        answered = found & {"yes", "no", "true", "false"} or found in ({"y", "n"}, {"t", "f"})
        notation = YES_NO if answered and letters_agree(found) else ""
    if notation == YES_NO:
        meant = [("yes" if ANSWERS[str(word)] else "no") if word in ANSWERS else word for word in meant]
    keys = [word if isinstance(word, str) else "\0{}/{}".format(*word.as_integer_ratio()) for word in meant]
    return np.array([_hashed(key) if key else np.nan for key in keys])[texts.codes], notation


def _hashed(key: str) -> float:
    """48 bits, which float64 holds exactly."""
    digest = hashlib.blake2b(key.encode(errors="surrogatepass"), digest_size=6).digest()
    return float(int.from_bytes(digest, "big"))
