"""What the plots share. The colours are Okabe and Ito's, which colour-blind readers tell apart."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm
from matplotlib.ticker import MaxNLocator

KEPT, CHOSEN, MUTED = "#0072B2", "#D55E00", "#8C8C8C"
PALETTE = (CHOSEN, KEPT, "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000")
DIMENSION = "Number of components"


def panels(rows: int, columns: int, size: tuple[float, float] = (5.4, 3.8)) -> Any:
    import matplotlib.pyplot as plt

    figure_size = (size[0] * columns, size[1] * rows)
    axes = plt.subplots(rows, columns, figsize=figure_size, layout="constrained", squeeze=False)[1]
    for ax in axes.flat:
        ax.spines[["top", "right"]].set_visible(False)
    return axes


def grid_of(count: int, size: tuple[float, float]) -> Any:
    """A flat array of `count` panels, three abreast."""
    axes = panels(-(-count // 3), min(count, 3), size).ravel()
    for spare in axes[count:]:
        spare.remove()
    return axes[:count]


def single(ax: Axes | None) -> Axes:
    return panels(1, 1)[0, 0] if ax is None else ax


def whole_ticks() -> MaxNLocator:
    return MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)


def label(ax: Axes, title: str, y: str, x: str = DIMENSION) -> None:
    ax.set_title(title, loc="left", fontsize="medium", fontweight="bold")
    ax.set(xlabel=x, ylabel=y)
    if ax.get_xscale() == "linear":
        ax.xaxis.set_major_locator(whole_ticks())


def dimension_colours(dims: Any) -> dict[str, Any]:
    """One colour for each whole number, and grey for masked cells."""
    low, high = (int(dims.min()), int(dims.max())) if np.ma.count(dims) else (0, 0)
    count = min(high - low + 1, 256)
    colours = colormaps["viridis"].resampled(max(count, 2)).with_extremes(bad="#DDDDDD")
    return {
        "cmap": colours,
        "norm": BoundaryNorm(np.linspace(low - 0.5, high + 0.5, count + 1), colours.N),
    }


def colour_bar(ax: Axes, image: Any, text: str) -> None:
    bar = ax.figure.colorbar(image, ax=ax, label=text, ticks=whole_ticks())
    bar.minorticks_off()
