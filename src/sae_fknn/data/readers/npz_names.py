"""Which arrays of an .npz file are the values and the labels of each split."""

import logging
import math
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from sae_fknn.data.readers.folders import SplitName, split_of, words_of
from sae_fknn.errors import UserError

_log = logging.getLogger(__name__)
_VALUES = re.compile(r"|xs?|data|images?|imgs?|pictures|pixels|features?|feats|inputs?|samples")
_LABELS = re.compile(r"ys?|(?:class)?labels?|lbls?|targets?|class(?:es)?|outputs?")
_SPLIT_WORD = re.compile(
    r"train(?:ing)?|test(?:ing)?|holdout|e?val(?:id(?:ation)?)?|dev|(?<=^[xy])(?:tr|te|va)$"
)
_ABBREVIATIONS: dict[str, SplitName] = {"tr": "train", "te": "test", "va": "validation"}
_ADVICE = "Save it with numpy.savez(file, X=values, y=labels), and any other split as X_val or X_test."

Shapes = dict[str, tuple[int, ...]]


class Part(NamedTuple):
    values: str
    labels: str | None


def named_parts(path: Path, shapes: Shapes) -> dict[SplitName, Part]:
    by_split: dict[SplitName | None, dict[str, str]] = defaultdict(dict)
    for name in shapes:
        split, rest = _parsed(name)
        by_split[split][name] = rest
    parts: dict[SplitName, Part] = {}
    for split in sorted(by_split, key=lambda split: split is None):  # X_train comes before a plain X
        if (split or "train") not in parts and (part := _part(path, by_split[split], shapes)):
            parts[split or "train"] = part
    if not parts:
        raise UserError(f"{path} has no array named X (it has {', '.join(shapes) or 'none'}). {_ADVICE}")
    used = {name for part in parts.values() for name in part}
    lengths = {shapes[part.values][:1] for part in parts.values()}
    if unused := [
        name for name, shape in shapes.items() if name not in used and (len(shape) > 1 or shape in lengths)
    ]:
        _log.warning("%s: left out the arrays %s.", path, ", ".join(unused))
    return parts


def _parsed(name: str) -> tuple[SplitName | None, str]:
    """The split that a name mentions, and the rest of the name."""
    letters = "".join(words_of(name))
    if (found := _SPLIT_WORD.search(letters)) is None:
        return None, letters or name
    rest = (letters[: found.start()] + letters[found.end() :]).replace("set", "")
    # "values" and "interval" mention no split.
    if split_of(name) or _VALUES.fullmatch(rest) or _LABELS.fullmatch(rest):
        return _ABBREVIATIONS.get(found[0]) or split_of(found[0]), rest
    return None, letters


def _part(path: Path, names: dict[str, str], shapes: Shapes) -> Part | None:
    """`names` gives what each of one split's names says beside the split."""
    vectors = [name for name in names if shapes[name] and shapes[name][1:] in ((), (1,))]
    labels = [name for name in names if _LABELS.fullmatch(names[name])]
    values = [name for name in names if _VALUES.fullmatch(names[name])]
    values = values or [name for name in names if len(shapes[name]) > 1 and name not in vectors + labels]
    if not values:
        return None
    # scikit-learn's data sets hold their pictures twice, flat and shaped.
    if sorted(names[name] for name in values) == ["data", "images"] and (
        len({math.prod(shapes[name]) for name in values}) == 1
    ):
        values = [max(values, key=lambda name: len(shapes[name]))]
    chosen = _only(path, [name for name in values if names[name] == "x"] or values, "values")
    labels = labels or [name for name in vectors if names[name] == "arr"]  # as savez(file, X, y) names it
    matching = [name for name in labels if shapes[name][:1] == shapes[chosen][:1]]
    labels = [name for name in labels if names[name] == "y"] or matching or labels
    return Part(chosen, _only(path, labels, "labels") if labels else None)


def _only(path: Path, candidates: list[str], role: str) -> str:
    candidates = [name for name in candidates if not name[-1:].isdigit()] or candidates  # X before X2
    if len(candidates) > 1:
        raise UserError(f"{path}: any of {', '.join(candidates)} could be the {role}. {_ADVICE}")
    return candidates[0]
