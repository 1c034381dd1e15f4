"""Data whose rank is below their size: is there noise inside the rank, or none at all?"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._base.typing import Floats
from .._inputs.source import Size
from .._spectrum.cuts import weigh_cuts
from .._spectrum.decomposition import Decomposition
from .._spectrum.laws import quantiles, sphericity
from .copies import ROOM_FOR_NOISE
from .dependence import ROUNDED

CROWD = 10  # so many close eigenvalues are not a coincidence among components
WHITE = 3.0  # sphericity score


class Inside(NamedTuple):
    size: Size  # confined to the rank
    noisy: bool
    doubtful: bool


def look_inside(values: Floats, size: Size, complex: bool) -> Inside:
    """`values` are the eigenvalues above zero. Noise is a crowd of them below a step."""
    rank = len(values)
    # Either the columns or the rows were mixed, and the other side sets the spread of the noise.
    sides = size._replace(features=rank), size._replace(dof=rank)
    inside = min(sides, key=lambda side: _mismatch(values, side.long))
    if rank <= ROOM_FOR_NOISE:
        return Inside(inside, False, False)
    d = int(weigh_cuts(values[None], inside, complex).likeliest[0])
    crowd, gaps = rank - d, np.log(values[:-1] / values[1:])
    if crowd < ROOM_FOR_NOISE:
        return Inside(inside, False, False)
    white = sphericity(values[d:], inside.long - d, complex) < WHITE
    if d == 0:
        return Inside(inside, False, white and crowd >= CROWD)
    step = gaps[d - 1] > max(np.log(2), 4 * gaps[d : d + crowd // 2].mean())
    # Mixtures of positive parts have one dominant component above the others, without any noise.
    room = crowd >= max(CROWD * (1 + (d == 1)), d)
    noisy = (white and (step or room)) or (step and room)
    return Inside(inside, noisy, step and not room)


def rounded_rank(spectrum: Decomposition) -> int | None:
    """Where a cliff has noise above it, what lies below it is only rounding."""
    values = spectrum.values[0]
    cliffs = np.flatnonzero(values[1:] < ROUNDED * values[:-1]) + 1
    if len(cliffs) == 0 or 3 * cliffs[-1] < 2 * len(values):
        return None
    inside = look_inside(values[: cliffs[-1]], spectrum.size, spectrum.source.complex)
    return int(cliffs[-1]) if inside.noisy else None


def _mismatch(values: Floats, longer: int) -> float:
    """Of the lower half's spread with that of white noise. Colour only widens it."""
    places = np.arange(len(values) // 2 - 0.5, len(values), dtype=np.float64).clip(0)
    white = quantiles(len(values), longer, 0, places)
    ratio = (np.log(values[-len(places) :]).std() + 1e-9) / (np.log(white).std() + 1e-9)
    return abs(float(np.log(ratio / 1.3)))
