"""How the leading components lie among the rows and among the columns."""

from __future__ import annotations

from functools import reduce
from typing import NamedTuple

import numpy as np

from .. import _core
from .._base.typing import Floats
from .._core import MOST_POINTS, MOST_VECTORS
from .._inputs.source import RowSource
from .decomposition import Decomposition

# The sums of _kernel/digest.h.
SECOND, THIRD, FOURTH, LEVERAGE_SQUARES, LEVERAGE_ROOTS, LAG, TOP, PLACE = range(8)


class Digest(NamedTuple):
    """Of the K leading singular vectors along one side."""

    length: int
    sums: Floats  # (B, K, 8)
    points: Floats  # (B, K, at most MOST_POINTS): the coordinates of a sample
    lots: Floats  # the sample has the points with the lowest of these
    lag: Floats  # of the rows: the sum of z[i] . z[i - 1]


def digests(
    spectrum: Decomposition, of_rows: bool
) -> tuple[Digest | None, Digest | None, Floats | None]:
    """Of the rows and of the columns, as far as they are known; and the columns' vectors."""
    source = spectrum.source
    if spectrum.solver is None or source.complex:
        return None, None, None
    axes = spectrum.axes(min(MOST_VECTORS, spectrum.measured or spectrum.size.short))
    vectors, rows = spectrum.column_axes(axes), None
    if of_rows and isinstance(source, RowSource) and source.tall:
        rows = reduce(
            _merged, source.project(spectrum.weight, spectrum.long_side_basis(axes), _digest)
        )
    elif of_rows and isinstance(source, RowSource):
        rows = _digest(axes, spectrum.lag)
    return rows, _digest(vectors, np.zeros(len(axes))), vectors


def _digest(vectors: Floats, lag: Floats) -> Digest:
    sums, leverage = _core.digest(vectors)
    # A point's own digits draw its lot, so that neither order nor blocks decide the sample.
    lots = np.log(leverage + 1e-300) * 100 % 1
    return Digest(vectors.shape[2], sums, *_sample(vectors, lots), lag)


def _sample(points: Floats, lots: Floats) -> tuple[Floats, Floats]:
    if lots.shape[1] <= MOST_POINTS:
        return points, lots
    drawn = np.argpartition(lots, MOST_POINTS)[:, :MOST_POINTS]
    return np.take_along_axis(points, drawn[:, None], 2), np.take_along_axis(lots, drawn, 1)


def _merged(a: Digest, b: Digest) -> Digest:
    sums, later = a.sums + b.sums, b.sums[..., TOP] > a.sums[..., TOP]
    sums[..., TOP] = np.maximum(a.sums[..., TOP], b.sums[..., TOP])
    sums[..., PLACE] = np.where(later, b.sums[..., PLACE] + a.length, a.sums[..., PLACE])
    sample = _sample(np.concatenate([a.points, b.points], 2), np.concatenate([a.lots, b.lots], 1))
    return Digest(a.length + b.length, sums, *sample, a.lag + b.lag)
