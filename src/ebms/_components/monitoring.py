"""How far rows lie within a model and from it, and limits that hold for new rows."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from .._base import arguments as check
from .._base.typing import Floats
from .._inputs.opening import open_source
from .._inputs.source import column_weights
from .._inputs.table import DOUBLE_EPSILON, Table
from .._spectrum.decomposition import decompose
from .basis import Basis
from .rows import row_blocks

MOST_FOLDS, FEWEST_FOLDS = 50, 10  # small samples can spare few rows, and large ones little time
FOLD_CELLS = 2**22
QUANTILES = 100


class Monitor(NamedTuple):
    """Its methods give each cell's contribution to T² and to Q, as (2, rows, columns)."""

    basis: Basis  # unrotated
    unit: Floats  # of each counted column's residual
    centred: bool
    scaled: bool
    whitened: bool  # then `unit` was fitted too, as the noise level

    def contributions(self, values: Any) -> Floats:
        z, scores, seen = self._whitened(values)
        counted, count = self.basis.counted, self.basis.count
        weights = self.basis.weights[counted, :count] * self.unit[:, None]
        return self._parts(
            z, scores, weights, self.basis.pattern[counted, :count] / self.unit[:, None], seen
        )

    def cross_validated(self, values: Any) -> Floats:
        z, _, seen = self._whitened(values)
        rows, count = np.flatnonzero(seen.any(axis=1)), self.basis.count
        folds = min(len(rows), int(np.clip(FOLD_CELLS // z.size, FEWEST_FOLDS, MOST_FOLDS)))
        if count >= len(rows) - len(rows[::folds]) - self.centred:
            raise ValueError(
                "The rows are too few to cross-validate so many components: keep fewer."
            )
        parts = np.full((2, len(z), len(self.basis.counted)), np.nan)
        for fold in range(folds):
            out = rows[fold::folds]
            source = open_source(Table(z[np.setdiff1d(rows, out)], DOUBLE_EPSILON), self.centred)
            varying = source.moments.spread > 1e-9
            with np.errstate(divide="ignore"):
                weight = np.where(
                    varying & self.scaled, column_weights(source, source.size, True), 1
                )
            spectrum = decompose(source, source.size, weight)
            axes = spectrum.column_axes(spectrum.axes(count))[0, :count].T
            deviation = np.sqrt(spectrum.values[0, :count] / source.size.divisor)
            new, weights = (z[out] - source.moments.mean) * weight, axes.conj() / deviation
            parts[:, out] = self._parts(new, new @ weights, weights, axes * deviation, seen[out])
            if self.whitened:
                left = source.moments.spread[0] ** 2 * source.n / source.size.divisor
                left -= (abs(axes * deviation) ** 2).sum(axis=1)
                noise = left.clip(1e-9) / (1 - (abs(axes) ** 2).sum(axis=1)).clip(1e-3)
                parts[1][np.ix_(out, self.basis.counted)] /= noise
        return parts

    def _whitened(self, values: Any) -> tuple[Any, Any, Any]:
        """The counted columns in `unit`, with their gaps filled; the scores; and what was seen."""
        check.check_cells(*values.shape)
        basis, counted = self.basis, self.basis.counted
        scores = basis.coordinates(values)[:, : basis.count]
        z = np.concatenate(
            [block - basis.centre[counted] for _, block in row_blocks(values, counted)]
        )
        seen = ~np.isnan(z)
        return (
            np.where(seen, z, scores @ basis.pattern[counted, : basis.count].T) / self.unit,
            scores,
            seen,
        )

    def _parts(self, z: Any, scores: Any, weights: Any, pattern: Any, seen: Any) -> Floats:
        """A row with gaps has its Q scaled up to all the columns."""
        parts, shares = (
            np.zeros((2, len(z), len(self.basis.counted))),
            seen.mean(axis=1, keepdims=True),
        )
        left = abs(z - scores @ pattern.T) ** 2 * seen / np.where(shares, shares, np.nan)
        left *= left > 1e-20 * abs(z) ** 2  # rounding, where the components span all columns
        parts[..., self.basis.counted] = (z * (scores.conj() @ weights.T)).real, left
        return parts


def reference(parts: Floats) -> Floats:
    """Some levels, closer together towards 1; and the quantiles of T² and of Q at those.

    A new row exceeds the i-th of n values with probability 1 - i / (n + 1), whatever their law.
    """
    sums = parts.sum(axis=2)
    ordered = np.sort(sums[:, np.isfinite(sums).all(axis=0)])
    n = ordered.shape[1]
    ranks = np.unique(n + 1 - np.geomspace(1, n, QUANTILES).round().astype(np.intp))
    return np.vstack([ranks / (n + 1), ordered[:, ranks - 1]])


def limit(levels: Floats, quantiles: Floats, level: float) -> float:
    """Past the last quantile, the logs go on as Student's t would."""
    found, middle = np.interp([level, 0.5], levels, quantiles)
    if level <= levels[-1] or middle <= 0:
        return float(found)
    asked, last = stdtrit(1 / levels[0] - 2, [min(level, 1 - 1e-12), levels[-1]])
    return float(middle * (found / middle) ** (asked / last))
