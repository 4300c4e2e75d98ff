"""Check all of params.yaml before anything runs, and write out each data set's part of it."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal

import yaml
from pydantic import Field

from sae_fknn.errors import UserError
from sae_fknn.spec.base import Settings
from sae_fknn.spec.data import DataSettings
from sae_fknn.spec.finetune import FinetuneSettings
from sae_fknn.spec.layers import RbmSettings
from sae_fknn.spec.vote import KnnSettings
from stages import paths
from stages.layers import layers_of
from stages.wiring import LINKS, read_params, row_of, run_stage, settings_in, write_json, write_text
from study.baselines.settings import BASELINE_SETTINGS

Section = dict[Any, dict[str, Any] | None]
_SEEDED_BASELINES = ("perceptron", "mlp")


class Params(Settings):
    seed: Annotated[int, Field(ge=0, strict=True)]
    precision: Literal["auto", "bfloat16", "float32"]
    device: Literal["auto", "cpu", "cuda"]
    datasets: Section
    rbms: Section
    autoencoders: Section
    knn: Section
    baselines: Section


def main() -> None:
    try:
        params = read_params()
    except yaml.YAMLError as error:
        raise UserError(f"params.yaml is not valid YAML: {' '.join(str(error).split())}") from None
    check_params(params)
    for dataset in params["datasets"]:
        for row, values in _baselines(params, dataset).items():
            write_json(paths.baseline_settings(dataset, row), values)
        write_json(paths.links(dataset), _links(params, dataset))
    # Constant, so that passing the check again re-runs nothing.
    write_text(paths.CHECKED, "params.yaml is valid\n")


def check_params(params: dict[str, Any]) -> None:
    Params.parse(params, "")
    _check_names(params)
    for name in params["datasets"]:
        _check_dataset(params, name)
    for name in params["rbms"]:
        _check_rbm(params, name)
    for name in params["autoencoders"]:
        _check_autoencoder(params, name)
    for name in params["knn"]:
        _require(name, params["autoencoders"], f"knn.{name}", "an autoencoder")
    for name in params["baselines"]:
        _require(name, params["datasets"], f"baselines.{name}", "a data set")
    for name in params["datasets"]:
        _baselines(params, name)


def _check_names(params: dict[str, Any]) -> None:
    for section, links in LINKS.items():
        for name, entry in params[section].items():
            _check_name(name, section)
            for link in links:
                if link not in (entry or {}) and link not in ("row", "split_seed"):
                    raise UserError(f"{section}.{name}: the key {link} is missing.")
                if link in entry and link != "split_seed":
                    _check_name(entry[link], f"{section}.{name}.{link}")
    _check_distinct([*params["datasets"], *params["rbms"]], "Data sets and rbms")
    _check_distinct(params["autoencoders"], "Autoencoders")
    _check_distinct(["beyond", *(entry["table"] for entry in params["datasets"].values())], "Tables")
    for dataset in params["datasets"]:
        own = [name for name, entry in params["autoencoders"].items() if entry["dataset"] == dataset]
        rows = ["raw", "pca", "pretrained", "tangent", *(row_of(params, name) for name in own)]
        _check_distinct(rows, f"The rows of {dataset}")


def _check_name(name: Any, where: str) -> None:
    # Names reach the shell unquoted, and become file names.
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", name)):
        raise UserError(f"{where}: {name!r} is not a safe name. Use a letter, then letters, digits, _ or -.")


def _check_distinct(names: Iterable[str], what: str) -> None:
    seen = set()
    for name in names:
        if name.lower() in seen:
            raise UserError(f"{what} need names of their own, in any letter case, and {name} is taken.")
        seen.add(name.lower())


def _require(name: Any, known: Iterable[str], where: str, what: str) -> None:
    if name not in known:
        raise UserError(f"{where}: {name} is not {what}. Use one of {', '.join(known)}.")


def _check_dataset(params: dict[str, Any], name: str) -> None:
    DataSettings.parse(*settings_in(params, "datasets", name))
    split_seed = params["datasets"][name].get("split_seed", 0)
    if type(split_seed) is not int or split_seed < 0:
        raise UserError(f"datasets.{name}.split_seed: give a whole number from 0 up, not {split_seed!r}.")
    if not paths.source(name).exists() and not paths.source(f"{name}.dvc").exists():
        raise UserError(f"datasets.{name}: there is no folder data/{name}. Put the files in it.")
    own = params["autoencoders"].get(name)
    if not own or own["dataset"] != name or row_of(params, name) != "sae":
        raise UserError(
            f"datasets.{name} needs an entry autoencoders.{name}, with dataset: {name} and row: sae."
        )


def _check_rbm(params: dict[str, Any], name: str) -> None:
    settings = RbmSettings.parse(*settings_in(params, "rbms", name))
    dataset = _dataset_under(params, name)
    if settings.patch and params["rbms"][name]["input"] != dataset:
        raise UserError(f"rbms.{name}: a patch layer must be the first, so its input must be {dataset}.")


def _dataset_under(params: dict[str, Any], name: str) -> str:
    visited: list[str] = []
    while name in params["rbms"]:
        if name in visited:
            raise UserError(f"rbms.{name}: the inputs form a circle, {' → '.join([*visited, name])}.")
        visited.append(name)
        name = params["rbms"][name]["input"]
    _require(
        name, [*params["datasets"], *params["rbms"]], f"rbms.{visited[-1]}.input", "a data set or an rbm"
    )
    return name


def _check_autoencoder(params: dict[str, Any], name: str) -> None:
    settings = FinetuneSettings.parse(*settings_in(params, "autoencoders", name))
    dataset, top = params["autoencoders"][name]["dataset"], params["autoencoders"][name]["top"]
    _require(dataset, params["datasets"], f"autoencoders.{name}.dataset", "a data set")
    _require(top, params["rbms"], f"autoencoders.{name}.top", "an rbm")
    if (under := _dataset_under(params, top)) != dataset:
        raise UserError(f"autoencoders.{name}.top: {top} is trained on {under}, not on {dataset}.")
    layers = layers_of(params, name)
    first = RbmSettings.parse(*settings_in(params, "rbms", layers[0]))
    if first.patch and len(layers) == 1:
        raise UserError(f"autoencoders.{name}.top: {top} is a patch layer, and needs a dense layer above it.")
    if settings.loss == "cross_entropy" and (first.patch or first.visible_units not in ("auto", "binary")):
        raise UserError(f"autoencoders.{name}.loss: cross_entropy needs binary visible units in {layers[0]}.")
    scaling = DataSettings.parse(*settings_in(params, "datasets", dataset)).scaling
    if settings.loss == "cross_entropy" and scaling in ("centered", "standard"):
        raise UserError(f"autoencoders.{name}.loss: cross_entropy needs datasets.{dataset}.scaling at unit.")
    if scaling == "standard" and (first.patch or settings.augment):
        raise UserError(
            f"autoencoders.{name}: patches and augment need all pixels scaled alike. "
            f"Set datasets.{dataset}.scaling to unit or centered."
        )
    if name not in params["knn"]:
        raise UserError(f"autoencoders.{name} needs an entry knn.{name}; {{}} takes the defaults.")
    weights = KnnSettings.parse(*settings_in(params, "knn", name)).feature_weights
    if weights and len(weights) != _code_width(params, name):
        raise UserError(
            f"knn.{name}.feature_weights: give {_code_width(params, name)}, one for each code number."
        )


def _code_width(params: dict[str, Any], autoencoder: str) -> int:
    return RbmSettings.parse(*settings_in(params, "rbms", params["autoencoders"][autoencoder]["top"])).hidden


def _links(params: dict[str, Any], dataset: str) -> dict[str, Any]:
    """One data set's part of the graph, for stages that must not re-run when another's changes."""
    autoencoders = {
        name: {"dataset": dataset, "top": entry["top"], "row": row_of(params, name)}
        for name, entry in params["autoencoders"].items()
        if entry["dataset"] == dataset
    }
    rbms = {
        rbm: {"input": params["rbms"][rbm]["input"]}
        for name in autoencoders
        for rbm in layers_of(params, name)
    }
    return {"autoencoders": autoencoders, "rbms": rbms}


def _baselines(params: dict[str, Any], dataset: str) -> dict[str, Any]:
    """Each row's complete settings, or None if it is turned off.

    A baseline's stage depends on these and not on params.yaml, where its entry may be missing.
    """
    given = params["baselines"].get(dataset) or {}
    for row in given:
        _require(row, BASELINE_SETTINGS, f"baselines.{dataset}", "a baseline")
    rows: dict[str, Any] = dict.fromkeys(BASELINE_SETTINGS)
    for row, kind in BASELINE_SETTINGS.items():
        if given.get(row) is not False:
            settings = kind.parse(given.get(row), f"baselines.{dataset}.{row}").model_dump()
            if row == "pca_fknn":
                settings["components"] = settings["components"] or _code_width(params, dataset)
            rows[row] = {"settings": settings, "seed": params["seed"] if row in _SEEDED_BASELINES else 0}
    return rows


if __name__ == "__main__":
    run_stage(main)
