"""A low-rank fit to the observed cells, by alternating ridge regressions.

Each column has its own noise level. Each component's ridge makes it shrink as Gavish and Donoho
prescribe for a matrix with this share of its cells, so one that sinks into the noise drops out.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..._base.typing import Floats
from ..._spectrum.shrinkage import shrinkage
from .observed import Observed

QUIETEST = 0.1


class Factors(NamedTuple):
    """The cells are about mean + scores @ axes.T / weights."""

    mean: Floats
    scores: Floats  # (n, k), orthogonal
    axes: Floats  # (p, k), orthonormal
    weights: Floats  # to noise of unit variance
    ridge: Floats  # (k,)
    slope: Floats  # (n, k): the weighted residual times the axes
    squares: Floats  # of each column's residual
    sizes: Floats  # (k,): the lengths of the scores

    @property
    def rank(self) -> int:
        return len(self.ridge)


def means_alone(data: Observed) -> Factors:
    mean = data.cells.sum(axis=0) / data.in_column * data.centred
    squares = data.subtract(np.ones((data.n, 1)), mean[:, None])
    weights = _weights(data, squares, np.maximum(data.in_column - data.centred, 1), 0)
    nothing = np.zeros((data.n, 0))
    return Factors(
        mean, nothing, np.zeros((data.p, 0)), weights, np.zeros(0), nothing, squares, np.zeros(0)
    )


def swept(data: Observed, fit: Factors, stride: float) -> Factors:
    """New scores, loadings, noise levels and ridges. A `stride` above 1 overshoots, for speed."""
    k, ridge = fit.rank, with_mean(data, fit.ridge)
    scores = data.solve(fit.axes, fit.ridge, fit.slope - fit.scores * fit.ridge, True)
    scores *= stride
    scores += fit.scores
    shift = scores.sum(axis=0) * (data.centred / data.n)
    design, loadings = np.ones((data.n, len(ridge))), np.empty((data.p, len(ridge)))
    design[:, :k], loadings[:, :k] = scores - shift, fit.axes / fit.weights[:, None]
    loadings[:, k:] = (fit.mean + loadings[:, :k] @ shift)[:, None]
    products = design.T @ design
    lengths = np.sqrt(products.diagonal() + 1e-300)
    design /= lengths
    loadings *= (1 - stride) * lengths
    loadings += stride * data.solve(design, ridge, data.cells.T @ design, False)
    squares = data.subtract(design, loadings)
    weights = _weights(data, squares, *_column_freedom(data, fit))

    # To singular vectors again, through a root of the scores' nearly diagonal correlations.
    root = np.linalg.cholesky((products / lengths / lengths[:, None])[:k, :k] + 1e-12 * np.eye(k))
    axes, sizes, back = np.linalg.svd(loadings[:, :k] * weights[:, None] @ root, False)
    left = design[:, :k] @ np.linalg.solve(root.T, back.T)
    slope = data.residual @ (axes * weights[:, None])
    keep, ridge = _judged(data, left, sizes, axes, slope)
    mean = loadings[:, k:] @ design[0, k:]
    return Factors(
        mean,
        (left * sizes)[:, keep],
        axes[:, keep],
        weights,
        ridge,
        slope[:, keep],
        squares,
        sizes[keep],
    )


def _judged(
    data: Observed, left: Floats, sizes: Floats, axes: Floats, slope: Floats
) -> tuple[Any, Floats]:
    """Which components the observed cells still ask for, and their ridges."""
    k = len(sizes)
    # A component that lives in the gaps has little of this share, and so little evidence.
    seen = np.einsum("jk,jk->k", data.seen.T @ (left * left), axes * axes) + 1e-30
    evidence = (seen * sizes + np.einsum("ik,ik->k", left, slope)) ** 2 / seen
    factors = shrinkage(evidence, 1.0, data.n - data.centred - k + 1, data.p - k + 1)
    keep = slice(None) if factors.all() else factors > 0
    return keep, seen[keep] * (1 / factors[keep] - 1)


def with_mean(data: Observed, ridge: Floats) -> Floats:
    """The ridge of a design whose last column gives the means, which are not shrunk."""
    return np.concatenate([ridge, [0]]) if data.centred else ridge


def row_freedom(data: Observed, fit: Factors) -> Floats:
    """The residual degrees of freedom of each row."""
    return data.in_row - _used(data, fit)


def _used(data: Observed, fit: Factors) -> float:
    return float((data.share / (data.share + fit.ridge)).sum())


def _column_freedom(data: Observed, fit: Factors) -> tuple[Floats, Floats]:
    """Each row's freedom is shared among its cells as 1 less their leverage.

    Also the likely error in the log of the noise variance that follows: with gaps, the fit cannot
    tell well between the signal and the noise of a column that it leans on.
    """
    reach = fit.axes**2 @ (1 / (data.share + fit.ridge))
    room = np.maximum(1 - reach / (1 + reach * (1 - data.share)), 1e-3)
    used = _used(data, fit)
    left = room * data.by_column(np.maximum(data.in_row - used, 0.05) / (data.by_row(room) + 1e-9))
    left *= np.maximum(data.in_column - (used + data.centred), 0.5) / data.in_column
    return left, 2 * (1 - data.share) * (1 - room)


def _weights(data: Observed, squares: Floats, dof: Floats, bias: Floats | float) -> Floats:
    """A fit can match a sparse column exactly, and would then lean on it alone. So no column is far
    quieter than the others: both in its units, and as a share of its variance."""
    variances, units = squares / dof, np.exp(2 * data.log_unit) + 1e-300
    as_shares = (variances / data.variances).mean() * data.variances
    least = QUIETEST * np.minimum(as_shares, (variances * units).mean() / units)
    logs = np.log(np.maximum(variances, np.maximum(least, data.least_variance)))
    return np.asarray(np.exp(data.log_unit - pooled(logs + 2 * data.log_unit, dof, bias) / 2))


def pooled(logs: Floats, dof: Floats, bias: Floats | float = 0) -> Floats:
    """Logs of estimated variances, drawn together as far as their errors explain their spread."""
    chance = 2 / np.maximum(dof, 1)
    logs, errors = logs + chance / 2, chance + bias * bias  # the log of an estimate is too low
    precision = 1 / errors
    centre = logs @ precision / precision.sum()
    logs -= centre
    between = max(logs @ logs - errors.sum(), 0) / len(logs)
    return np.asarray(centre + logs * between / (between + errors))
