"""A matrix with gaps, and the regressions that use only its observed cells."""

from __future__ import annotations

import numpy as np

from ... import _core
from ..._base import parallel
from ..._base.typing import Bools, Floats
from ..._inputs.dense import BLOCK_CELLS

LEAST_RIDGE = 1e-13


class Observed:
    """`cells` are (values - origin) / unit, from -1 to 1, and 0 in the gaps."""

    least_variance = 1e-10  # of the noise that a fit assumes in `cells`

    def __init__(self, values: Floats, gaps: Bools, low: Floats, high: Floats, centred: bool):
        self.values, self.gaps, self.centred = values, gaps, centred
        self.n, self.p = values.shape
        self.origin = (low / 2 + high / 2) * centred
        self.unit = np.maximum(high - self.origin, self.origin - low)
        self.log_unit = np.log(self.unit / self.unit.max() + 1e-300)
        self.cells = np.subtract(values, self.origin, order="C")
        self.cells /= self.unit
        np.copyto(self.cells, 0, where=gaps)
        self.seen = (~gaps).astype(float)
        self.in_row, self.in_column = self.by_row(np.ones(self.p)), self.by_column(np.ones(self.n))
        self.share = self.in_row.sum() / values.size
        mean = self.cells.sum(axis=0) / self.in_column * centred
        self.variances = np.einsum("ij,ij->j", self.cells, self.cells) / self.in_column - mean**2
        self.residual = np.empty_like(self.cells)

    def by_row(self, terms: Floats) -> Floats:
        """Sums, over each row's observed cells, of terms that belong to the columns."""
        return np.asarray(self.seen @ terms)

    def by_column(self, terms: Floats) -> Floats:
        return np.asarray(terms @ self.seen)

    def subtract(self, scores: Floats, loadings: Floats) -> Floats:
        """Sets `residual`, and returns its columns' sums of squares."""
        parallel.checkpoint()
        np.matmul(scores, loadings.T, out=self.residual)
        return _core.masked_difference(self.cells, self.gaps.view(np.uint8), self.residual)

    def solve(
        self, design: Floats, ridge: Floats, sides: Floats, for_rows: bool, draw: bool = False
    ) -> Floats:
        """For each row, or each column: A^-1 side, where A = D'D + ridge over its observed cells.

        With `draw`, white sides give draws of covariance A^-1.
        """
        if len(ridge) == 0:
            return sides
        seen, ridge = self.seen.T if for_rows else self.seen, np.maximum(ridge, LEAST_RIDGE)
        step = max(2 * BLOCK_CELLS // (len(ridge) + 1) ** 2, 128)
        solved = np.empty(sides.shape)
        for first in range(0, len(sides), step):
            items, systems = slice(first, first + step), None
            for start in range(0, len(seen), step):
                parallel.checkpoint()
                lines = slice(start, start + step)
                part = _core.packed_products(design[lines]) @ seen[lines, items]
                systems = part if systems is None else systems + part
            part = sides[items].T.copy()
            _core.solve_packed(np.asarray(systems), ridge, part, draw)
            solved[items] = part.T
        return solved
