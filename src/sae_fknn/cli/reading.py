"""Open a model, and read rows for it as its training data was read."""

import logging
from argparse import Namespace
from typing import Any

from sae_fknn.cli.arguments import flag, given, settings_from
from sae_fknn.data.readers.read import Samples, read_for_model
from sae_fknn.errors import UserError
from sae_fknn.model.file import Model, load_model
from sae_fknn.spec.data import ReadOptions
from sae_fknn.spec.options import TrainingOptions

_log = logging.getLogger(__name__)
# What a cell means cannot be detected, so these always carry over.
_MEANINGS = {"decimal", "thousands", "fill_empty", "label_case"}


def model_and_samples(arguments: Namespace, *, labelled: bool) -> tuple[Model, Samples, str]:
    """The third value is the device."""
    flags = given(ReadOptions, arguments)
    settings_from(ReadOptions, flags)
    device = settings_from(TrainingOptions, given(TrainingOptions, arguments)).device
    model = load_model(arguments.model)
    stored = {
        name: value for name, value in model.read_options.items() if name not in {*flags, "image_shape"}
    }

    def read(inherited: dict[str, Any]) -> Samples:
        options = settings_from(ReadOptions, inherited | flags)
        samples = read_for_model(arguments.data, model.schema, options, labelled=labelled)
        _check_pixel_range(model, samples)
        if inherited:
            _log.warning("Read as the training data was, with %s.", _spelt(inherited))
        return samples

    # Without column names, only `ignore` tells which columns are the features.
    always = _MEANINGS if model.schema.columns else _MEANINGS | {"ignore"}
    meanings = {name: value for name, value in stored.items() if name in always}
    try:
        # The stored layout is a last resort: skip_rows, for one, would drop rows of a file without a title.
        return model, read(meanings), device
    except UserError as error:
        problem = str(error)
    try:
        if stored != meanings:
            return model, read(stored), device
    except UserError as error:
        if str(error) != problem:
            problem += f" With the training data's {_spelt(stored)}: {error}"
    raise UserError(problem)


def _check_pixel_range(model: Model, samples: Samples) -> None:
    """Pixels come as 0 to 1 or as 0 to 255, and a model would take the wrong kind for noise or for blanks."""
    values, scaling = samples.values, model.scaling
    if model.schema.image_shape is None or scaling.scale.min() != scaling.scale.max() or not values.size:
        return
    trained, span = scaling.scale[0] / scaling.error_factor**0.5, float(values.max()) - float(values.min())
    if span > 10 * trained or (values.dtype.kind == "f" and 0 < span < trained / 100):
        raise UserError(
            f"These pixels span {span:g}, but the model was trained on pixels that span {trained:g}. "
            "Bring them to the same range."
        )


def _spelt(options: dict[str, Any]) -> str:
    def one(name: str, value: Any) -> str:
        if isinstance(value, bool):
            return flag(name if value else f"no_{name}")
        return f"{flag(name)} {','.join(map(str, value)) if isinstance(value, list) else value!r}"

    return " ".join(one(name, value) for name, value in options.items())
