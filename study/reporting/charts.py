"""Charts of errors: against dimension reduction, by class, against k and p, and during training."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from study.reporting.canvas import BLUE, GREEN, GREY, ORANGE, RED, drawing
from study.reporting.exhibit import Curve
from study.reporting.plot_data import LABEL_CURVES, label_curve, vote_name

_MOST_NUMBERED_CLASSES = 20
_MOST_NAMED_CLASSES = 40


def draw_reduction(path: Path, lines: Sequence[Mapping[str, Any]], beyond: Collection[str]) -> None:
    lowest = min(0, *(line["reduction_pct"] for line in lines))
    span = 100 - lowest
    colors = {"sae_fknn": RED, "sae_knn": ORANGE} | dict.fromkeys(beyond, GREEN)
    with drawing(path, 840, max(440, 24 * len(lines))) as figure:
        axes = figure.subplots()
        for line in lines:
            x, color = line["reduction_pct"], colors.get(line["row"], BLUE)
            axes.plot([x, x], [line["low_pct"], line["high_pct"]], color=color, linewidth=1, alpha=0.6)
            axes.plot(x, line["error_pct"], "o", color=color, zorder=4 if color == RED else 3, markersize=5)
        _spread_errors(axes, [line["error_pct"] for line in lines])
        ticks = MaxNLocator(6).tick_values(lowest, 100)
        axes.set_xticks([tick for tick in ticks if lowest <= tick <= 100])
        axes.set(xlabel="Dimension reduction (%)", ylabel="Test error (%)", ylim=axes.get_ylim())
        axes.set_xlim(lowest - 0.38 * span, 100 + 0.5 * span)
        axes.grid(axis="y")
        # Most rows share one of two reductions, so their names stand in a column on either side.
        left, right = (
            [line for line in lines if (line["reduction_pct"] > 0) == side] for side in (False, True)
        )
        _name_points(axes, left, lowest - 0.07 * span, "right", colors)
        _name_points(axes, right, 100 + 0.07 * span, "left", colors)


def _name_points(
    axes: Axes, lines: Sequence[Mapping[str, Any]], x: float, align: str, colors: Mapping[str, str]
) -> None:
    lines = sorted(lines, key=lambda line: line["error_pct"])
    to_axes = axes.transData + axes.transAxes.inverted()
    heights = np.array([to_axes.transform((x, line["error_pct"]))[1] for line in lines])
    room = 19 / axes.figure.bbox.height * np.arange(len(lines))
    heights = np.minimum(np.maximum.accumulate(heights - room), 0.98 - room.max(initial=0)) + room
    for line, height in zip(lines, heights, strict=True):
        axes.annotate(
            line["row"],
            (line["reduction_pct"], line["error_pct"]),
            (x, height),
            textcoords=("data", "axes fraction"),
            ha=align,
            va="center",
            color=colors.get(line["row"], BLUE),
            arrowprops={"arrowstyle": "-", "color": "#bbbbbb", "relpos": (align == "right", 0.5)},
            zorder=2,
        )


def draw_widths(path: Path, rows: Sequence[Mapping[str, Any]], n_inputs: int) -> None:
    widths = [int(row["width"]) for row in rows]
    with drawing(path, 640, 380) as figure:
        axes = figure.subplots()
        for method, name, color in (("sae", "Autoencoder", RED), ("pca", "PCA", BLUE)):
            errors = [float(row[f"{method}_error_pct"]) for row in rows]
            axes.plot(widths, errors, "o-", color=color, label=name, markersize=5)
            _spread_errors(axes, errors)
        axes.set(xscale="log", xlabel="Code width (dimension reduction)", ylabel="Test error (%)")
        axes.set_xticks(widths, [f"{width}\n({100 * (1 - width / n_inputs):.1f}%)" for width in widths])
        axes.minorticks_off()
        axes.grid()
        axes.legend()


def draw_label_curve(path: Path, draws: Sequence[Mapping[str, Any]]) -> None:
    means, counts = label_curve(draws), [int(draw["labels_per_class"]) for draw in draws]
    with drawing(path, 640, 380) as figure:
        axes = figure.subplots()
        for (column, name), color in zip(LABEL_CURVES.items(), (RED, BLUE, GREEN), strict=True):
            axes.plot(list(means), [mean[column] for mean in means.values()], color=color, label=name)
            axes.plot(counts, [float(draw[column]) for draw in draws], "o", color=color, markersize=4)
        _spread_errors(axes, [float(draw[column]) for draw in draws for column in LABEL_CURVES])
        axes.set(xscale="log", xlabel="Labels in each class", ylabel="Test error (%)")
        axes.set_xticks(list(means), list(map(str, means)))
        axes.minorticks_off()
        axes.grid()
        axes.legend()


def _spread_errors(axes: Axes, errors: Sequence[float]) -> None:
    """On a logarithmic axis, if they span much."""
    if 0 < 5 * min(errors) < max(errors):
        axes.set_yscale("log")
        axes.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_locator=NullLocator())
        axes.yaxis.set_major_formatter("{x:g}")


def draw_confusion(path: Path, counts: np.ndarray, names: Sequence[str]) -> None:
    """Only mistakes are coloured, since the diagonal would outshine them."""
    n = len(names)
    mistakes = np.ma.masked_array(counts, np.eye(n, dtype=bool))
    most, longest = max(3, mistakes.max()), max(map(len, names))
    side = min(720, 200 + 30 * n + 5 * longest)
    with drawing(path, side + 70, side) as figure:
        axes = figure.subplots()
        shades = colormaps["Reds"].with_extremes(bad="#dfe9f3", under="white")
        image = axes.imshow(mistakes, cmap=shades, vmin=0.01, vmax=most, interpolation="nearest")
        figure.colorbar(image, shrink=0.7, label="Mistakes", ticks=MaxNLocator(5, integer=True))
        axes.set(xlabel="Predicted class", ylabel="Actual class")
        named = range(0, n, -(-n // _MOST_NAMED_CLASSES))
        slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        if n > _MOST_NUMBERED_CLASSES:
            slant = {"rotation": 90}
        axes.set_xticks(named, [names[i] for i in named], **(slant if longest > 2 else {}))
        axes.set_yticks(named, [names[i] for i in named])
        for actual, predicted in np.argwhere(counts) if n <= _MOST_NUMBERED_CLASSES else ():
            count = counts[actual, predicted]
            color = "white" if actual != predicted and count > 0.6 * most else "black"
            axes.text(predicted, actual, str(count), ha="center", va="center", color=color, size=8)


def draw_votes(path: Path, rows: Sequence[Mapping[str, Any]], k: int, p: float) -> None:
    curves: dict[str, dict[int, float]] = defaultdict(dict)
    for row in rows:
        curves[row["vote"]][int(row["k"])] = float(row["val_error_pct"])
    crisp = curves.pop(vote_name(None))
    with drawing(path, 720, 360) as figure:
        axes = figure.subplots()
        axes.plot(list(crisp), list(crisp.values()), "--", color=GREY, label=vote_name(None), zorder=3)
        colors = colormaps["viridis"](np.linspace(0, 0.9, len(curves)))
        for color, (vote, curve) in zip(colors, curves.items(), strict=True):
            axes.plot(list(curve), list(curve.values()), ".-", color=color, label=vote)
        if k in crisp:
            axes.plot(
                k, curves[vote_name(p)][k], "o", color=RED, fillstyle="none", markersize=11, label="in use"
            )
        axes.set(xscale="log", xlabel="Neighbours, k", ylabel="Validation error (%)")
        axes.set_xticks(list(crisp), map(str, crisp))
        axes.minorticks_off()
        axes.set_ylim(bottom=max(axes.get_ylim()[0], -0.005))
        axes.grid()
        figure.legend(loc="outside right center")


def draw_learning(path: Path, curves: Mapping[str, Curve]) -> None:
    """One panel for each figure that a training watched."""
    panels = [
        (title, curve["epoch"], column, curve[column])
        for title, curve in curves.items()
        for column in ("reconstruction_error", "loss", "val_reconstruction_error")
        if column in curve
    ]
    columns = min(len(panels), 3)
    rows = -(-len(panels) // columns)
    with drawing(path, 290 * columns, 200 * rows) as figure:
        figure.set_layout_engine("constrained", h_pad=0.1, w_pad=0.08)
        for place, (title, epochs, column, values) in enumerate(panels, 1):
            axes = figure.add_subplot(rows, columns, place)
            color = BLUE if column == "reconstruction_error" else ORANGE
            axes.plot(epochs, values, color=color, marker="." if len(epochs) <= 20 else "")
            axes.set(title=title, xlabel="epoch")
            axes.set_ylabel(column.replace("val_", "validation\n").replace("_", " "), size=8)
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
            axes.grid()
