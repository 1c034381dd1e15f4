"""From one table to a clean source and its decomposition."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .._base import arguments as check
from .._base.typing import Floats, Ints
from .._cleaning import mistakes, redundancy
from .._cleaning.cleaned import Cleaned, check_enough
from .._cleaning.dependence import Dependence, dependence, may_be_rounded, nearly_singular
from .._cleaning.gaps import check_range, handle_gaps, in_range
from .._cleaning.sums import may_hold_sums, rounded_sums
from .._cleaning.weights import weigh
from .._inputs.convert import without_codes
from .._inputs.covariance import CovarianceSource
from .._inputs.opening import open_source
from .._inputs.source import RowSource, Source, column_weights
from .._inputs.table import Table
from .._noise.counts import recognises, thin_lines
from .._noise.values import could_be
from .._settings import Settings
from .._spectrum.decomposition import Decomposition, decompose
from .lost_rank import look_inside
from .noise_choice import complexity


@dataclass
class Prepared(Cleaned):
    spectrum: Decomposition = field(init=False)  # what gets counted, before any whitening
    weights: Floats | None = None  # of the rows that were kept
    described: Decomposition | None = None

    @property
    def covariance(self) -> Decomposition:
        """The one to report. It is `spectrum`, unless that had to be made fit for counting."""
        return self.described or self.spectrum


class Screening(NamedTuple):
    """Cheap signs, for each item of a stack, that it needs cleaning on its own."""

    items: Ints  # those with finite cells and no constant column; the other fields cover these
    spectrum: Decomposition
    repeats: Any
    singular: Any
    rounded: Any
    sums: Any
    alone: Any = False  # for another reason

    @property
    def ordinary(self) -> Ints:
        signs = self.repeats | self.singular | self.rounded | self.sums | self.alone
        return np.flatnonzero(np.logical_not(signs))


def screen(source: Source, scale: bool) -> Screening | None:
    """None if no item can be decomposed as it is."""
    sound: Any = (in_range(source) > redundancy.constant_columns(source)).all(axis=1)
    items = sound.nonzero()[0]
    if len(items) == 0:
        return None
    source = source.take(items)
    spectrum = decompose(source, column_weights(source, scale))
    repeats = isinstance(source, RowSource) and redundancy.may_repeat(source, spectrum)
    if source.truncated:  # dependence shows in the last eigenvalues
        return Screening(items, spectrum, repeats, False, False, False)
    singular, rounded = nearly_singular(source, spectrum), may_be_rounded(source, spectrum)
    return Screening(items, spectrum, repeats, singular, rounded, may_hold_sums(source, spectrum))


def screen_stack(stack: Any, epsilon: float | Floats, settings: Settings) -> Screening | None:
    """For an array (B, n, p). None if every item must go through `prepare`."""
    variance = settings.noise_variance
    if settings.sample_weight is not None or np.size(variance) not in (1, stack.shape[2]):
        return None
    source = open_source(without_codes(Table(stack, epsilon), settings.na_values), settings.center)
    source.noise_variance = variance
    screening = screen(source, settings.scale) if _suits(source, settings) else None
    if screening is None:
        return None
    source = source.take(screening.items)
    alone = not settings.as_is and mistakes.suspected(source)
    if settings.noise == "counts" or (settings.noise == "auto" and could_be(source)[0].any()):
        alone = alone | np.hstack(thin_lines(source)).any(axis=1)
    return screening._replace(alone=alone)


def prepare(table: Table, settings: Settings, workers: int = 1) -> Prepared:
    n, p = table.values.shape
    check_enough(n, p, settings.center)
    settings.candidates(min(n - settings.center, p))  # refuses before any work
    settings.check_sizes(n, p)
    settings.check_order(table)
    source = open_source(without_codes(table, settings.na_values), settings.center, workers)
    check_noise(source, settings)
    data, weights = Prepared(source, table.rows, table.columns), settings.sample_weight
    if weights is not None and not weights.all():
        data.set_aside("rows", np.flatnonzero(weights == 0), "weightless_rows")
    if not in_range(data.source).all():
        handle_gaps(data, _rows(data), settings.missing)
        check_range(data)
    if not settings.as_is:
        data.notes += mistakes.examine(_rows(data), data.rows, data.columns)
    if source.truncated and settings.noise in ("auto", "counts"):
        data.source.provisional = settings.noise == "counts" or bool(recognises(data.source)[0])
    clean(data, settings.scale)
    if weights is not None:
        data.weights = weights if data.kept_rows is None else weights[data.kept_rows]
        weighted, countable = weigh(data, data.weights, settings.weight_kind)
        data.described = decompose(weighted, column_weights(weighted, settings.scale))
        if countable and data.noise_free_rank is None:
            data.spectrum = data.described
    data.spectrum.source.ordered = table.ordered
    return with_known_noise(data, settings)


def _rows(data: Prepared) -> RowSource:
    assert isinstance(data.source, RowSource)
    return data.source


def _suits(source: Source, settings: Settings) -> bool:
    if source.truncated:
        return settings.noise in ("auto", "equal", "known", "counts")
    return not source.complex or settings.noise in ("auto", "equal", "known", "unequal")


def check_noise(source: Source, settings: Settings) -> None:
    if not _suits(source, settings):
        kind = "complex data" if source.complex else "a sparse matrix this large, or 'counts'"
        raise check.invalid("noise", settings.noise, f"'auto' or 'equal' for {kind}")


def with_known_noise(data: Prepared, settings: Settings) -> Prepared:
    variance, kept = settings.noise_variance, data.kept_columns
    if variance is not None:
        whole = variance.size == 1 or kept is None
        data.spectrum.source.noise_variance = variance if whole else variance[kept]
    return data


def clean(data: Prepared, scale: bool) -> Prepared:
    while _set_aside_redundant(data, scale):
        pass
    data.notes = list(dict.fromkeys(data.notes))
    return data


def _set_aside_redundant(data: Prepared, scale: bool) -> bool:
    """Decompose the data, or set something aside and return True."""
    source = data.source
    screening = screen(source, scale)
    if screening is None:
        constant = redundancy.constant_columns(source)[0].nonzero()[0]
        if len(constant) == source.p:
            raise ValueError(
                "Every column is constant, so no variance is there to explain: check X."
            )
        data.set_aside("columns", constant, "constant_columns")
        return True
    _, spectrum, repeats, singular, rounded, sums, _ = screening
    data.spectrum = spectrum
    if isinstance(source, RowSource) and repeats:
        copies, long_side = redundancy.copies(source), "rows" if source.tall else "columns"
        if len(copies):
            data.set_aside(long_side, copies, f"repeated_{long_side}")
            return True
    found = dependence(source, rounded) if singular or rounded else Dependence()
    if len(found.redundant):
        return _resolve(data, found, scale)
    if sums and found.rank is None and len(derived := rounded_sums(source)):
        data.set_aside("columns", derived, "rounded_sums")
        return True
    if singular:
        source.exacting = True
        data.spectrum = decompose(source, spectrum.weight)
    if found.rank is not None:
        settle_rank(data, found.rank, found.low, found.ambiguous_rank is not None)
    return False


def settle_rank(data: Prepared, rank: int, low: bool, ambiguous: bool = False) -> None:
    """For data of that exact rank, which no row or column in particular explains."""
    inside, noisy, doubtful = look_inside(data.source, data.spectrum.values[0, :rank])
    if low and (doubtful or ambiguous):
        data.note("ambiguous_rank", rank=rank)
    if low and not noisy:
        declare_noise_free(data, rank)
        return
    hidden_rows = isinstance(inside, CovarianceSource) and data.source.dof < inside.p
    data.note("dependence_in_covariance" if hidden_rows else "lost_rank", rank=rank)
    data.source, data.spectrum = inside, decompose(inside, data.spectrum.weight)


def _resolve(data: Prepared, found: Dependence, scale: bool) -> bool:
    """Take the relations as constraints, or set aside an item of each and return True."""
    source, side = data.source, "columns" if data.source.tall else "rows"
    if found.ambiguous_rank is not None:
        rank = found.ambiguous_rank
        _, noisy, doubtful = look_inside(source, data.spectrum.values[0, :rank])
        if doubtful or not noisy:
            data.note("ambiguous_rank", rank=rank)
    if not found.plainly_derived:
        constrained = source.constrained(len(found.redundant))
        kept = np.setdiff1d(np.arange(source.p if source.tall else source.n), found.redundant)
        reduced = source.subset(None, kept) if source.tall else source.subset(kept, None)
        spectrum, other = (decompose(s, column_weights(s, scale)) for s in (constrained, reduced))
        within, without = complexity(spectrum), complexity(other)
        # Several relations among measurements that hold no component: they may hold no noise.
        measured = np.any(source.moments.high % 1)
        if min(within, without)[0] == 0 and len(found.redundant) > 1 and measured:
            data.note("ambiguous_rank", rank=constrained.size)
        if within <= without:
            data.note("constraints", count=len(found.redundant), side=side)
            data.source, data.spectrum = constrained, spectrum
            return False
    data.set_aside(side, found.redundant, f"dependent_{side}")
    return True


def declare_noise_free(data: Prepared, rank: int) -> None:
    values = data.spectrum.values
    values[0, rank:] = 1e-20 * values[0, rank - 1]  # a flat floor, far below the last component
    data.noise_free_rank = rank
    data.note("noise_free", rank=rank)
