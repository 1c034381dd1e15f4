"""A grid over the options of a scan."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from .._base import arguments as check
from .._settings import Settings, settings_for

MOST_CELLS = 1024


class OptionGrid(NamedTuple):
    axes: dict[str, tuple[Any, ...]]  # each option's values
    distinct: tuple[Settings, ...]
    places: list[int]  # of each cell among those


def option_grid(function: Any, grid: Any, options: dict[str, Any]) -> OptionGrid:
    """None is the grid of one cell, with no axes."""
    fix = "options of select, each with a list of values, as {'scale': [False, True]}"
    if not isinstance(grid := {} if grid is None else grid, Mapping):
        raise check.invalid("grid", grid, fix)
    axes = {}
    for name, values in grid.items():
        is_list = isinstance(values, Iterable) and not isinstance(values, str | Mapping)
        axes[name] = tuple(values) if is_list else ()
        if name not in vars(Settings()) or not axes[name]:
            raise check.invalid("grid", {name: values}, fix)
        if name in options:
            raise ValueError(f"{name} is given both in grid and by itself: leave out one of them.")
    if math.prod(map(len, axes.values())) > MOST_CELLS:
        raise check.invalid("grid", grid, f"at most {MOST_CELLS:,} combinations")
    distinct: dict[Any, tuple[int, Settings]] = {}
    places = []
    for picks in itertools.product(*map(enumerate, axes.values())):
        picked = dict(zip(axes, picks, strict=True))
        settings = settings_for(
            function, options | {name: pick[1] for name, pick in picked.items()}
        )
        key = settings.model, *(pick[0] for name, pick in picked.items() if name != "noise")
        places.append(distinct.setdefault(key, (len(distinct), settings))[0])
    return OptionGrid(axes, tuple(settings for _, settings in distinct.values()), places)


def labels(values: tuple[Any, ...]) -> tuple[Any, ...]:
    """Small and plain. Arrays, functions and the like are known by their place."""
    plain = (value.item() if isinstance(value, np.generic) else value for value in values)
    return tuple(
        value if value is None or isinstance(value, str | int | float) else f"#{place}"
        for place, value in enumerate(plain)
    )
