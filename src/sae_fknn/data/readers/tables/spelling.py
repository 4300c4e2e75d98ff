"""How gaps, numbers, answers and column names are spelt."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from sae_fknn.data.words import YES_OR_NO, letters_agree, meaning, plain_text

LABEL_NAMES = {"label", "labels", "class", "target", "category", "species", "digit", "diagnosis", "outcome"}
ANSWERS = (
    YES_OR_NO
    | dict.fromkeys(("on", "ja", "wahr", "oui", "vrai", "sí", "verdadero"), True)
    | dict.fromkeys(("off", "nein", "falsch", "non", "faux", "falso"), False)
)

_CURRENCY = (
    r"(?:[A-Z]{0,2}\$|[£¢¥฿₠-₿]|Rs\.?|kr\.?|zł|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|SEK|NOK|DKK|PLN)"
)
_AMOUNT = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+–])?(?:(?P<currency>{_CURRENCY}) ?(?P<late_sign>-)?)? ?"
    r"(?P<digits>\d+(?:[.,]\d*)?|[.,]\d+"
    # In thousands, or as in India: 12,34,567.
    r"|\d{1,3}(?P<group>[.,' ])(?:\d{3}(?P=group)|(?<=,)\d\d,)*\d{3}(?:(?!(?P=group))[.,]\d*)?)"
    r"(?P<exponent>[eE][-+]?\d+)?"
    rf" ?(?P<unit>{_CURRENCY}|[%‰]|° ?[CF]?|[^\W\d_]{{1,12}}(?:[/ .]{{1,2}}[^\W\d_]{{1,6}})?[23.]?)?"
    r"(?(open)\)|(?P<end_sign>-)?)"
)
_ONE_GROUP = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[1-9]\d{0,2}(\D\d{2,3})*\D\d{3}")


class Amount(NamedTuple):
    """A number as it was written."""

    sign: str
    digits: str  # with their marks
    exponent: str
    unit: str

    @property
    def decimal(self) -> str | None:
        """The decimal mark that it proves. 1,234 proves none."""
        digits = self.digits
        last = max(digits.rfind("."), digits.rfind(","))
        if last < 0:
            return None
        if _ONE_GROUP.fullmatch(digits) and not self.exponent:
            return "." if self.unit in ("$", "£") else None
        return digits[last] if digits.count(digits[last]) == 1 else ".,".replace(digits[last], "")

    def value(self, decimal: str) -> float | None:
        """None if its marks do not fit `decimal`."""
        whole, _, fraction = self.digits.partition(decimal)
        if whole and not whole.isdigit():
            if not _GROUPED.fullmatch(whole):
                return None
            whole = re.sub(r"\D", "", whole)
        if fraction and not fraction.isdigit():
            return None
        exponent = self.exponent or ("e-2" if self.unit == "%" else "")
        return float(f"{self.sign}{whole}.{fraction}{exponent}")


def amount(text: str) -> Amount | None:
    if not (match := _AMOUNT.fullmatch(plain_text(text))):
        return None
    opened, sign, currency, late_sign, digits, _, exponent, unit, end_sign = match.groups("")
    negative = opened or late_sign or end_sign or sign not in ("", "+")
    unit = unit.removesuffix("s") if len(unit) > 3 else unit  # 1 year, 2 years
    return Amount("-" if negative else "", digits, exponent, currency + unit)


def is_number(text: str) -> bool:
    """With no unit but a currency or per cent sign."""
    found = amount(text)
    return found is not None and is_sign(found.unit)


def is_sign(unit: str) -> bool:
    return unit in ("", "%") or is_currency(unit)


def is_currency(unit: str) -> bool:
    return re.fullmatch(_CURRENCY, unit) is not None


def are_answers(texts: Iterable[str]) -> bool:
    """Whether all say yes or no, in words if not in every cell."""
    meant = set()
    for text in filter(None, texts):
        if (word := meaning(text)) not in ANSWERS and word not in (0, 1):
            return False
        meant.add(word)
    return bool(meant & ANSWERS.keys()) and (letters_agree(meant) or not meant <= set("yntf"))


def proven_decimals(texts: Iterable[str]) -> Iterable[str]:
    amounts = (amount(text) for text in texts if "," in text or "." in text)
    return (mark for found in amounts if found and (mark := found.decimal))


def name_key(name: str) -> str:
    """Names that differ only in letter case or spacing have one key."""
    return re.sub(r"[\s_\ufeff\u200b]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()


def listed(names: list[str]) -> str:
    return ", ".join(map(repr, names[:8])) + (f" and {len(names) - 8:,} more" if len(names) > 8 else "")
