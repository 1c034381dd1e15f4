"""A low-rank fit to the observed cells, by alternating ridge regressions.

Each column has its own noise level. Each component's ridge makes it shrink as Gavish and Donoho
prescribe for a matrix with this share of its cells, so one that sinks into the noise drops out.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..._base.typing import Floats
from ..._spectrum.shrinkage import shrinkage
from .observed import Observed, flip, times, total

QUIETEST = 0.1


class Factors(NamedTuple):
    """The cells are about mean + scores @ axes.T / weights. A stack has one rank."""

    mean: Floats
    weights: Floats  # to noise of unit variance
    squares: Floats  # of each column's residual
    scores: Floats  # (n, k), orthogonal
    axes: Floats  # (p, k), orthonormal
    slope: Floats  # (n, k): the weighted residual times the axes
    ridge: Floats  # (k,)
    sizes: Floats  # (k,): the lengths of the scores

    @property
    def rank(self) -> int:
        return int(self.ridge.shape[-1])

    def one(self, item: int, kept: Any) -> Factors:
        """That matrix's fit, with those of its components."""
        return Factors(*[a[item] for a in self[:3]], *[a[item][..., kept] for a in self[3:]])


def means_alone(data: Observed) -> list[Factors]:
    squares = data.subtract(np.ones((data.n, 1)), data.mean[..., None])
    weights = _weights(data, squares, np.maximum(data.in_column - data.centred, 1), 0)
    scores, axes, none = np.zeros((data.n, 0)), np.zeros((data.p, 0)), np.zeros(0)
    columns = zip(data.mean, weights, squares, strict=True)
    return [Factors(*own, scores, axes, scores, none, none) for own in columns]


def swept(data: Observed, fit: Factors, stride: Floats) -> list[Factors]:
    """New scores, loadings, noise levels and ridges. A `stride` above 1 overshoots, for speed."""
    k, ridge, stride = fit.rank, with_mean(data, fit.ridge), stride[:, None, None]
    scores = data.solve(fit.axes, fit.ridge, fit.slope - fit.scores * fit.ridge[:, None], True)
    scores *= stride
    scores += fit.scores
    shift = np.full(data.n, data.centred / data.n) @ scores
    design, loadings = (np.ones((len(ridge), side, ridge.shape[1])) for side in (data.n, data.p))
    design[..., :k], loadings[..., :k] = scores - shift[:, None], fit.axes / fit.weights[..., None]
    loadings[..., k:] = (fit.mean + times(loadings[..., :k], shift))[..., None]
    products = flip(design) @ design
    lengths = np.sqrt(products.diagonal(0, 1, 2) + 1e-300)[:, None]
    design /= lengths
    loadings *= (1 - stride) * lengths
    loadings += stride * data.solve(design, ridge, flip(data.cells) @ design, False)
    squares = data.subtract(design, loadings)
    weights = _weights(data, squares, *_column_freedom(data, fit))

    # To singular vectors again, through a root of the scores' nearly diagonal correlations.
    root = np.linalg.cholesky((products / lengths / flip(lengths))[:, :k, :k] + 1e-12 * np.eye(k))
    axes, sizes, back = np.linalg.svd(loadings[..., :k] * weights[..., None] @ root, False)
    left = design[..., :k] @ np.linalg.solve(root.swapaxes(1, 2), flip(back))
    slope = data.residual @ (axes * weights[..., None])

    # A component that lives in the gaps has little of this share, and so little evidence.
    seen = np.einsum("bjk,bjk->bk", flip(data.seen) @ (left * left), axes * axes) + 1e-30
    evidence = (seen * sizes + np.einsum("bik,bik->bk", left, slope)) ** 2 / seen
    factors = shrinkage(evidence, 1.0, data.n - data.centred - k + 1, data.p - k + 1)
    ridge = seen * (1 / np.maximum(factors, 1e-300) - 1)
    mean = times(loadings[..., k:], design[:, 0, k:])
    new = Factors(mean, weights, squares, left * sizes[:, None], axes, slope, ridge, sizes)
    whole: Any = factors.all(axis=1)
    return [new.one(i, slice(None) if whole[i] else factors[i] > 0) for i in range(len(whole))]


def with_mean(data: Observed, ridge: Floats) -> Floats:
    """The ridge of a design whose last column gives the means, which are not shrunk."""
    return np.hstack([ridge, np.zeros((len(ridge), int(data.centred)))])


def row_freedom(data: Observed, fit: Factors) -> Floats:
    """The residual degrees of freedom of each row."""
    return np.asarray(data.in_row - _used(data, fit))


def _used(data: Observed, fit: Factors) -> Floats:
    return total(data.share / (data.share + fit.ridge))


def _column_freedom(data: Observed, fit: Factors) -> tuple[Floats, Floats]:
    """Each row's freedom is shared among its cells as 1 less their leverage.

    Also the likely error in the log of the noise variance that follows: with gaps, the fit cannot
    tell well between the signal and the noise of a column that it leans on.
    """
    reach = times(fit.axes**2, 1 / (data.share + fit.ridge))
    room = np.maximum(1 - reach / (1 + reach * (1 - data.share)), 1e-3)
    used = _used(data, fit)
    left = room * data.by_column(np.maximum(data.in_row - used, 0.05) / (data.by_row(room) + 1e-9))
    left *= np.maximum(data.in_column - (used + data.centred), 0.5) / data.in_column
    return left, 2 * (1 - data.share) * (1 - room)


def _weights(data: Observed, squares: Floats, dof: Floats, bias: Floats | float) -> Floats:
    """A fit can match a sparse column exactly, and would then lean on it alone. So no column is far
    quieter than the others: both in its units, and as a share of its variance."""
    variances, units = squares / dof, np.exp(2 * data.log_unit) + 1e-300
    as_shares = total(variances / data.variances) * data.variances
    least = QUIETEST / data.p * np.minimum(as_shares, total(variances * units) / units)
    logs = np.log(np.maximum(variances, np.maximum(least, data.least_variance)))
    return np.asarray(np.exp(data.log_unit - pooled(logs + 2 * data.log_unit, dof, bias) / 2))


def pooled(logs: Floats, dof: Floats, bias: Floats | float = 0) -> Floats:
    """Logs of estimated variances, drawn together as far as their errors explain their spread.
    Those with no freedom have no say."""
    chance, known = 2 / np.maximum(dof, 1), np.sign(dof)
    logs, errors = logs + chance / 2, chance + bias * bias  # the log of an estimate is too low
    centre = total(known * logs / errors) / (total(known / errors) + 1e-300)
    logs -= centre
    between = np.maximum(total(known * (logs**2 - errors)), 0) / np.maximum(total(known), 1)
    return np.asarray(centre + logs * between / (between + errors))
