"""Read a file for a model, as its training data was read."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sae_fknn.data.readers.read import read_for_model
from sae_fknn.data.readers.samples import Samples
from sae_fknn.errors import UserError
from sae_fknn.model.file import Model
from sae_fknn.spec.data import ReadOptions

_log = logging.getLogger(__name__)
# What a cell means cannot be detected, so these carry over. A layout must not: skip_rows, for one, would drop
# rows of a file that has no title.
_MEANINGS = {"decimal", "thousands", "fill_empty", "label_case", "missing", "unlabeled"}
_IN_SCHEMA = {"image_shape", "keep", "words"}


def meanings_of(model: Model) -> dict[str, Any]:
    # Without column names, only `ignore` tells which columns are the features.
    carried = _MEANINGS if model.schema.columns else _MEANINGS | {"ignore"}
    return {name: value for name, value in model.read_options.items() if name in carried}


def read_like_training(
    path: Path | str, model: Model, given: Mapping[str, Any], *, labelled: bool, to_learn: bool = False
) -> Samples:
    inherited = {name: value for name, value in meanings_of(model).items() if name not in given}
    stored = {
        name: value
        for name, value in model.read_options.items()
        if name not in {*given, *inherited, *_IN_SCHEMA}
    }
    options = ReadOptions.parse({**inherited, **given}, "")
    try:
        samples = read_for_model(
            path, model.schema, options, labelled=labelled, inherited=set(inherited), to_learn=to_learn
        )
    except UserError as error:
        if not stored:
            raise
        raise UserError(f"{error} The training data was read with {_spelt(stored)}.") from None
    if inherited:
        _log.warning("Read as the training data was, with %s.", _spelt(inherited))
    if model.image_shape:
        model.scaling.check_range(samples.values)
    return samples


def _spelt(options: Mapping[str, Any]) -> str:
    def one(name: str, value: Any) -> str:
        if isinstance(value, bool):
            return f"`{name}`" if value else f"`no_{name}`"
        return f"`{name}` {','.join(map(str, value)) if isinstance(value, list | tuple) else value!r}"

    return " ".join(one(name, value) for name, value in options.items())
