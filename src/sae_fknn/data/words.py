"""When two spellings are one word, one number or one answer."""

import re
import unicodedata
from decimal import Decimal
from typing import Any

NUMBER = re.compile(r"(?!.{400})[-+]?(\d+(\.\d*|,\d\d?)?|\.\d+)(e[-+]?\d{1,3})?", re.I | re.A)
GAPS = {"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"}
# Among words, these are words like any other.
GAPS_AMONG_NUMBERS = GAPS | {
    *("none", "nil", "missing", "unknown", "n.a.", "nat", ".", "-", "--", "–", "—"),
    *("#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"),
}
YES_OR_NO = {
    "yes": True,
    "no": False,
    "true": True,
    "false": False,
    "y": True,
    "n": False,
    "t": True,
    "f": False,
}
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_PLAIN = _FULL_WIDTH | dict.fromkeys((0x200B, 0x2060, 0xFEFF)) | {ord("−"): ord("-"), ord("’"): ord("'")}


def plain_text(text: str) -> str:
    """In one Unicode form, and without stray spaces."""
    return " ".join(
        (text if text.isascii() else unicodedata.normalize("NFC", text).translate(_PLAIN)).split()
    )


def meaning(cell: Any) -> Decimal | str:
    """Equal for one number (7, "7", 7.0), and for one word in any letter case or with a full stop."""
    text = plain_text(str(cell))
    if NUMBER.fullmatch(text):
        return Decimal(text.replace(",", "."))
    return text.casefold().removesuffix(".") or text


def letters_agree(words: set[Any]) -> bool:
    """Whether Y, N, T and F can stand for answers. N beside F is more likely near and far."""
    return not {"n", "f"} <= words and not {"y", "t"} <= words
