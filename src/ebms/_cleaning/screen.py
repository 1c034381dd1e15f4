"""Cheap signs, for each matrix of a stack, that it needs repair."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._base.typing import Bools, Ints
from .._inputs.source import Levels, RowSource, Source, column_weights
from .._spectrum.decomposition import Decomposition, decompose
from .copies import may_repeat
from .dependence import ends_in_a_step, nearly_singular

LARGEST_VALUE = 1e300
ROWS_PER_RATING = 3  # with fewer rows for each column, the levels tell too little


class Screening(NamedTuple):
    items: Ints  # those with finite cells and no constant column; the other fields cover these
    spectrum: Decomposition
    levels: Levels | None
    repeats: Bools
    singular: Bools
    step: Bools


def in_range(source: Source) -> Bools:
    moments = source.moments
    return np.asarray((moments.peak <= LARGEST_VALUE) & np.isfinite(moments.mean))


def constant_columns(source: Source) -> Bools:
    moments = source.moments
    return np.asarray(moments.span <= 2 * source.epsilon * moments.peak + 1e-300)


def may_be_ratings(source: Source) -> bool:
    real = not (source.complex or source.truncated)
    return real and source.size.dof >= ROWS_PER_RATING * source.p


def screen(source: Source, scale: bool, brief: bool = False) -> Screening | None:
    """None if no matrix can be decomposed as it is."""
    items = np.flatnonzero((in_range(source) & ~constant_columns(source)).all(axis=1))
    if len(items) == 0:
        return None
    source = source.take(items)
    spectrum = decompose(
        source, source.size, column_weights(source, source.size, scale), brief=brief
    )
    levels, repeats = None, np.zeros(len(items), bool)
    if isinstance(source, RowSource):
        levels = source.levels() if may_be_ratings(source) else None
        repeats = may_repeat(source, spectrum, levels)
    if source.truncated:  # dependence shows in the last eigenvalues
        return Screening(items, spectrum, levels, repeats, *np.zeros((2, 1), bool))
    return Screening(
        items, spectrum, levels, repeats, nearly_singular(spectrum), ends_in_a_step(spectrum)
    )
