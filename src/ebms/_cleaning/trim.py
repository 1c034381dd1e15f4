"""The repairs that a whole stack can take at once. repair.py makes the same ones for one matrix."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .._base.typing import Bools, Ints
from .._inputs.dense import DenseSource
from .._inputs.source import Moments, RowSource
from ..diagnostics import Diagnostic, _diagnose
from .copies import ROOM_FOR_NOISE
from .gaps import MOSTLY_MISSING
from .impute import impute
from .screen import LARGEST_VALUE, constant_columns


class Group(NamedTuple):
    """Matrices that have had the same kinds of repair, and have one shape."""

    items: Ints
    source: RowSource
    observed: RowSource  # with NaN where gaps were filled
    notes: tuple[Diagnostic, ...] = ()

    def take(self, which: Ints) -> Group:
        source = self.source.take(which)
        observed = source if self.observed is self.source else self.observed.take(which)
        return Group(self.items[which], source, observed, self.notes)


def filled(source: DenseSource) -> Iterator[Group]:
    """The matrices whose only fault of range is some gaps."""
    cells = source.cells()
    gaps: Any = np.isnan(cells)
    shares = gaps.mean(axis=(1, 2))
    plain = ~(gaps.all(axis=1).any(axis=1) | gaps.all(axis=2).any(axis=1))
    plain &= (shares > 0) & (shares <= MOSTLY_MISSING)
    if len(items := np.flatnonzero(plain & ~(np.abs(cells) > LARGEST_VALUE).any(axis=(1, 2)))):
        whole = impute(cells[items], source.centred)
        note = _diagnose("missing_imputed", count=gaps[items].sum(), share=shares[items].mean())
        completed = DenseSource(whole, source.centred, source.epsilon)
        yield Group(items, completed, source.take(items), (note,))


def trimmed(group: Group) -> Iterator[Group]:
    """Without constant columns and plain copies. Matrices that would lose most are left out."""
    source = group.source
    constant = constant_columns(source)
    copied = _copied(source) & ~constant
    kept = ~(constant | copied)
    copies = "dependent_columns" if source.tall else "repeated_columns"
    kinds = np.c_[kept.sum(axis=1), constant.any(axis=1), copied.any(axis=1)]
    for p, *found in set(map(tuple, kinds.tolist())):
        which = np.flatnonzero((kinds == [p, *found]).all(axis=1))
        if p == source.p:
            yield group.take(which)
        elif p >= max(ROOM_FOR_NOISE, source.p // 2 + 1) and np.size(source.epsilon) == 1:
            if source.tall != (source.size.dof >= p):
                continue
            codes = np.compress(found, ["constant_columns", copies]).tolist()
            notes = group.notes + tuple(_diagnose(code, which="columns") for code in codes)
            columns = kept[which].nonzero()[1].reshape(-1, p)
            part = _columns_of(source, which, columns)
            has_gaps = group.observed is not source
            observed = _columns_of(group.observed, which, columns) if has_gaps else part
            yield Group(group.items[which], part, observed, notes)


def _columns_of(source: RowSource, items: Ints, columns: Ints) -> DenseSource:
    cells, part = source.cells(), np.empty((len(items), source.n, columns.shape[1]))
    for out, item, kept in zip(part, items, columns, strict=True):
        cells[item].take(kept, 1, out, "clip")
    moments = Moments(*(field[items[:, None], columns] for field in source.moments))
    return DenseSource(part, source.centred, source.epsilon, moments=moments)


def _copied(source: RowSource) -> Bools:
    """The columns that equal an earlier one; in wide data, only if too fine to do so by chance."""
    cells = source.cells()
    keys = np.random.default_rng(0).standard_normal(source.n) @ cells
    copied, ties = np.zeros(keys.shape, bool), (np.diff(np.sort(keys)) == 0).any(axis=1)
    if ties.any():
        items, order = np.flatnonzero(ties), np.argsort(keys[ties], kind="stable")
        tied, place = np.nonzero(np.diff(np.take_along_axis(keys[ties], order, 1)) == 0)
        items, earlier, later = items[tied], order[tied, place], order[tied, place + 1]
        own = cells[items, :, later]
        fine = 2 * np.count_nonzero(np.diff(np.sort(own)), axis=1) > source.n
        copied[items, later] = (own == cells[items, :, earlier]).all(axis=1) & (fine | source.tall)
    return copied
