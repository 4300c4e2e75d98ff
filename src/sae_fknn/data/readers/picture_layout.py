"""Which folders above a picture are its split and its class, and which only wrap the others."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sae_fknn.data.readers.folders import SplitName, split_of, words_of
from sae_fknn.errors import UserError

_UNLABELLED = re.compile(
    r"(?:un|not|non)(?:label+ed|sorted|classified|categori[sz]ed|annotated|tagged)\w*"
    r"|(?:no|without|missing)(?:label|class)(?:e?s)?|to(?:be)?(?:label|sort|classify)\w*|unsup"
)
_TO_PREDICT = re.compile(r"pred|predict|predictions?|inference")
_PLAIN_FOLDER = re.compile(r"images?|imgs?|pictures|data")

Parts = tuple[str, ...]  # a picture's path below the folder that is read
Folders = dict[str, list[Parts]]


class Placed(NamedTuple):
    parts: Parts
    split: SplitName | None = None
    label: str | None = None  # empty if the picture was set aside as having none


def placed_pictures(base: Path, pictures: list[Parts]) -> list[Placed]:
    """In the order given."""

    def place(below: list[Parts], depth: int, split: SplitName | None, label: str | None) -> Iterator[Placed]:
        folders = _folders(below, depth)
        loose = [parts for parts in below if len(parts) == depth + 1]
        named = {name: inside for name, inside in folders.items() if not _says(_UNLABELLED, name)}
        are_splits = split is None and _are_splits(named, depth, in_class=label is not None)
        if label is not None and not are_splits:
            yield from (Placed(parts, split, label) for parts in below)
            return
        is_wrapper = (
            len(named) == 1 and not are_splits and _wraps(*next(iter(named.items())), depth + 1, split)
        )
        yield from (Placed(parts, split, label or ("" if are_splits else None)) for parts in loose)
        for name, inside in folders.items():
            if name not in named or (are_splits and _says(_TO_PREDICT, name) and not split_of(name)):
                yield from (Placed(parts, split, "") for parts in inside)
            elif not are_splits:
                yield from place(inside, depth + 1, split, None if is_wrapper and not loose else name)
            elif own_split := split_of(name):
                yield from place(inside, depth + 1, own_split, label)
            else:
                stray = base.joinpath(*inside[0][: depth + 1])
                raise UserError(f"{stray} lies beside the train and test folders. Move it into one, or away.")

    placed = {picture.parts: picture for picture in place(pictures, 0, None, None)}
    return [placed[parts] for parts in pictures]


def _folders(pictures: list[Parts], depth: int) -> Folders:
    folders = defaultdict(list)
    for parts in pictures:
        if len(parts) > depth + 1:
            folders[parts[depth]].append(parts)
    return folders


def _says(pattern: re.Pattern[str], name: str) -> bool:
    words = words_of(name)
    return any(
        pattern.fullmatch("".join(words[start : start + n])) for start in range(len(words)) for n in (1, 2, 3)
    )


def _are_splits(folders: Folders, depth: int, *, in_class: bool) -> bool:
    """A class may be called train, test_tube or valid, so the names alone do not settle it."""
    mentioned = {split_of(name) for name in folders}
    plain = {split_of(name, alone=True) for name in folders}
    nested = [name for name, inside in folders.items() if split_of(name) and _folders(inside, depth + 1)]
    if None not in mentioned:
        return bool(nested or len(mentioned) > 1 or (in_class and plain - {None}))
    if in_class:
        return {"train", "test"} <= plain
    return (
        {"train", "test"} <= plain
        or any(split_of(name, alone=True) in ("train", "test") for name in nested)
        or len({split_of(name) for name in nested}) > 1
    )


def _wraps(name: str, pictures: list[Parts], depth: int, split: SplitName | None) -> bool:
    """Whether a folder with no other beside it only leads to the classes or splits, and is not a class."""
    if _PLAIN_FOLDER.fullmatch(name.lower()) or (split and split_of(name) == split):
        return True
    folders = _folders(pictures, depth)
    if len(folders) != 1:
        return len(folders) > 1
    [(inner, inside)] = folders.items()
    if split is None and _are_splits(folders, depth, in_class=False):
        return True
    return bool(_folders(inside, depth + 1)) and _wraps(inner, inside, depth + 1, split)
