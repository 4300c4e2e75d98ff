"""Check all of params.yaml before anything runs."""

import re
from collections.abc import Collection, Iterable
from typing import Annotated, Any, Literal

from pydantic import Field

from sae_fknn.errors import UserError
from sae_fknn.spec.base import Settings
from sae_fknn.spec.data import DataSettings
from sae_fknn.spec.layers import Width
from study import paths
from study.params import LINKS, Params, head_of, layers_to, row_of, settings_in
from study.specs import knn_of, layers_of, spec_of

Section = dict[Any, dict[str, Any] | None]


class _Outline(Settings):
    seed: Annotated[int, Field(ge=0, strict=True)]
    precision: Literal["auto", "bfloat16", "float32"]
    device: Literal["auto", "cpu", "cuda"]
    datasets: Section
    rbms: Section
    autoencoders: Section
    knn: Section
    baselines: Section


class _DataLinks(Settings):
    split_seed: Annotated[int, Field(ge=0, strict=True)] = 0
    code_widths: tuple[Width, ...] = ()
    labels_per_class: Annotated[int, Field(ge=2, strict=True)] | None = None  # one to fit, one to validate
    label_counts: tuple[Annotated[int, Field(ge=1, strict=True)], ...] = ()


def check_params(params: Params, baselines: Collection[str]) -> None:
    """The settings of the `baselines` are checked as their fingerprints are made."""
    _Outline.parse(params, "")
    _check_names(params)
    for name in params["datasets"]:
        _check_dataset(params, name, baselines)
    for name, entry in params["rbms"].items():
        known = [*params["datasets"], *params["rbms"]]
        _require(entry["input"], known, f"rbms.{name}.input", "a data set or an rbm")
    for name in params["rbms"]:
        layers_of(params, name)
    for name in params["knn"]:
        _require(name, params["autoencoders"], f"knn.{name}", "an autoencoder")
    for name in params["autoencoders"]:
        _check_autoencoder(params, name)
    for name, rows in params["baselines"].items():
        _require(name, params["datasets"], f"baselines.{name}", "a data set")
        for row in rows or ():
            _require(row, baselines, f"baselines.{name}", "a baseline")


def _check_names(params: Params) -> None:
    for section, links in LINKS.items():
        for name, entry in params[section].items():
            _check_name(name, section)
            for link in (link for link in links if link not in _DataLinks.model_fields):
                if link not in (entry or {}) and link != "row":
                    raise UserError(f"{section}.{name}: the key {link} is missing.")
                if link in entry:
                    _check_name(entry[link], f"{section}.{name}.{link}")
    _check_distinct([*params["datasets"], *params["rbms"]], "Data sets and rbms")
    _check_distinct(params["autoencoders"], "Autoencoders")
    _check_distinct((entry["table"] for entry in params["datasets"].values()), "Tables")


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


def _require(name: Any, known: Collection[str], where: str, what: str) -> None:
    if name not in known:
        raise UserError(f"{where}: {name} is not {what}. Use one of {', '.join(known)}.")


def _check_dataset(params: Params, name: str, baselines: Collection[str]) -> None:
    settings = DataSettings.parse(*settings_in(params, "datasets", name))
    for part in ("validation", "test"):
        if getattr(settings, part) == 0:
            raise UserError(f"datasets.{name}.{part}: the tables score those rows, so it cannot be 0.")
    entry = params["datasets"][name]
    _DataLinks.parse({key: entry[key] for key in _DataLinks.model_fields if key in entry}, f"datasets.{name}")
    if not paths.source(name).exists() and not paths.source(f"{name}.dvc").exists():
        raise UserError(f"datasets.{name}: there is no folder data/{name}. Put the files in it.")
    own = [model for model, entry in params["autoencoders"].items() if entry["dataset"] == name]
    if name not in own or row_of(params, name) != "sae":
        raise UserError(
            f"datasets.{name} needs an entry autoencoders.{name}, with dataset: {name} and no row."
        )
    if head_of(params, name) != "linear":
        raise UserError(f"autoencoders.{name} is the paper's method. Give softmax to another entry.")
    _check_distinct([*baselines, *(f"{row_of(params, model)}_fknn" for model in own)], f"The rows of {name}")


def _check_autoencoder(params: Params, name: str) -> None:
    dataset, top = params["autoencoders"][name]["dataset"], params["autoencoders"][name]["top"]
    _require(dataset, params["datasets"], f"autoencoders.{name}.dataset", "a data set")
    _require(top, params["rbms"], f"autoencoders.{name}.top", "an rbm")
    if (under := params["rbms"][layers_to(params, top)[0]]["input"]) != dataset:
        raise UserError(f"autoencoders.{name}.top: {top} is trained on {under}, not on {dataset}.")
    if name not in params["knn"]:
        raise UserError(f"autoencoders.{name} needs an entry knn.{name}; {{}} takes the defaults.")
    spec, weights = spec_of(params, name), knn_of(params, name).feature_weights
    if weights and len(weights) != spec.layers[-1].width:
        raise UserError(
            f"knn.{name}.feature_weights: give {spec.layers[-1].width}, one for each code number."
        )
