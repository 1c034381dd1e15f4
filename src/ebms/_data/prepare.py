"""Turn one table into a clean source with its spectrum, and say what was set aside."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from .. import _arguments as check
from .._settings import Settings
from .._typing import Bools, Ints
from ..diagnostics import Diagnostic, _diagnose
from . import redundancy
from .dense import DenseSource
from .dependence import Dependence, dependence, may_be_rounded
from .impute import impute
from .noise import COLOURED, score
from .source import RowSource, Source
from .spectrum import Spectrum, column_weights, measure, nearly_singular
from .table import Labels, Table, is_instance, is_sparse

LARGEST_VALUE = 1e300


@dataclass
class Prepared:
    source: Source
    rows: Labels
    columns: Labels
    shape: tuple[int, int] = field(init=False)  # of the input
    spectrum: Spectrum = field(init=False)
    noise_free_rank: int | None = None
    notes: list[Diagnostic] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.shape = (self.source.n, self.source.p)

    def note(self, code: str, **details: object) -> None:
        self.notes.append(_diagnose(code, **details))

    def set_aside(self, kind: str, which: Ints, code: str) -> None:
        labels = self.rows if kind == "rows" else self.columns
        self.note(code, which=labels.describe(which))
        keep = np.ones(self.source.n if kind == "rows" else self.source.p, dtype=bool)
        keep[which] = False
        kept = np.flatnonzero(keep)
        shape = (len(kept), self.source.p) if kind == "rows" else (self.source.n, len(kept))
        check_enough(*shape, self.source.centred, f" {self.notes[-1].message}")
        if kind == "rows":
            self.source, self.rows = self.source.subset(kept, None), labels.keep(kept)
        else:
            self.source, self.columns = self.source.subset(None, kept), labels.keep(kept)


def check_enough(n: int, p: int, centred: bool, because: str = "") -> None:
    if p < 2 or n < 2 + centred:
        raise ValueError(
            f"The data have {n} usable row(s) and {p} usable column(s): choosing a dimension "
            f"needs at least {2 + centred} rows and 2 columns.{because}"
        )


def prepare(table: Table, settings: Settings, workers: int = 1) -> Prepared:
    n, p = table.values.shape
    check_enough(n, p, settings.center)
    check.check_shape(n, p)
    source = _open(table, settings.center, workers)
    data = Prepared(source, table.rows, table.columns)
    if not in_range(source).all():
        _handle_gaps(data, source, settings)
        check_range(data)
    return clean(data, settings.scale)


def in_range(source: Source) -> Bools:
    moments = source.moments
    return np.asarray((moments.peak <= LARGEST_VALUE) & np.isfinite(moments.mean))


def check_range(data: Prepared) -> None:
    if not in_range(data.source).all():
        raise _too_large(data.columns, ~in_range(data.source)[0])


def clean(data: Prepared, scale: bool) -> Prepared:
    while _set_aside_redundant(data, scale):
        pass
    data.notes = list(dict.fromkeys(data.notes))
    return data


def _open(table: Table, centred: bool, workers: int) -> RowSource:
    if is_sparse(table.values):
        from .sparse import SparseSource

        return SparseSource(table.values, centred, table.epsilon)
    if is_instance(table.values, "dask.array", "Array"):
        from .distributed import DaskSource

        return DaskSource(table.values, centred, table.epsilon)
    return DenseSource(table.values, centred, table.epsilon, workers)


def _too_large(columns: Labels, bad: Bools) -> ValueError:
    return ValueError(
        f"X has values beyond {LARGEST_VALUE:g} in {columns.describe(np.flatnonzero(bad))}: divide "
        "by a constant, which does not change the answer."
    )


def _handle_gaps(data: Prepared, source: RowSource, settings: Settings) -> None:
    by_row, by_column, infinite = source.gaps()
    if infinite.any():
        raise ValueError(
            f"X has {infinite.sum():,} infinite value(s), in "
            f"{data.columns.describe(np.flatnonzero(infinite))}: replace them, by NaN if they "
            "mean missing."
        )
    if not by_row.any():
        return
    incomplete, empty = np.flatnonzero(by_row), np.flatnonzero(by_column == source.n)
    where = (
        f"{by_row.sum():,} missing value(s), in {data.columns.describe(np.flatnonzero(by_column))} "
        f"and {data.rows.describe(incomplete)}"
    )
    if settings.missing == "raise":
        raise ValueError(
            f"X has {where}: use missing='drop' to leave out those {len(incomplete):,} of "
            f"{source.n:,} rows, or missing='impute' to fill the gaps."
        )
    if len(empty):
        data.set_aside("columns", empty, "empty_columns")
        by_row = by_row - len(empty)
    dropped = np.flatnonzero(by_row if settings.missing == "drop" else by_row == data.source.p)
    if len(dropped):
        data.set_aside("rows", dropped, "missing_dropped")
    cells = by_row.sum() - by_row[dropped].sum()
    if cells == 0:
        return
    if not isinstance(data.source, DenseSource):
        fix = "missing='drop', or an ordinary dense array: imputing fills the whole matrix"
        raise check.invalid("missing", "impute", fix)
    values = data.source.read(slice(None))[0]
    if np.nanmax(np.abs(values)) > LARGEST_VALUE:
        raise _too_large(data.columns, np.nanmax(np.abs(values), axis=0) > LARGEST_VALUE)
    data.note("missing_imputed", count=cells, share=cells / values.size)
    if cells > 0.4 * values.size:
        data.note("mostly_missing", share=cells / values.size)
    completed = impute(values, settings.center)
    data.source = DenseSource(completed, settings.center, data.source.epsilon)


def _set_aside_redundant(data: Prepared, scale: bool) -> bool:
    """Measure the spectrum, or set something aside and return True."""
    source = data.source
    constant = redundancy.constant_columns(source)[0].nonzero()[0]
    if len(constant) == source.p:
        raise ValueError("Every column is constant, so there is no variance to explain: check X.")
    if len(constant):
        data.set_aside("columns", constant, "constant_columns")
        return True
    spectrum = data.spectrum = measure(source, column_weights(source, scale))
    if isinstance(source, RowSource) and redundancy.may_repeat(source, spectrum)[0]:
        copies, long_side = redundancy.copies(source), "rows" if source.tall else "columns"
        if len(copies):
            data.set_aside(long_side, copies, f"repeated_{long_side}")
            return True
    singular, rounded = nearly_singular(source, spectrum), may_be_rounded(source, spectrum)
    if not (singular or rounded):
        return False
    found = dependence(source, rounded)
    if found.ambiguous_rank is not None:
        data.note("ambiguous_rank", rank=found.ambiguous_rank)
    if len(found.redundant):
        return _resolve(data, found, scale)
    if singular:
        source.exacting = True
        data.spectrum = measure(source, spectrum.weight)
    if found.noise_free_rank is not None:
        declare_noise_free(data, found.noise_free_rank)
    return False


def _resolve(data: Prepared, found: Dependence, scale: bool) -> bool:
    """Take the relations as constraints, or set aside an item of each and return True."""
    source, side = data.source, "columns" if data.source.tall else "rows"
    if not found.plainly_derived:
        constrained = source.constrained(len(found.redundant))
        kept = np.setdiff1d(np.arange(source.p if source.tall else source.n), found.redundant)
        reduced = source.subset(None, kept) if source.tall else source.subset(kept, None)
        spectrum, other = (measure(s, column_weights(s, scale)) for s in (constrained, reduced))
        if _complexity(constrained, spectrum) <= _complexity(reduced, other):
            data.note("constraints", count=len(found.redundant), side=side)
            data.source, data.spectrum = constrained, spectrum
            return False
    data.set_aside(side, found.redundant, f"dependent_{side}")
    return True


def _complexity(source: Source, spectrum: Spectrum) -> tuple[bool, int]:
    """Whether the remainder is coloured, and the number of components that the window favours."""
    scores = score(source, spectrum, "auto").scores[0]
    mode = int(scores[0].argmax())
    return bool(scores[2, mode] > 2 * COLOURED or np.isinf(scores[0]).any()), mode


def declare_noise_free(data: Prepared, rank: int) -> None:
    values = data.spectrum.values
    values[0, rank:] = 1e-20 * values[0, rank - 1]  # a flat floor, far below the last component
    data.noise_free_rank = rank
    data.note("noise_free", rank=rank)
