"""A stack of matrices with gaps, and the regressions that use only their observed cells."""

from __future__ import annotations

from copy import copy
from itertools import product

import numpy as np

from ... import _core
from ..._base import parallel
from ..._base.typing import Bools, Floats
from ..._inputs.dense import BLOCK_CELLS

LEAST_RIDGE = 1e-13
LEAST_VARIANCE = 1e-10  # of the noise that a fit assumes in `cells`, at first


class Observed:
    """`cells` are (values - origin) / unit, from -1 to 1, and 0 in the gaps.

    Every array runs over the matrices first. One number for each has shape (B, 1).
    """

    def __init__(self, values: Floats, gaps: Bools, low: Floats, high: Floats, centred: bool):
        self.values, self.gaps, self.centred = values, gaps, centred
        _, self.n, self.p = values.shape
        self.origin = (low / 2 + high / 2) * centred
        self.unit = np.maximum(high - self.origin, self.origin - low)
        self.log_unit = np.log(self.unit / self.unit.max(axis=1, keepdims=True) + 1e-300)
        self.cells = np.subtract(values, self.origin[:, None], order="C")
        self.cells /= self.unit[:, None]
        np.copyto(self.cells, 0, where=gaps)
        self.seen = (~gaps).astype(float)
        self.in_row, self.in_column = self.seen.sum(axis=2), self.seen.sum(axis=1)
        self.share = total(self.in_row) / (self.n * self.p)
        self.mean = self.cells.sum(axis=1) / self.in_column * centred
        squares = np.einsum("bij,bij->bj", self.cells, self.cells)
        self.variances = squares / self.in_column - self.mean**2
        self.least_variance = np.full_like(self.share, LEAST_VARIANCE)
        self.residual = np.empty_like(self.cells)

    def take(self, items: list[int]) -> Observed:
        part = copy(self)
        vars(part).update((name, a[items]) for name, a in vars(self).items() if np.ndim(a))
        return part

    def by_row(self, terms: Floats) -> Floats:
        """Sums, over each row's observed cells, of terms that belong to the columns."""
        return times(self.seen, terms)

    def by_column(self, terms: Floats) -> Floats:
        return times(flip(self.seen), terms)

    def subtract(self, scores: Floats, loadings: Floats) -> Floats:
        """Sets `residual`, and returns its columns' sums of squares."""
        parallel.checkpoint()
        np.matmul(scores, flip(loadings), out=self.residual)
        return _core.masked_difference(self.cells, self.gaps.view(np.uint8), self.residual)

    def solve(
        self, design: Floats, ridge: Floats, sides: Floats, for_rows: bool, draw: bool = False
    ) -> Floats:
        """For each row, or each column: A^-1 side, where A = D'D + ridge over its observed cells.

        With `draw`, white sides give draws of covariance A^-1.
        """
        if ridge.size == 0:
            return sides
        seen, ridge = flip(self.seen) if for_rows else self.seen, np.maximum(ridge, LEAST_RIDGE)
        step = max(2 * BLOCK_CELLS // (ridge.shape[1] + 1) ** 2, 128)
        solved, at_once = np.empty(sides.shape), max(step // max(self.n, self.p), 1)
        for some, items in product(spans(len(sides), at_once), spans(sides.shape[1], step)):
            systems = None
            for lines in spans(seen.shape[1], step):
                parallel.checkpoint()
                part = _core.packed_products(design[some, lines]) @ seen[some, lines, items]
                systems = part if systems is None else systems + part
            part = flip(sides[some, items]).copy()
            _core.solve_packed(np.asarray(systems), ridge[some], part, draw)
            solved[some, items] = flip(part)
        return solved


def spans(length: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, length, step)]


def flip(matrices: Floats) -> Floats:
    return matrices.swapaxes(1, 2)


def times(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[..., None])[..., 0]


def total(vectors: Floats) -> Floats:
    return np.asarray(vectors.sum(axis=1, keepdims=True))
