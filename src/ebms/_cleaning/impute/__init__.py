"""Fill gaps so that the spectrum looks like that of the complete data.

A gap filled with its best guess has no noise, which distorts the small eigenvalues by which the
rule knows the noise. So each gap gets a draw from its distribution given the observed cells.
"""

from __future__ import annotations

import numpy as np

from ..._base.typing import Floats
from . import low_rank, regression
from .observed import Observed


def impute(stack: Floats, centred: bool) -> Floats:
    """Every row and every column of each matrix must have an observed cell."""
    gaps, found = np.isnan(stack, order="C"), {}
    low, high = np.fmin.reduce(stack, axis=1), np.fmax.reduce(stack, axis=1)
    for item, (values, varying) in enumerate(zip(stack, high > low, strict=True)):
        if (completed := regression.completed(values, gaps[item], centred)) is not None:
            found[item] = completed
        elif varying.sum() < 2:
            found[item] = np.where(gaps[item], low[item] / 2 + high[item] / 2, values)
        elif not varying.all():
            part = impute(values[None, :, varying], centred)[0]
            found[item] = np.tile(low[item], (len(values), 1))
            found[item][:, varying] = part
    if not found:
        return low_rank.completed(Observed(stack, gaps, low, high, centred))
    if rest := [item for item in range(len(stack)) if item not in found]:
        data = Observed(stack[rest], gaps[rest], low[rest], high[rest], centred)
        found.update(zip(rest, low_rank.completed(data), strict=True))
    return found[0][None] if len(stack) == 1 else np.array([found[i] for i in range(len(stack))])
