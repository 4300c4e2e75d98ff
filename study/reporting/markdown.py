"""Markdown in which a user's text stays text."""

import re
from collections.abc import Iterable, Sequence
from typing import Any


def escaped(value: Any) -> str:
    text = " ".join(str(value).split())
    # Hosts find formulas after they read escapes, so only a code span is safe from them.
    if "$" in text and "\\|" not in text:
        fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
        return f"{fence} {text} {fence}".replace("|", "\\|")
    return re.sub(r"([\\`*_\[\]<>|&~#!:@$])", r"\\\1", text)


def table(header: Sequence[str], rows: Iterable[Sequence[Any]], right: Iterable[int] = ()) -> str:
    """Cells are Markdown already. `right` lists the columns of numbers."""
    numbers = set(right)
    rule = ["--:" if column in numbers else "---" for column in range(len(header))]
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in (header, rule, *rows))


def code_list(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
