"""Ratings and yes/no answers, taken as normal variables cut at thresholds.

Pearson's correlations depend on the thresholds, so items of like difficulty form factors of their
own. Polychoric correlations do not, but their sampling error is larger. If an item keeps a share
r of the information in its normal variable, they err as if that variable had noise of variance
1 / r - 1 added. So that much is added to the diagonal, and the matrix has n rows' worth of error.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ... import _core
from ..._base import parallel
from ..._base.typing import Floats
from ..spectrum.decomposition import decompose
from ..step1_open.covariance import CovarianceSource, shrunk
from ..step1_open.source import RowSource, column_weights
from ..step2_clean.clean import Clean
from .ratings import linearised, ratings_of
from .whitening import Whitened, Whitening

CELLS_AT_ONCE = 2**22


class Polychorics(NamedTuple):
    correlation: Floats
    reliability: Floats  # r of each item, times the share of rows that answered it

    @property
    def attenuated(self) -> Floats:
        matrix = self.correlation * np.sqrt(np.outer(self.reliability, self.reliability))
        np.fill_diagonal(matrix, 1)
        return matrix


def whiten(data: Clean) -> Whitened:
    source, size = data.spectrum.source, data.spectrum.size
    assert data.observed is not None
    n, standardising = size.dof + source.centred, column_weights(source, size, True)
    weights = None if data.counted_shares is None else data.counted_shares * n
    matrix = polychorics(data.observed, weights).attenuated
    if (apart := np.isnan(matrix)).any():  # the imputed cells say what the other items imply
        gram = data.spectrum.gram_with(standardising)
        if not source.tall and isinstance(source, RowSource):  # that one is of the rows
            cells = (source.cells() - source.moments.mean) * standardising
            gram = cells.swapaxes(1, 2) @ cells
        if ratings := ratings_of(data.observed, weights):
            gram = linearised(gram, ratings, size.dof)
        matrix[apart] = gram[0][apart] / size.divisor
    if np.linalg.eigvalsh(matrix)[0] < 0:
        matrix = shrunk(matrix, size.dof)
    latent = CovarianceSource(matrix[None], n, source.centred, 0.0)
    size = latent.size._replace(features=size.features)
    return Whitened(decompose(latent, size, np.ones_like(standardising)), Whitening(standardising))


def polychorics(source: RowSource, weights: Floats | None = None) -> Polychorics:
    """Each pair uses the rows that answer both, and is NaN if there are none."""
    p, gap = source.p, _core.MOST_LEVELS
    codes = np.empty((p, source.n), np.uint8)
    step = CELLS_AT_ONCE // source.n + 1
    for start in range(0, p, step):
        block = source.cells(columns=slice(start, start + step))[0]
        codes[start : start + step] = [_levels(column) for column in block.T]
    cuts, levels, reliability = np.zeros((p, gap - 1)), np.empty(p, np.intp), np.empty(p)
    for j, answers in enumerate(codes):
        counts = np.bincount(answers, weights, gap + 1)
        shares = np.trim_zeros(counts[:gap], "b") / counts[:gap].sum()
        levels[j], inner = len(shares), ndtri(np.cumsum(shares)[:-1].clip(1e-15, 1 - 1e-15))
        cuts[j, : len(inner)] = inner
        density = np.r_[0, np.exp(-(inner**2) / 2) / np.sqrt(2 * np.pi), 0]
        reliability[j] = (np.diff(density) ** 2 / shares).sum() * (1 - counts[gap] / counts.sum())
    lower = np.zeros((p, p))
    for j in range(1, p):
        parallel.stop_if_interrupted()
        correlations, information = _core.polychoric(codes, weights, cuts, levels, j)
        lower[j, :j] = np.where(information > 0, correlations, np.nan)
    return Polychorics(lower + lower.T + np.eye(p), reliability)


def _levels(column: Floats) -> Floats:
    """0, 1, ... in order. A column of more values, such as a measurement, is cut at quantiles."""
    most, seen = _core.MOST_LEVELS, ~np.isnan(column)
    values = np.unique(column[seen])
    if len(values) > most:
        values = np.unique(np.quantile(column[seen], np.arange(most) / most, method="lower"))
    return np.where(seen, values.searchsorted(column, "right") - 1, most)
