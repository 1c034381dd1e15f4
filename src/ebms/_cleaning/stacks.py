"""Clean a stack: the ordinary matrices stay together, and each of the others leaves it once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from .._base.typing import Ints
from .._inputs.source import Levels, RowSource
from .._inputs.table import Table
from .._settings import Settings
from . import mistakes
from .clean import Clean
from .repair import repaired
from .screen import Screening, screen

ONE_BY_ONE = ("counts", "ordinal")  # these models are fitted to each matrix apart


def cleaned(
    source: RowSource, table: Table, settings: Settings
) -> Iterator[tuple[Ints, Callable[[], Clean]]]:
    """Each group of matrices, and what gives their clean data or refuses them."""
    count = len(source.moments.mean)
    together = settings.sample_weight is None and settings.noise not in ONE_BY_ONE
    signs = screen(source, settings.scale) if together else None
    ordinary = np.arange(0)
    if signs is not None:
        sound = signs.spectrum.source
        assert isinstance(sound, RowSource)
        suspected = not settings.as_is and mistakes.suspected(sound)
        which = np.flatnonzero(signs.ordinary & np.logical_not(suspected))
        if len(ordinary := signs.items[which]):
            yield ordinary, partial(_as_they_are, signs, which, table)
    for item in np.delete(np.arange(count), ordinary)[:, None]:
        yield (
            item,
            partial(repaired, source.take(item), table, settings, signs if count == 1 else None),
        )


def _as_they_are(signs: Screening, which: Ints, table: Table) -> Clean:
    spectrum = signs.spectrum.take(which)
    source, levels = spectrum.source, signs.levels and Levels(*(a[which] for a in signs.levels))
    assert isinstance(source, RowSource)
    shape = source.n, source.p
    return Clean(spectrum, spectrum, shape, table.rows, table.columns, (), source, source, levels)
