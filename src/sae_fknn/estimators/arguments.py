"""From an estimator's arguments to options, and back."""

import re
from collections.abc import Mapping
from os import PathLike, fspath
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from sae_fknn.errors import UserError
from sae_fknn.spec.options import SECTIONS, Options

# Options that scikit-learn's customs name otherwise.
_ARGUMENTS = {"epochs": "n_epochs", "k": "n_neighbors", "seed": "random_state"}
_ARGUMENTS |= {section: f"{section}_settings" for section in SECTIONS}


def seed_from(random_state: int | np.random.RandomState | None) -> int:
    """A number means what it means to `--seed`. None leaves NumPy's global generator alone."""
    if random_state is None:
        return int(np.random.default_rng().integers(2**31))
    generator = check_random_state(random_state)
    return int(random_state if isinstance(random_state, int | np.integer) else generator.randint(2**31 - 1))


def options_from(arguments: Mapping[str, Any]) -> Options:
    values = {name: arguments.get(_ARGUMENTS.get(name, name)) for name in Options.model_fields}
    values["seed"] = seed_from(values["seed"])
    if isinstance(values["backbone"], PathLike):
        values["backbone"] = fspath(values["backbone"])
    if isinstance(values["class_weight"], Mapping):
        values["class_weight"] = {str(name): weight for name, weight in values["class_weight"].items()}
    try:
        return Options.parse({name: value for name, value in values.items() if value is not None}, "")
    except UserError as error:
        renamed = re.sub(
            r"^\w+(?=:)|(?<=`)\w+(?=`)", lambda name: _ARGUMENTS.get(name[0], name[0]), str(error)
        )
        raise UserError(renamed) from None


def arguments_from(options: Mapping[str, Any]) -> dict[str, Any]:
    arguments = {_ARGUMENTS.get(name, name): value for name, value in options.items()}
    return {name: tuple(value) if isinstance(value, list) else value for name, value in arguments.items()}
