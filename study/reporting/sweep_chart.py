"""A sweep's validation error: each seed, and the mean with its standard deviation."""

from collections import defaultdict
from pathlib import Path

from matplotlib.axes import Axes

from study.reporting.canvas import BLUE, drawing
from study.reporting.experiments import Group, Sweep, as_number

_MOST_LINES = 8


def draw_sweep(path: Path, sweep: Sweep, title: str) -> None:
    """Lines along the numeric setting that takes most values. Failing one, a row for each group."""
    columns = [
        list(dict.fromkeys(column)) for column in zip(*(group.values for group in sweep.groups), strict=True)
    ]
    numeric = [i for i, column in enumerate(columns) if None not in map(as_number, column)]
    along = max(numeric, key=lambda i: len(columns[i]), default=None)
    lines: dict[str, list[Group]] = defaultdict(list)
    for group in sweep.groups:
        lines[_label(sweep, group, without=along)].append(group)
    row_height = 12 + 16 * max(1, len(sweep.varying))
    as_lines = along is not None and len(lines) <= _MOST_LINES
    with drawing(path, 800, 440 if as_lines else 110 + row_height * len(sweep.groups)) as figure:
        axes = figure.subplots()
        axes.set_title(f"{title}: each seed, and mean ± standard deviation")
        axes.grid()
        if along is not None and as_lines:
            _draw_lines(axes, lines, along, sorted(columns[along], key=float))
            axes.set(xlabel=sweep.varying[along], ylabel="Validation error (%)")
            if len(lines) > 1:
                figure.legend(loc="outside right center", labelspacing=1)
        else:
            _draw_rows(axes, sweep)


def _label(sweep: Sweep, group: Group, without: int | None = None) -> str:
    pairs = enumerate(zip(sweep.varying, group.values, strict=True))
    return "\n".join(f"{key} = {value}" for i, (key, value) in pairs if i != without)


def _draw_lines(axes: Axes, lines: dict[str, list[Group]], along: int, ticks: list[str]) -> None:
    for i, (label, groups) in enumerate(lines.items()):
        # Values are evenly spaced, which suits widths and rates alike. Lines stand a little apart.
        places = [ticks.index(group.values[along]) + 0.04 * (i - (len(lines) - 1) / 2) for group in groups]
        means, deviations = zip(*(group.spread("val_error_pct") for group in groups), strict=True)
        bars = [deviation or 0.0 for deviation in deviations]
        axes.errorbar(places, means, bars, fmt="o-", color=f"C{i}", capsize=4, label=label)
        for place, group in zip(places, groups, strict=True):
            errors = [trial.val_error_pct for trial in group.trials]
            axes.plot([place] * len(errors), errors, "x", color=f"C{i}", alpha=0.6)
    axes.set_xticks(range(len(ticks)), ticks)


def _draw_rows(axes: Axes, sweep: Sweep) -> None:
    for place, group in enumerate(sweep.groups):
        mean, deviation = group.spread("val_error_pct")
        axes.errorbar(mean, place, xerr=deviation, fmt="o", color=BLUE, capsize=4)
        errors = [trial.val_error_pct for trial in group.trials]
        axes.plot(errors, [place] * len(errors), "x", color=BLUE, alpha=0.6)
    axes.set_yticks(range(len(sweep.groups)), [_label(sweep, group) or "all seeds" for group in sweep.groups])
    axes.set(xlabel="Validation error (%)", ylim=(len(sweep.groups) - 0.5, -0.5))
