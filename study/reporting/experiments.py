"""Pool a sweep's trials over their seeds."""

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Trial(NamedTuple):
    name: str
    seed: int
    settings: dict[str, Any]  # by dotted key
    val_error_pct: float
    error_pct: float

    @property
    def errors(self) -> tuple[float, float]:
        return self.val_error_pct, self.error_pct


class Spread(NamedTuple):
    mean: float
    deviation: float | None  # the sample's standard deviation, which one value does not have

    def __str__(self) -> str:
        return f"{self.mean:.2f}" + ("" if self.deviation is None else f" ± {self.deviation:.2f}")


class Group(NamedTuple):
    values: tuple[str, ...]  # of the settings that vary
    trials: list[Trial]

    def spread(self, figure: str) -> Spread:
        errors = [getattr(trial, figure) for trial in self.trials]
        return Spread(statistics.fmean(errors), statistics.stdev(errors) if len(errors) > 1 else None)


class Sweep(NamedTuple):
    varying: list[str]
    groups: list[Group]
    notes: list[str]


def flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= (
            flattened(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
        )
    return flat


def spelled(value: Any) -> str:
    """One spelling for each value, such as 2 and 2.0."""
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, list):
        return f"[{', '.join(map(spelled, value))}]"
    number = as_number(value)
    return str(value) if number is None else f"{number:.12g}"


def as_number(value: Any) -> float | None:
    try:
        return float(value)
    except TypeError, ValueError:
        return None


def pool(trials: Sequence[Trial]) -> Sweep:
    def value_of(trial: Trial, key: str) -> str:
        return spelled(trial.settings[key]) if key in trial.settings else "-"

    keys = dict.fromkeys(key for trial in trials for key in trial.settings)
    varying = [key for key in keys if len({value_of(trial, key) for trial in trials}) > 1]
    members: dict[tuple[str, ...], list[Trial]] = defaultdict(list)
    notes = []
    for trial in sorted(trials, key=lambda trial: (trial.seed, trial.name)):
        group = members[tuple(value_of(trial, key) for key in varying)]
        twins = [other for other in group if other.seed == trial.seed]
        # A repeat is no new evidence, and would shrink the spread.
        if repeated := [other.name for other in twins if other.errors == trial.errors]:
            notes.append(f"Left out {trial.name}: it repeats {repeated[0]}.")
            continue
        if twins:
            notes.append(
                f"{trial.name} and {twins[0].name} share their settings and seed, but not their errors. "
                "Their code or data may differ. Both are counted."
            )
        group.append(trial)
    return Sweep(varying, [Group(values, members[values]) for values in sorted(members, key=_order)], notes)


def _order(values: tuple[str, ...]) -> list[tuple[bool, float, str]]:
    return [(as_number(value) is None, as_number(value) or 0.0, value) for value in values]


def summary_rows(sweep: Sweep) -> list[dict[str, Any]]:
    rows = []
    for group in sweep.groups:
        row: dict[str, Any] = dict(zip(sweep.varying, group.values, strict=True)) | {"n": len(group.trials)}
        for figure in ("val_error_pct", "error_pct"):
            mean, deviation = group.spread(figure)
            row |= {f"{figure}_mean": round(mean, 3), f"{figure}_sd": deviation and round(deviation, 3)}
        rows.append(row)
    return rows


def summary_text(sweep: Sweep) -> str:
    best = min(group.spread("val_error_pct").mean for group in sweep.groups)
    lines = [[*sweep.varying, "n", "val_error_pct", "(test error_pct)", ""]]
    for group in sweep.groups:
        val = group.spread("val_error_pct")
        mark = "<- lowest" if val.mean == best and len(sweep.groups) > 1 else ""
        lines.append(
            [*group.values, str(len(group.trials)), str(val), f"({group.spread('error_pct')})", mark]
        )
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.rjust, line, widths, strict=True)).rstrip() for line in lines)
