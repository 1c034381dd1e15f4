"""Repair one data set: fill or drop its gaps, and set aside what repeats its noise."""

from __future__ import annotations

import numpy as np

from .._inputs.covariance import CovarianceSource
from .._inputs.source import RowSource, Size, column_weights
from .._inputs.table import Table
from .._settings import Settings
from .._spectrum.cuts import weigh_cuts
from .._spectrum.decomposition import Decomposition, decompose
from .._spectrum.laws import sphericity
from . import mistakes
from .clean import Clean, kept_part
from .copies import copies
from .dependence import Dependence, dependence
from .draft import Draft
from .gaps import handle_gaps
from .lost_rank import look_inside, rounded_rank
from .near import near_copies, rounded_sums
from .screen import Screening, constant_columns, in_range, may_be_ratings, screen
from .weights import weighted


def repaired(source: RowSource, table: Table, settings: Settings, signs: Screening | None) -> Clean:
    """`signs` are those of the source as it is, if they are known."""
    data, weights = Draft(source, table.rows, table.columns), settings.sample_weight
    if weights is not None and not weights.all():
        data.set_aside("rows", np.flatnonzero(weights == 0), "weightless_rows")
    if not in_range(data.source).all():
        handle_gaps(data, _cells(data), settings.missing)
    if not settings.as_is:
        data.notes += mistakes.examine(_cells(data), data.rows, data.columns)
    clean = without_redundancy(data, settings, signs if data.source is source else None)
    cells, observed = _cells(data), data.observed or _cells(data)
    clean = clean._replace(shape=(source.n, source.p), cells=cells, observed=observed)
    if data.observed is not None and may_be_ratings(cells):
        clean = clean._replace(levels=observed.levels())
    return clean if weights is None else weighted(clean, kept_part(weights, clean.rows), settings)


def _cells(data: Draft) -> RowSource:
    assert isinstance(data.source, RowSource)
    return data.source


def without_redundancy(data: Draft, settings: Settings, signs: Screening | None = None) -> Clean:
    shape = data.source.n, data.source.p
    while True:
        signs = signs or screen(data.source, settings.scale, settings.noise == "counts")
        if signs is None:
            _set_aside_constants(data)
        elif found := _settled(data, signs, settings.scale):
            spectrum, rank = found
            notes = tuple(dict.fromkeys(data.notes))
            clean = Clean(spectrum, spectrum, shape, data.rows, data.columns, notes)
            return clean._replace(levels=signs.levels, noise_free_rank=rank)
        signs = None


def _set_aside_constants(data: Draft) -> None:
    constant = np.flatnonzero(constant_columns(data.source)[0])
    if len(constant) == data.source.p:
        raise ValueError("Every column is constant, so no variance is there to explain: check X.")
    data.set_aside("columns", constant, "constant_columns")


def _settled(data: Draft, signs: Screening, scale: bool) -> tuple[Decomposition, int | None] | None:
    """The spectrum to count, and its rank if it has no noise; None if something was set aside."""
    source, spectrum, singular, step = data.source, signs.spectrum, signs.singular[0], signs.step[0]
    short_side, long_side = ("columns", "rows") if source.tall else ("rows", "columns")
    if signs.repeats[0] and len(which := copies(_cells(data), data.observed or _cells(data))):
        data.set_aside(long_side, which, f"repeated_{long_side}")
        return None
    found = dependence(source, step) if singular or step else Dependence()
    if len(found.redundant):
        if constrained := _as_constraints(data, spectrum, found, scale):
            data.note("constraints", count=len(found.redundant), side=short_side)
            return constrained, None
        data.set_aside(short_side, found.redundant, f"dependent_{short_side}")
        return None
    if step and found.rank is None:
        for find, code in (rounded_sums, "rounded_sums"), (near_copies, "near_copies"):
            if len(which := find(source)):
                data.set_aside(short_side, which, code)
                return None
    if singular:
        spectrum = decompose(source, source.size, spectrum.weight, precise=True)
    if found.rank is None:
        rank = rounded_rank(spectrum.values[0], spectrum.size, source.complex) if step else None
        return (spectrum, None) if rank is None else within_rank(data, spectrum, rank, False)
    return within_rank(data, spectrum, found.rank, found.low, found.ambiguous_rank is not None)


def within_rank(
    data: Draft, spectrum: Decomposition, rank: int, low: bool, ambiguous: bool = False
) -> tuple[Decomposition, int | None]:
    """For data of that exact rank, which no row or column in particular explains."""
    source, values = spectrum.source, spectrum.values.copy()
    size, noisy, doubtful = look_inside(values[0, :rank], spectrum.size, source.complex)
    if low and (doubtful or ambiguous):
        data.note("ambiguous_rank", rank=rank)
    if low and not noisy:
        values[0, rank:] = 1e-20 * values[0, rank - 1]  # a flat floor, far below the last component
        data.note("noise_free", rank=rank)
        return spectrum._replace(values=values), rank
    hidden_rows = isinstance(source, CovarianceSource) and source.size.dof < source.p
    data.note("dependence_in_covariance" if hidden_rows else "lost_rank", rank=rank)
    return spectrum._replace(size=size, values=values[:, :rank].copy()), None


def _as_constraints(
    data: Draft, spectrum: Decomposition, found: Dependence, scale: bool
) -> Decomposition | None:
    """The spectrum under the relations, if its noise is whiter than without an item of each."""
    source, count = spectrum.source, len(found.redundant)
    if (rank := found.ambiguous_rank) is not None:
        _, noisy, doubtful = look_inside(spectrum.values[0, :rank], source.size, source.complex)
        if doubtful or not noisy:
            data.note("ambiguous_rank", rank=rank)
    if found.plainly_derived:
        return None
    n, dof, p, _ = source.size
    size = Size(n, dof, p - count, dof) if source.tall else Size(n, dof - count, p, dof - count)
    kept = np.delete(np.arange(p if source.tall else n), found.redundant)
    reduced = source.subset(None, kept) if source.tall else source.subset(kept, None)
    readings = [
        decompose(part, its_size, column_weights(part, its_size, scale))
        for part, its_size in ((source, size), (reduced, reduced.size))
    ]
    cut = min(int(weigh_cuts(r.values, r.size, source.complex).likeliest[0]) for r in readings)
    # Several relations among measurements that hold no component: they may hold no noise.
    if cut == 0 and count > 1 and np.any(source.moments.high % 1):
        data.note("ambiguous_rank", rank=size.short)
    cut = min(cut, size.short - 2)
    within, without = (
        (sphericity(r.values[0, cut:], size.long - cut, source.complex) for r in readings)
        if size.short > 1
        else (0, 0)
    )
    return readings[0] if within <= without else None
