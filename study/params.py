"""Read params.yaml as DVC does, and follow the links between its entries."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from sae_fknn.errors import UserError

Params = Mapping[str, Any]
# The keys that serve the study, such as those that wire entries into a graph. All others are settings.
LINKS = {
    "datasets": ("table", "split_seed", "code_widths", "labels_per_class", "label_counts"),
    "rbms": ("input",),
    "autoencoders": ("dataset", "top", "row"),
}


def read_yaml(path: Path) -> Any:
    try:
        return YAML(typ="safe").load(path)
    except YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None


def read_params() -> dict[str, Any]:
    return read_yaml(Path("params.yaml"))


def settings_in(params: Params, section: str, name: str) -> tuple[dict[str, Any], str]:
    """An entry without its links, and its place: the arguments of `Settings.parse`."""
    entry, links = params[section][name] or {}, LINKS.get(section, ())
    return {key: value for key, value in entry.items() if key not in links}, f"{section}.{name}"


def layers_to(params: Params, top: str) -> list[str]:
    """The rbms from the data up to `top`."""
    layers = [top]
    while (below := params["rbms"][layers[0]]["input"]) in params["rbms"]:
        if below in layers:
            raise UserError(f"rbms.{below}: the inputs form a circle, {' → '.join([below, *layers])}.")
        layers.insert(0, below)
    return layers


def labelling_of(params: Params, dataset: str) -> str:
    """The module of study/steps that settles which labels it has."""
    return "few_labels" if params["datasets"][dataset].get("labels_per_class") else "given_labels"


def row_of(params: Params, autoencoder: str) -> str:
    """What an autoencoder's rows are called in the tables, before `_fknn`, `_knn` or the name of its head."""
    entry = params["autoencoders"][autoencoder]
    return entry.get("row", "sae" if autoencoder == entry["dataset"] else autoencoder)


def head_of(params: Params, autoencoder: str) -> str:
    return "softmax" if params["autoencoders"][autoencoder].get("softmax") else "linear"


def beyond_autoencoders(params: Params, dataset: str) -> dict[str, str]:
    """Row name to autoencoder, for every autoencoder of the data set but the paper's."""
    return {
        f"{row_of(params, name)}_{classifier}": name
        for name, entry in params["autoencoders"].items()
        if entry["dataset"] == dataset != name
        for classifier in ("fknn", head_of(params, name))
    }
