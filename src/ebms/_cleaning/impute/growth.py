"""Find further components in the residual of a fit."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ... import _core
from ..._base import parallel
from ..._base.typing import Floats
from ..._spectrum.shrinkage import shrinkage
from .factors import Factors, pooled, row_freedom
from .observed import Observed

MARGIN = 0.05  # over the edge of the noise, or less for few columns, where signal hides easily
STEP = 1.25  # a smaller ratio of neighbouring eigenvalues marks no end of a group
FAR = 1.5  # times the edge of the noise
IDENTIFIED = 0.9  # the greatest rank, as a share of the observed cells along the short side
BALANCINGS = 6
ITEMS_AT_ONCE = 4096
RESOLVED = 1e-13  # of the first eigenvalue of a Gram matrix


class Growth(NamedTuple):
    fit: Factors
    marked: bool  # whether the new components end in a step, or stand far above the noise


def row_levels(data: Observed, fit: Factors) -> Floats:
    """Each row's noise, as a standard deviation relative to the others'."""
    squares = np.einsum("ij,ij,j->i", data.residual, data.residual, fit.weights**2)
    dof = row_freedom(data, fit)
    levels, known = np.ones(data.n), dof > 2  # in other rows the residual is mostly the ridge's
    if known.any():
        squares, dof = squares[known], dof[known]
        found = np.exp(pooled(np.log(np.maximum(squares / dof, 1e-12)), dof))
        levels[known] = np.sqrt(found * dof.sum() / (found @ dof))
    return levels


def grown(data: Observed, fit: Factors) -> Growth | None:
    """Overwrites the residual.

    Signal that is not yet fitted leaks through the gaps as uneven noise, which can pass for weaker
    components. So only those down to the widest step are taken. One let in by chance does no harm,
    as it is shrunk to little.
    """
    n, p = data.n - data.centred - fit.rank, data.p - fit.rank
    short = min(n, p) + fit.rank
    most = min(int(IDENTIFIED * data.share * short) - fit.rank, min(n, p) - 1)
    if most < 1:
        return None
    rows, columns = _balanced(data, fit)
    rows /= row_levels(data, fit)
    even = data.residual
    even *= columns * fit.weights
    even *= rows[:, None]
    gram = _gram(even if n >= p else even.T)[None]
    spectrum, band = _core.tridiagonalise(gram)
    values = np.maximum(spectrum[0, : min(n, p)], RESOLVED * spectrum[0, 0] + 1e-300)

    a, b = np.sqrt(n - np.arange(most + 1)), np.sqrt(p - np.arange(most + 1))
    variances = values[::-1].cumsum()[::-1][: most + 1] / (a * b) ** 2
    limits = variances * (a + b) ** 2 * (1 + MARGIN * min(short / 50, 1))
    clear = int(np.flatnonzero(values[:most] > limits[:most]).max(initial=-1)) + 1
    if clear == 0:
        return None
    steps = values[:clear] / values[1 : clear + 1]
    marked = bool(steps.max() > STEP)
    count = int(steps.argmax()) + 1 if marked else min(clear, 3 + fit.rank // 2)

    axes = _core.leading_vectors(gram, band, spectrum, np.array([count]), count)[0].T
    axes = (axes if n >= p else even.T @ axes) / columns[:, None]
    axes = np.linalg.qr(axes - fit.axes @ (fit.axes.T @ axes))[0]
    factors = shrinkage(values[:count], variances[count], n - count + 1, p - count + 1)
    wider = fit._replace(
        scores=np.hstack([fit.scores, np.zeros((data.n, count))]),
        sizes=np.append(fit.sizes, np.zeros(count)),
        axes=np.hstack([fit.axes, axes]),
        ridge=np.append(fit.ridge, data.share * (1 / factors.clip(0.1, 1 - 1e-6) - 1)),
        slope=np.hstack([fit.slope, even @ (axes / columns[:, None]) / rows[:, None]]),
    )
    return Growth(wider, marked or values[0] > FAR * limits[0])


def _gram(items: Floats) -> Floats:
    gram = np.zeros((items.shape[1],) * 2)
    for start in range(0, len(items), ITEMS_AT_ONCE):
        parallel.checkpoint()
        block = items[start : start + ITEMS_AT_ONCE]
        gram += block.T @ block
    return gram


def _balanced(data: Observed, fit: Factors) -> tuple[Floats, Floats]:
    """Factors that give all rows, and all columns, an equal share of the observed cells' noise."""
    room = np.maximum(row_freedom(data, fit), 1) / np.maximum(data.in_row, 1)
    columns = np.ones(data.p)
    for _ in range(BALANCINGS):
        rows = data.p / np.maximum(data.by_row(columns), 1e-9)
        columns = data.n / data.by_column(rows)
    if data.n < data.p:  # the short side matters more, so it comes last
        rows = data.p / np.maximum(data.by_row(columns), 1e-9)
    return np.sqrt(rows / room), np.sqrt(columns)
