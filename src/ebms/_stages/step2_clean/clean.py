"""A stack while it is being repaired, and what cleaning hands on."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from ..._base import arguments as check
from ..._base.table import Labels
from ..._base.typing import Bools, Floats, Ints
from ...diagnostics import Diagnostic, _diagnose
from ..spectrum.decomposition import Decomposition
from ..step1_open.source import RowSource, Source

Side = Literal["rows", "columns"]


class Weights(NamedTuple):
    """Of the rows that were kept."""

    shares: Floats  # they add up to 1
    centre: Floats  # the weighted means
    total: float  # the number of observations that they stand for
    tallied: bool  # whether each row is a pattern of answers, and its weight a number of people
    counted: Floats | None  # the shares in counting, with the heaviest cut down; None if all were


class Clean(NamedTuple):
    """A stack that is fit to be counted. The labels and the notes speak of its first matrix."""

    spectrum: Decomposition  # what gets counted, before any whitening
    shape: tuple[int, int]  # of the input
    imputed: Floats  # (B,): the share of each matrix's cells that were filled in
    rows: Labels = Labels("row")  # with the positions of those kept
    columns: Labels = Labels("column")
    notes: tuple[Diagnostic, ...] = ()
    cells: RowSource | None = None  # the kept cells without weights, and with their gaps filled
    observed: RowSource | None = None  # the same with NaN in the gaps
    weights: Weights | None = None
    noise_free_rank: int | None = None
    matrix: Floats | None = None  # a lone covariance matrix, whole, after any repair
    uncounted: Decomposition | None = None  # the data to report on, if those were unfit to count

    @property
    def described(self) -> Decomposition:
        """What eigenvalues and components are reported from."""
        return self.uncounted or self.spectrum

    @property
    def counted_shares(self) -> Floats | None:
        """The rows' weights, if components are counted with them."""
        return self.weights.counted if self.weights else None


def kept_part(values: Floats, labels: Labels) -> Floats:
    """Of an entry for each row, or column, of the input."""
    return values if labels.positions is None else values[labels.positions]


class Draft(NamedTuple):
    """Matrices of one shape that have had the same kinds of repair. The labels, the notes and
    any refusal speak of the first."""

    items: Ints  # their places in the stack that was given
    source: Source
    imputed: Floats
    rows: Labels = Labels("row")
    columns: Labels = Labels("column")
    notes: tuple[Diagnostic, ...] = ()
    gappy: RowSource | None = None  # once gaps are filled: the same cells with NaN in them
    spectrum: Decomposition | None = None  # None again whenever the cells change
    noise_free_rank: int | None = None
    aligned: bool = False  # whether all must keep the same columns, as an option lists them
    settled: bool = False  # whether it is fit to be counted, or else refused
    refusal: ValueError | None = None

    @property
    def cells(self) -> RowSource:
        assert isinstance(self.source, RowSource)
        return self.source

    @property
    def decomposed(self) -> Decomposition:
        assert self.spectrum is not None
        return self.spectrum

    def noted(self, code: str, **details: object) -> Draft:
        note = _diagnose(code, **details)
        return self if note in self.notes else self._replace(notes=(*self.notes, note))

    def refused(self, why: str) -> Draft:
        return self._replace(refusal=ValueError(why), settled=True)

    def split(self, *keys: Any) -> Iterator[tuple[Ints, Draft]]:
        """The matrices that agree in all the keys, each of shape (B,) or (B, any)."""
        table = np.column_stack(keys) if len(self.items) > 1 else np.zeros((1, 1))
        if (table == table[0]).all():
            yield np.arange(len(table)), self
            return
        left = np.arange(len(table))
        while len(left):
            same = (table[left] == table[left[0]]).all(axis=1)
            yield left[same], self.take(left[same])
            left = left[~same]

    def take(self, which: Ints) -> Draft:
        if len(which) == len(self.items):
            return self
        spectrum = self.spectrum and self.spectrum.take(which)
        return self._replace(
            items=self.items[which],
            source=spectrum.source if spectrum else self.source.take(which),
            imputed=self.imputed[which],
            gappy=self.gappy and self.gappy.take(which),
            spectrum=spectrum,
        )

    def without(self, side: Side, lost: Bools, code: str, **details: object) -> Iterator[Draft]:
        """Each matrix less its `lost` lines. Those that lose equally many stay together."""
        for which, part in self.split(lost if self.aligned else lost.sum(axis=1)):
            if not (first := np.flatnonzero(lost[which[0]])).size:
                yield part
                continue
            labels = getattr(part, side)
            part = part.noted(code, which=labels.describe(first), **details)
            kept = np.nonzero(~lost[which])[1].reshape(len(which), -1)
            n, p, axis = part.source.n, part.source.p, int(side == "columns")
            shape = (n, kept.shape[1]) if axis else (kept.shape[1], p)
            if why := check.too_little(*shape, part.source.centred):
                yield part.refused(f"{why} {part.notes[-1].message}")
                continue
            source, gappy = part.source.keeping(kept, axis), part.gappy
            part = part._replace(source=source, gappy=gappy and gappy.keeping(kept, axis))
            part, labels = part._replace(spectrum=None), labels.keep(kept[0])
            yield part._replace(columns=labels) if axis else part._replace(rows=labels)

    def clean(self, shape: tuple[int, int]) -> Clean:
        if self.refusal:
            raise self.refusal
        cells = self.source if isinstance(self.source, RowSource) else None
        return Clean(
            spectrum=self.decomposed,
            shape=shape,
            imputed=self.imputed,
            rows=self.rows,
            columns=self.columns,
            notes=self.notes,
            cells=cells,
            observed=self.gappy or cells,
            noise_free_rank=self.noise_free_rank,
        )
