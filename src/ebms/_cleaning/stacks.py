"""Clean a stack: the ordinary matrices stay together, and each of the others leaves it once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from .._base.typing import Bools, Ints
from .._inputs.covariance import CovarianceSource
from .._inputs.dense import DenseSource
from .._inputs.source import RowSource, Source
from .._inputs.table import Table
from .._settings import ONE_BY_ONE, Settings
from . import mistakes
from .clean import Clean
from .copies import copies
from .matrices import cleaned_matrices
from .repair import repaired
from .screen import Screening, in_range, screen
from .trim import Group, filled, trimmed


def cleaned(
    source: Source, table: Table, settings: Settings
) -> Iterator[tuple[Ints, Callable[[], Clean]]]:
    """Each group of matrices, and what gives their clean data or refuses them."""
    if not isinstance(source, RowSource):
        assert isinstance(source, CovarianceSource)
        yield from cleaned_matrices(source, table.columns, settings)
        return
    count = len(source.moments.mean)
    left, signs = np.ones(count, bool), None
    if settings.sample_weight is None and settings.noise not in ONE_BY_ONE:
        for group in _groups(source, settings):
            if (signs := screen(group.source, settings.scale)) is None:
                continue
            if len(which := np.flatnonzero(_ordinary(signs, group))):
                part = group.take(signs.items[which])
                left[part.items] = False
                yield part.items, partial(_as_they_are, signs, which, part, source, table)
    for item in np.flatnonzero(left)[:, None]:
        known = signs if count == 1 else None
        yield item, partial(repaired, source.take(item), table, settings, known)


def _groups(source: RowSource, settings: Settings) -> Iterator[Group]:
    """A lone matrix is left to repair.py, which copies nothing and names what it sets aside."""
    whole = Group(np.arange(len(source.moments.mean)), source, source)
    can_trim = len(whole.items) > 1 and not source.complex
    groups = [whole]
    if can_trim and settings.missing == "impute" and isinstance(source, DenseSource):
        groups += filled(source)
    for group in groups:
        if not len(which := np.flatnonzero(in_range(group.source).all(axis=1))):
            continue
        group = group.take(which)
        sound = ~np.broadcast_to(
            not settings.as_is and mistakes.suspected(group.source), len(which)
        )
        if sound.any():
            group = group.take(np.flatnonzero(sound))
            yield from trimmed(group) if can_trim else [group]


def _ordinary(signs: Screening, group: Group) -> Bools:
    ordinary = ~(signs.singular | signs.step)
    for place in np.flatnonzero(ordinary & signs.repeats):  # discrete data often repeat by chance
        one = group.take(signs.items[[place]])
        ordinary[place] = len(group.items) > 1 and len(copies(one.source, one.observed)) == 0
    return ordinary


def _as_they_are(
    signs: Screening, which: Ints, group: Group, given: RowSource, table: Table
) -> Clean:
    _, source, observed, notes = group
    spectrum = signs.spectrum.take(which)
    levels = signs.levels and (
        signs.levels.take(which) if observed is source else observed.levels()
    )
    labels = table.rows, table.columns
    return Clean(spectrum, spectrum, (given.n, given.p), *labels, notes, source, observed, levels)
