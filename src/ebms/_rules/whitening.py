"""Whether the components should come from the equalised view.

The equaliser takes weak, peaked signal for noise. That suits a count, but harms a rebuild. So the
components are those of ordinary PCA, unless uneven noise explains what even noise cannot.
"""

from __future__ import annotations

import numpy as np

from .._base.typing import Bools, Ints
from .._measure import Views
from .._spectrum.cuts import Cuts
from .._spectrum.digest import TOP

UNEVEN = 0.3  # deviation of the log noise levels; below it, whitening gains under a tenth
ALONE = 0.9  # the leverage of a row or a column that is a component by itself
RULED_OUT = 0.01
FEWER = 5  # times the components


def suits_components(views: Views, major: Ints) -> Bools:
    given, equalised, closer = views.given, views.equalised, views.closer
    suits = np.zeros(len(major), bool)
    if equalised is None or views.noise != "auto":
        return suits
    major, cuts = major[closer], Cuts(*(part[closer] for part in given.cuts))
    room = np.maximum(2 * views.size.short // 3, major)  # the last eigenvalues always look white
    cut = equalised.cuts.likeliest
    # It leaves white noise, or else does away with most of what seemed to be components.
    explains = (equalised.cuts.white_after(room) > 0.5) | (FEWER * cut < cuts.likeliest)
    explains &= (views.resolved & ~views.ratings)[closer]
    explains &= (major <= cut) & (cut <= np.maximum(cuts.likeliest, major))
    uneven = np.hypot(*views.unevenness[closer, 1:].T) > UNEVEN
    needed = uneven & (cuts.white_after(room) < RULED_OUT)
    for side in given.rows, given.columns:
        if side is not None:
            leverage = side.sums[closer, np.minimum(major, side.sums.shape[1] - 1), TOP]
            needed |= (leverage > ALONE) & (cut == major) & (cuts.likeliest > major)
    suits[closer] = explains & needed
    return suits
