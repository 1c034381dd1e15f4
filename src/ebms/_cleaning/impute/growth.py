"""Find further components in the residual of a fit."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ... import _core
from ..._base import parallel
from ..._base.typing import Floats
from ..._spectrum.shrinkage import shrinkage
from .factors import Factors, pooled, row_freedom
from .observed import Observed, flip, spans, total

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
    squares = np.einsum("bij,bij,bj->bi", data.residual, data.residual, fit.weights**2)
    dof = row_freedom(data, fit)
    dof[dof <= 2] = 0  # in such rows the residual is mostly the ridge's
    found = np.exp(pooled(np.log(np.maximum(squares / dof.clip(1), 1e-12)), dof))
    return np.where(dof > 0, np.sqrt(found * total(dof) / (total(found * dof) + 1e-300)), 1)


def grown(data: Observed, fit: Factors) -> list[Growth | None]:
    """Overwrites the residual.

    Signal that is not yet fitted leaks through the gaps as uneven noise, which can pass for weaker
    components. So only those down to the widest step are taken. One let in by chance does no harm,
    as it is shrunk to little.
    """
    n, p = data.n - data.centred - fit.rank, data.p - fit.rank
    m, short = min(n, p), min(n, p) + fit.rank
    most = np.minimum((IDENTIFIED * data.share * short).astype(int) - fit.rank, m - 1)
    if most.max() < 1:
        return [None] * len(most)
    rows, columns = _balanced(data, fit)
    rows /= row_levels(data, fit)
    even = data.residual
    even *= (columns * fit.weights)[:, None]
    even *= rows[..., None]
    gram = _gram(even if n >= p else flip(even))
    spectrum, band = _core.tridiagonalise(gram)
    values = np.maximum(spectrum[:, :m], RESOLVED * spectrum[:, :1] + 1e-300)

    places = np.arange(m)
    a, b = np.sqrt(n - places), np.sqrt(p - places)
    variances = values[:, ::-1].cumsum(axis=1)[:, ::-1] / (a * b) ** 2
    limits = variances * (a + b) ** 2 * (1 + MARGIN * min(short / 50, 1))
    clear = ((places + 1) * ((values > limits) & (places < most))).max(axis=1)
    if not clear.any():
        return [None] * len(most)
    steps = values[:, :-1] / values[:, 1:] * (places[:-1] < clear[:, None])
    marked = steps.max(axis=1) > STEP
    counts = np.where(marked, steps.argmax(axis=1) + 1, np.minimum(clear, 3 + fit.rank // 2))

    axes = flip(_core.leading_vectors(gram, band, spectrum, counts, counts.max()))
    axes = (axes if n >= p else flip(even) @ axes) / columns[..., None]
    axes = np.linalg.qr(axes - fit.axes @ (flip(fit.axes) @ axes))[0]
    under, spent = variances[np.arange(len(counts)), counts], counts[:, None] - 1
    factors = shrinkage(values[:, : counts.max()], under, n - spent, p - spent)
    slope = even @ (axes / columns[..., None]) / rows[..., None]
    ridge = data.share * (1 / factors.clip(0.1, 1 - 1e-6) - 1)
    added = zip(fit[3:], (0 * slope, axes, slope, ridge, 0 * ridge), strict=True)
    wider = Factors(*fit[:3], *(np.concatenate(pair, axis=-1) for pair in added))
    marked |= values[:, 0] > FAR * limits[:, 0]
    return [
        Growth(wider.one(item, slice(fit.rank + count)), marked[item]) if count else None
        for item, count in enumerate(counts)
    ]


def _gram(items: Floats) -> Floats:
    gram = np.zeros((len(items), items.shape[2], items.shape[2]))
    for span in spans(items.shape[1], ITEMS_AT_ONCE):
        parallel.checkpoint()
        gram += flip(items[:, span]) @ items[:, span]
    return gram


def _balanced(data: Observed, fit: Factors) -> tuple[Floats, Floats]:
    """Factors that give all rows, and all columns, an equal share of the observed cells' noise."""
    room = np.maximum(row_freedom(data, fit), 1) / np.maximum(data.in_row, 1)
    columns = np.ones_like(fit.mean)
    for _ in range(BALANCINGS):
        rows = data.p / np.maximum(data.by_row(columns), 1e-9)
        columns = data.n / data.by_column(rows)
    if data.n < data.p:  # the short side matters more, so it comes last
        rows = data.p / np.maximum(data.by_row(columns), 1e-9)
    return np.sqrt(rows / room), np.sqrt(columns)
