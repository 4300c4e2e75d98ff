"""What counts as data inside a folder."""

import re
from pathlib import Path

TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".txt", ".data", ".dat"}
_SYSTEM_NAMES = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__", "icon\r"}
_NOTES = re.compile(r"(readme|licen[cs]e|copying|notice)(\.(md|txt|rst|html|pdf))?|.*\.(md|dvc)", re.I)


def entries(folder: Path) -> list[Path]:
    """What a folder holds, less hidden and system files and notes. 2.png sorts before 10.png."""
    paths = [path for path in folder.iterdir() if not _is_clutter(path)]
    return sorted(paths, key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(20), path.name), path.name))


def _is_clutter(path: Path) -> bool:
    name = path.name
    if name.startswith((".", "~$")) or name.lower() in _SYSTEM_NAMES:
        return True
    return bool(_NOTES.fullmatch(name)) and path.is_file()
