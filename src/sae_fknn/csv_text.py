"""A user's text, made safe to write to a CSV file."""

import re

_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")


def not_a_formula(text: str) -> str:
    """With an apostrophe in front, if a spreadsheet would run it."""
    return f"'{text}" if _FORMULA_START.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text
