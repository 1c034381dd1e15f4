"""Find copies along the long side. Discrete data also agree by chance, and those rows stay."""

from __future__ import annotations

import numpy as np

from .._base.typing import Bools, Floats, Ints
from .._inputs.source import Levels, RowSource, column_weights, stride
from .._spectrum.decomposition import Decomposition

ROOM_FOR_NOISE = 5  # fewer distinct rows or columns than this are taken as the signal itself
ROUNDING = 1e-11  # of a sum of standardised cells
COMPARED_CELLS = 2**22


def may_repeat(source: RowSource, spectrum: Decomposition, levels: Levels | None) -> Bools:
    """A necessary sign of copies: tied summaries."""
    keys = np.sort(spectrum.squares if source.tall else _keys(source, 1)[:, 0])
    ties = (np.diff(keys) <= (0 if source.tall else ROUNDING)).sum(axis=1)
    by_chance = False if levels is None else levels.few.all(axis=1) & (2 * ties < source.n)
    return np.asarray((ties > 0) & np.logical_not(by_chance))


def _keys(source: RowSource, count: int) -> Floats:
    """Random sums of each long-side item, (B, count, items). A column's units change nothing."""
    weight, short = column_weights(source, source.size, True), source.p if source.tall else source.n
    basis = np.random.default_rng(0).standard_normal((1, count, short)).repeat(len(weight), 0)
    sums = np.concatenate(source.project(weight, basis, lambda part, _: part), axis=2)
    return np.asarray(sums.real if source.tall else np.abs(sums))


def alike(source: RowSource) -> tuple[Ints, Ints]:
    """For each long-side item, its group of equal ones; and each group's first item."""
    keys = _keys(source, 2)[0]
    order, groups = np.argsort(keys[0]), np.zeros(keys.shape[1], np.intp)
    groups[order[1:]] = (np.abs(np.diff(keys[:, order])) > ROUNDING).any(axis=0).cumsum()
    return groups, np.unique(groups, return_index=True)[1]


def copies(source: RowSource, observed: RowSource) -> Ints:
    """The long-side items that repeat an earlier one, beyond chance."""
    groups, first = alike(source)
    sizes = np.bincount(groups)
    if len(first) == len(groups) or len(first) < max(3, min(ROOM_FOR_NOISE, len(groups) / 2)):
        return np.arange(0)
    kept = sizes // np.gcd.reduce(sizes)  # chance does not repeat every item equally often
    repeated = np.flatnonzero(sizes > 1)
    kept[repeated[_measured(observed, np.sort(first), first[repeated])]] = 1
    order = np.argsort(groups, kind="stable")
    places = np.arange(len(groups)) - (sizes.cumsum() - sizes).repeat(sizes)
    return np.sort(order[places >= kept.repeat(sizes)])


def _measured(source: RowSource, distinct: Ints, items: Ints) -> Bools:
    """Whether each of the items has values too fine to have come up twice by chance."""
    if not source.tall:
        places = np.argsort(np.argsort(items))
        cells = np.sort(source.subset(None, np.sort(items)).cells()[0], axis=0)
        return np.asarray(2 * (np.abs(np.diff(cells, axis=0)) > 0).sum(axis=0) > source.n)[places]
    some = stride(source.p, max(COMPARED_CELLS // len(distinct), 8))
    cells, own = source.subset(distinct, None).cells(columns=some)[0], np.zeros(len(items))
    for column in cells.T:
        ordered, values = np.sort(column), column[distinct.searchsorted(items)]
        own += ordered.searchsorted(values, "right") - ordered.searchsorted(values) == 1
    return np.asarray(2 * own > cells.shape[1])
