"""A figure that is saved as a small PNG with the same bytes every time, and text that it can show."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font
from PIL import Image

BLUE, ORANGE, GREEN, RED, GREY = "#1f6fb4", "#e07b00", "#1b7f3b", "#c62828", "#666666"
_DPI = 100
_LONGEST_NAME = 14
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a class may be called $x$
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "grid.color": "#e6e6e6",
}


@contextmanager
def drawing(path: Path, width: int, height: int, *, is_chart: bool = True) -> Iterator[Figure]:
    """Sizes are in pixels. A chart is laid out automatically, and keeps only 256 colours."""
    with matplotlib.style.context(["default", _STYLE]):
        figure = Figure((width / _DPI, height / _DPI), _DPI, layout="constrained" if is_chart else None)
        canvas = FigureCanvasAgg(figure)
        yield figure
        canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    path.parent.mkdir(parents=True, exist_ok=True)
    (image.quantize(256, Image.Quantize.MAXCOVERAGE) if is_chart else image).save(path, optimize=True)


def drawable_names(names: Sequence[str]) -> list[str]:
    """Each name, shortened if it is long, or its number if the font lacks its letters.

    Only matplotlib's own font is used, so that every machine draws the same picture.
    """
    letters = get_font(str(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"))).get_charmap()
    short = [name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…" for name in names]
    uses = Counter(short)
    return [
        name if uses[name] == 1 and all(ord(letter) in letters for letter in name) else f"class #{number}"
        for number, name in enumerate(short, 1)
    ]
