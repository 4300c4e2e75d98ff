"""Read what DVC's experiments measured for one row of one data set."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from study import paths
from study.params import beyond_autoencoders, layers_to
from study.reporting.experiments import Trial, flattened

LockReader = Callable[[str], Mapping[str, Any]]  # a revision's dvc.lock


class _LeftOutError(Exception):
    pass


def trials_of(
    shown: Sequence[Mapping[str, Any]], dataset: str, row: str, read_lock: LockReader
) -> tuple[list[Trial], list[str]]:
    """The trials in the output of `dvc exp show --json`, and a note for each experiment that is left out."""
    trials, notes = [], []
    for experiment in (experiment for commit in shown for experiment in commit.get("experiments") or ()):
        name = experiment.get("name") or experiment["revs"][0]["rev"][:7]
        try:
            trials.append(_trial(name, experiment, dataset, row, read_lock))
        except _LeftOutError as reason:
            notes.append(f"Left out {name}: {reason}.")
    return trials, notes


def _trial(name: str, experiment: Mapping[str, Any], dataset: str, row: str, read_lock: LockReader) -> Trial:
    state = (experiment.get("executor") or {}).get("state", "success")
    if state != "success":
        raise _LeftOutError("it failed" if state == "failed" else f"it is still {state}")
    revision = experiment["revs"][0]
    params = _contents(revision, "params", "params.yaml")
    if dataset not in params.get("datasets", ()):
        raise _LeftOutError(f"it has no data set {dataset}")
    autoencoder = beyond_autoencoders(params, dataset).get(row, dataset)
    writer, table = f"beyond@{dataset}", paths.beyond(dataset)
    if autoencoder == dataset:
        writer, table = f"table@{dataset}", paths.metrics(params["datasets"][dataset]["table"])
    figures = _contents(revision, "metrics", table.as_posix()).get(row)
    if not figures:
        raise _LeftOutError(f"it has no row {row} for {dataset}")

    entries = {f"prepare@{dataset}": ("datasets", dataset)}
    layers = layers_to(params, params["autoencoders"][autoencoder]["top"])
    entries |= {f"pretrain@{layer}": ("rbms", layer) for layer in layers}
    entries |= {
        f"finetune@{autoencoder}": ("autoencoders", autoencoder),
        f"classify@{autoencoder}": ("knn", autoencoder),
    }
    # An experiment that ran other stages carries the commit's metrics, which its params did not produce.
    locked, committed = (read_lock(rev).get("stages", {}) for rev in (revision["rev"], "HEAD"))
    for stage in entries:
        if not _ran_with(locked.get(stage), params):
            raise _LeftOutError(f"it did not run {stage} with its params")
    if not _has_read_votes(writer, f"classify@{autoencoder}", locked, committed):
        raise _LeftOutError(f"it did not run {writer}")
    settings = {
        key: value for key, value in params.items() if key != "seed" and not isinstance(value, Mapping)
    }
    settings |= {f"{section}.{entry}": params[section][entry] or {} for section, entry in entries.values()}
    settings[f"baselines.{dataset}.{row}"] = (params["baselines"].get(dataset) or {}).get(row) or {}
    return Trial(name, params["seed"], flattened(settings), figures["val_error_pct"], figures["error_pct"])


def _contents(revision: Mapping[str, Any], kind: str, file: str) -> dict[str, Any]:
    files = (revision.get("data") or {}).get(kind) or {}
    by_name = {name.replace("\\", "/"): result for name, result in files.items()}
    return by_name.get(file, {}).get("data") or {}


def _has_read_votes(writer: str, voter: str, locked: Mapping[str, Any], committed: Mapping[str, Any]) -> bool:
    read, made = _predictions(locked, writer, "deps"), _predictions(locked, voter, "outs")
    if read.keys() == made.keys():
        return read == made
    # The writer reads a folder above the votes. If they differ from the commit's, so must its hash.
    return made == _predictions(committed, voter, "outs") or read != _predictions(committed, writer, "deps")


def _predictions(stages: Mapping[str, Any], stage: str, side: str) -> dict[str, str]:
    files = stages.get(stage, {}).get(side, ())
    return {file["path"]: file["md5"] for file in files if file["path"].startswith("artifacts/predictions")}


def _ran_with(stage: Mapping[str, Any] | None, params: Mapping[str, Any]) -> bool:
    if stage is None:
        return False
    used = stage["params"]["params.yaml"]
    under = tuple(f"{key}." for key in used)
    given = {key: value for key, value in flattened(params).items() if f"{key}.".startswith(under)}
    return given == flattened(used)
