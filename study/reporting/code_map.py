"""Codes laid out on a plane."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.lines import Line2D
from sklearn.manifold import TSNE
from threadpoolctl import threadpool_limits

from sae_fknn.pca import fit_pca
from study.reporting.canvas import drawing
from study.reporting.exhibit import Exhibit

_FEWEST_FOR_TSNE = 30


def plane_of(codes: np.ndarray) -> tuple[np.ndarray, str]:
    """(rows, 2) places, and how they were found."""
    if codes.shape[1] == 1:
        return np.c_[codes, np.random.default_rng(0).random(len(codes))], "the code, spread upwards at random"
    if codes.shape[1] == 2:
        return codes, "the code itself"
    if len(np.unique(codes, axis=0)) < _FEWEST_FOR_TSNE:
        points = fit_pca(codes, 2).transform(codes)
        return np.pad(points, ((0, 0), (0, 2 - points.shape[1]))), "principal components"
    # On several threads its sums come in any order, and the map would differ from run to run.
    with threadpool_limits(1):
        tsne = TSNE(perplexity=min(20, len(codes) / 4), max_iter=450, angle=0.8, random_state=0)
        return tsne.fit_transform(codes), "t-SNE"


def draw_code_maps(path: Path, exhibits: Mapping[str, Exhibit], names: Sequence[str]) -> None:
    has_legend = len(names) <= 20
    if has_legend:
        colors = colormaps["tab10" if len(names) <= 10 else "tab20"](np.arange(len(names)))
    else:
        colors = colormaps["turbo"](np.linspace(0, 1, len(names)))
    with drawing(path, 140 + 400 * len(exhibits), 420) as figure:
        panels = figure.subplots(1, len(exhibits), squeeze=False)[0]
        for axes, (row, exhibit) in zip(panels, exhibits.items(), strict=True):
            points, method = plane_of(exhibit.map_codes)
            size = 9 if len(points) > 200 else 24
            axes.scatter(*points.T, s=size, c=colors[exhibit.map_labels], linewidths=0)
            axes.set(title=row, xlabel=method, xticks=[], yticks=[])
        if has_legend:
            dots = [Line2D([], [], color=color, marker="o", linestyle="") for color in colors]
            # The space keeps a name that starts with _, which matplotlib would hide.
            figure.legend(dots, [f" {name}" for name in names], loc="outside right center", handletextpad=0)
