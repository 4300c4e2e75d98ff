"""What counts as data inside a folder, and which split a name stands for."""

import re
from pathlib import Path
from typing import Literal

TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".txt", ".data", ".dat"}
_SYSTEM_NAMES = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__", "@eadir", "$recycle.bin", "icon\r"}
_NOTES = re.compile(r"(readme|licen[cs]e|copying|notice)(\.(md|txt|rst|html|pdf))?|.*\.(md|dvc)", re.I)
SplitName = Literal["train", "validation", "test"]
_FILLER = "(?:data|sets?|splits?|images?|imgs?|pics|pictures|files|folder|dir|labels?|[xy])*"
_SPLIT_WORDS: dict[SplitName, re.Pattern[str]] = {
    "train": re.compile(f"{_FILLER}train(?:ing|val)?{_FILLER}"),
    "test": re.compile(f"{_FILLER}(?:test(?:ing)?|holdout|heldout){_FILLER}"),
    "validation": re.compile(f"{_FILLER}(?:val|valid|validate|validation|dev|eval|evaluation){_FILLER}"),
}


def words_of(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def split_of(name: str, *, alone: bool = False) -> SplitName | None:
    """The split that a name mentions, as `seg_train` does. With `alone` it must say nothing else."""
    joined = "".join(words_of(name))
    words = [joined] if alone else [joined, *words_of(name)]
    found = [split for split, pattern in _SPLIT_WORDS.items() if any(map(pattern.fullmatch, words))]
    return found[0] if found and found[:2] != ["train", "test"] else None


def entries(folder: Path) -> list[Path]:
    """What a folder holds, less hidden and system files and notes. 2.png sorts before 10.png."""
    paths = [path for path in folder.iterdir() if not _is_clutter(path)]
    return sorted(paths, key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(20), path.name), path.name))


def _is_clutter(path: Path) -> bool:
    name = path.name
    if name.startswith((".", "~$")) or name.lower() in _SYSTEM_NAMES:
        return True
    return bool(_NOTES.fullmatch(name)) and path.is_file()
