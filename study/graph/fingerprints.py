"""Each stage's fingerprint: a hash of its code, and what it needs of params.yaml but dvc.yaml cannot name."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from sae_fknn.errors import UserError
from sae_fknn.spec.layers import BackboneSettings, LayerSettings
from sae_fknn.spec.model import Spec
from sae_fknn.storage import weights_digest
from study.baseline import Baseline
from study.graph.code import Choices, Code
from study.params import Params, beyond_autoencoders, head_of, labelling_of, read_yaml, settings_in
from study.specs import layers_of, spec_of

_ROWS = Path("study/baselines/rows.yaml")
_PRETRAINED, _STEPS = "pretrained_fknn", "study.steps"
_BASELINES, _LAYERS, _OBJECTIVES = "study.baselines", "sae_fknn.network.layers", "sae_fknn.network.objectives"


@dataclass(frozen=True)
class Order:
    stage: str
    key: str
    facts: dict[str, Any] = field(default_factory=dict)
    choices: Choices = field(default_factory=dict)

    def fingerprint(self, code: Code) -> dict[str, Any]:
        return code.fingerprint(f"stages.{self.stage}", self.choices) | self.facts


def registered_baselines(code: Code) -> dict[str, Baseline]:
    """By row, in the order of the tables."""
    rows = [_PRETRAINED, *read_yaml(_ROWS)["baseline_rows"]]
    if unpaired := set(rows) ^ set(code.members(_BASELINES)):
        raise UserError(
            f"The baseline {min(unpaired)} needs both its name in {_ROWS} and a module beside it."
        )
    return {row: import_module(f"study.baselines.{row}").BASELINE for row in rows}


def orders(params: Params, baselines: Mapping[str, Baseline]) -> Iterator[Order]:
    for name in params["rbms"]:
        yield _pretrain_order(name, layers_of(params, name))
    for name in params["autoencoders"]:
        yield from _autoencoder_orders(params, name)
    for name in params["datasets"]:
        yield Order("download", name)
        yield Order("prepare", name, choices={_STEPS: [labelling_of(params, name)]})
        yield _labels_order(params, name)
        yield from _baseline_orders(params, name, baselines)
        beyond = beyond_autoencoders(params, name)
        yield Order("table", name, {"baselines": list(baselines)})
        yield Order("beyond", name, {"beyond": beyond})
        described = {row: (baseline.title, baseline.shaped_by) for row, baseline in baselines.items()}
        yield Order("report", name, {"baselines": described, "beyond": beyond})


def _kinds(layers: Iterable[LayerSettings]) -> dict[str, set[str]]:
    return {_LAYERS: {layer.kind for layer in layers}}


def _pretrain_order(name: str, layers: list[LayerSettings]) -> Order:
    top, facts = layers[-1], {}
    if isinstance(top, BackboneSettings):
        if len(layers) > 1:
            raise UserError(f"rbms.{name}: a backbone's input must be a data set.")
        if any((folder := Path(top.name).expanduser()).glob("model*.safetensors")):
            facts["weights"] = weights_digest(folder)
    return Order("pretrain", name, facts, _kinds(layers) | {_STEPS: {top.kind} if top.embeds else set()})


def _labels_order(params: Params, dataset: str) -> Order:
    """The curve needs every label, to hide others in each draw."""
    entry = params["datasets"][dataset]
    if not entry.get("label_counts") or entry.get("labels_per_class"):
        return Order("labels", dataset, {"steps": []}, {_STEPS: []})
    facts = {
        "steps": ["label_curve"],
        "counts": entry["label_counts"],
        "scaling": entry.get("scaling", "auto"),
    }
    facts["options"] = {key: params[key] for key in ("seed", "precision", "device")}
    return Order("labels", dataset, facts, {_STEPS: facts["steps"]})


def _autoencoder_orders(params: Params, name: str) -> Iterator[Order]:
    spec, dataset = spec_of(params, name), params["autoencoders"][name]["dataset"]
    kinds, finetune = _kinds(spec.layers), spec.finetune
    training = {**kinds, _OBJECTIVES: finetune.objectives}
    yield Order("finetune", name, choices=training)
    yield Order("encode", name, {"device": params["device"], "head": head_of(params, name)}, kinds)
    # The model file records these.
    record = {"spec": spec.model_dump(mode="json"), "data": settings_in(params, "datasets", dataset)[0]}
    yield Order("classify", name, record)
    influences = {"labels": finetune.uses_labels, "augmentation": finetune.augment is not None}
    shaped_by = [what for what, is_used in influences.items() if is_used and finetune.epochs]
    shaped_by += ["mirrored views at test time"] * finetune.add_mirror_image
    vote = spec.vote.model_dump(mode="json")
    yield Order("exhibit", name, {"vote": vote, "shaped_by": shaped_by}, kinds)
    if name == dataset:
        yield Order("curves", name, {"vote": vote})
        yield Order("widths", name, _width_facts(params, name, spec), training)


def _width_facts(params: Params, dataset: str, spec: Spec) -> dict[str, Any]:
    """The curve chooses its own votes, so an edit to `knn` trains nothing."""
    pca = (params["baselines"].get(dataset) or {}).get("pca_fknn")
    return {
        "widths": sorted({*params["datasets"][dataset].get("code_widths", ()), spec.layers[-1].width}),
        "spec": spec.model_dump(mode="json", exclude={"vote"}),
        "below": params["rbms"][params["autoencoders"][dataset]["top"]]["input"],
        "whitening": pca.get("whitening", 0) if isinstance(pca, Mapping) else 0,
        "device": params["device"],
    }


def _baseline_orders(params: Params, dataset: str, baselines: Mapping[str, Baseline]) -> Iterator[Order]:
    """dvc.yaml cannot name a baseline's params, since its entry may be missing."""
    study = {**params, "code_width": spec_of(params, dataset).layers[-1].width}
    entries = params["baselines"].get(dataset) or {}
    for row, baseline in baselines.items():
        where, given = f"baselines.{dataset}.{row}", entries.get(row)
        if isinstance(given := {} if given is None else given, Mapping):
            left_open = (key for key in baseline.inherits if given.get(key) in (None, "auto"))
            given = {**given, **{key: study[baseline.inherits[key]] for key in left_open}}
        settings = None if given is False else baseline.settings.parse(given, where).model_dump(mode="json")
        facts = {"where": where, "is_named": row in entries, "settings": settings}
        stage, key = ("pretrained", dataset) if row == _PRETRAINED else ("baseline", f"{dataset}-{row}")
        yield Order(stage, key, facts, {_BASELINES: [row]})
