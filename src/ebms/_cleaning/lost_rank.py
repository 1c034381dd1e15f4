"""Data whose rank is below their size: is there noise inside the rank, or none at all?"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._base.typing import Floats
from .._inputs.source import Size
from .._spectrum.cuts import weigh_cuts
from .._spectrum.laws import quantiles, sphericity
from .copies import ROOM_FOR_NOISE

CLIFF = 0.05  # a ratio of neighbouring eigenvalues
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
    return Inside(
        inside, step and (white or room), (step and not room) or (white and room and not step)
    )


def rounded_rank(values: Floats, size: Size, complex: bool) -> int | None:
    """Where a late cliff has components and noise above it, what lies below it is only rounding."""
    cliffs = np.flatnonzero(values[1:] < CLIFF * values[:-1]) + 1
    for rank in cliffs[3 * cliffs >= 2 * len(values)][:1].tolist():
        if look_inside(values[:rank], size, complex).noisy:
            return int(rank)
    return None


def _mismatch(values: Floats, longer: int) -> float:
    """Of the lower half's spread with that of white noise. Colour only widens it."""
    places = np.arange(len(values) // 2 - 0.5, len(values), dtype=np.float64).clip(0)
    white = quantiles(len(values), longer, 0, places)
    ratio = (np.log(values[-len(places) :]).std() + 1e-9) / (np.log(white).std() + 1e-9)
    return abs(float(np.log(ratio / 1.3)))
