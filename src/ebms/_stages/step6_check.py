"""Step 6: set the answers against their assumptions, and against what the user gave."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betainc

from .. import _core
from .._base.typing import Bools, Floats, Ints
from .settings import Settings
from .step2_clean.clean import Clean
from .step4_measure.digest import LAG, PLACE, TOP, Digest
from .step4_measure.measure import Views
from .step5_decide.decide import UNEVEN, Answer

RESOLVED = 1e-12  # noise below this share of the first eigenvalue is lost in the Gram matrix
FALSE_ALARMS = 0.002  # rate at which Gaussian data show an influential row, or column
ALONE = 0.7  # the leverage of a row or a column that is a component by itself
AMONG_FEW = 0.3  # and of a row that shares one with two others
SMALL_GROUP = 8  # rows; each has a leverage of one over their number
LOUDER = 1.25  # than the mean squared norm
NOT_WHITE = 0.1  # probability of white noise with no minor components
UNCLEAR = 2 / 3  # probability of the likeliest dimension
SHORT_FLOOR = 10  # components for each eigenvalue below them
SMOOTH = 0.5  # lag-1 correlation of the scores
SHARED, WANDERING = 0.35, 0.7  # lag-1 correlations of what remains
FEWEST_CHANNELS = 25  # of a spectrum
FAR_APART = 30  # ratio of the columns' deviations
FEWEST_JOINT = 3  # below this, many pairs of items have an empty cell


class Finding(NamedTuple):
    code: str
    found: Any  # for each item, or for all
    details: Mapping[str, Any] = {}  # for the message; an array has an entry for each item


Findings = tuple[Finding, ...]


def check(data: Clean, views: Views, answer: Answer, settings: Settings) -> Findings:
    findings = [*_of_the_count(data, views, answer), *_of_the_model(data, views, answer, settings)]
    if data.noise_free_rank is None:
        findings += _of_the_noise(data, views, answer, settings)
    return tuple(finding for finding in findings if np.any(finding.found))


def _of_the_count(data: Clean, views: Views, answer: Answer) -> Iterator[Finding]:
    d, first, last, size = answer.major, answer.first, answer.last, views.size
    favoured, top = answer.log_factors.argmax(axis=1), answer.from_data.max(axis=1)
    if (choice := answer.belief.choice) is not None:
        # The paper's rule never answers a limit, and its top is near 1 whatever the spectrum is
        # like. So the laws of noise are asked.
        favoured, top = views.given.cuts.likeliest, _at(views.given.floor.cut, d)
        yield Finding("no_two_phase_curve", choice.status & _core.ONE_PHASE > 0)
        yield Finding("edge_of_phi_grid", choice.status & _core.PHI_EDGE > 0)
    at_top = (d == last) | ((favoured >= last) & (last < size.short - 1))
    at_bottom = ((d == first) | (favoured <= first)) & (first > 0)
    yield Finding("edge_of_range", at_top | at_bottom, {"d": d})
    yield Finding("no_clear_gap", top < UNCLEAR)
    few = ((size.dof < 14) & (top < 0.9)) | (size.dof < 1.5 * d)
    yield Finding("few_rows", few, {"n": size.n, "d": d})
    if choice is None and data.noise_free_rank is None and not views.whitened.known_noise:
        left = size.short - d
        short = (SHORT_FLOOR * left < d) & ~at_top & ~few
        yield Finding("short_floor", short, {"left": left, "d": d})
    if answer.prior is not None:
        yield Finding("prior_conflict", _at(answer.from_data, d - first) < 0.01)


def _of_the_model(
    data: Clean, views: Views, answer: Answer, settings: Settings
) -> Iterator[Finding]:
    spectrum = views.whitened.spectrum
    if measured := spectrum.measured:
        too_few = not spectrum.reaches_noise or answer.detectable[0] >= measured - 1
        yield Finding("tail_completed", True, {"count": measured})
        yield Finding("too_few_eigenvalues", too_few, {"count": measured})
    if settings.noise == "ordinal" and data.observed is not None:
        counts = data.observed.levels(data.counted_shares).counts[0]
        rare = 1 - counts.max(axis=1) / counts.sum(axis=1)
        yield Finding("rare_answers", views.size.n * np.median(rare) ** 2 < FEWEST_JOINT)
    if views.whitened.known_noise:
        yield _against_known_noise(views, answer.detectable)


def _against_known_noise(views: Views, d: Ints) -> Finding:
    size, values = views.size, views.whitened.spectrum.values
    cells = (size.dof - d) * (size.features - d)
    left = values.sum(axis=1, where=np.arange(size.short) >= d[:, None]) / cells
    chance = 0.1 + 4 * np.sqrt(2 / cells)
    # Too low a variance turns the top of the noise into components, with no step below them.
    crowded = (3 * d > max(size.short, 12)) & (_at(values, d - 2) < 1.5 * _at(values, d))
    higher = (left > 1 + chance) | (crowded & (left > 1 - chance))
    words = {
        "direction": np.where(higher, "higher", "lower"),
        "effect": np.where(higher, "adds", "hides"),
    }
    return Finding("noise_variance_conflict", higher | (left < 1 - chance), words)


def _of_the_noise(
    data: Clean, views: Views, answer: Answer, settings: Settings
) -> Iterator[Finding]:
    given, d, spectrum = views.given, answer.major, views.whitened.spectrum
    coloured = given.cuts.white_after(d) < NOT_WHITE
    if settings.rule == "paper":
        yield Finding("noise_unmodelled", coloured | (given.cuts.white_after(d - 1) > 0.5))
    elif settings.rule == "spiked":
        still_coloured = views.equalised.cuts.white_after(d) < NOT_WHITE
        yield Finding("noise_unmodelled", coloured & still_coloured)
    rows, columns, _ = views.digests
    if columns is None or spectrum.measured:
        return
    resolved = _at(spectrum.values, d) > RESOLVED * spectrum.values[:, 0]
    column, leverage, alone = _heaviest(columns, d, ALONE, spectrum.source.p)
    # Where the second view had its say on that column, the probabilities hold what doubt there is.
    unweighed = ~views.is_equalised | (_at(given.floor.clear, d) > 0.5)
    yield Finding("influential_column", alone & unweighed, {"column": column, "leverage": leverage})
    if settings.model == "equal":
        yield _unequal_noise(views, d, resolved & coloured)
    if not settings.scale and settings.noise not in ("counts", "ordinal", "known"):
        suspect = coloured | alone | answer.equalised | (2 * d > views.size.short)
        yield _different_scales(data, suspect)
    if rows is not None:
        yield from _of_the_rows(views, rows, answer, resolved)


def _of_the_rows(views: Views, rows: Digest, answer: Answer, resolved: Bools) -> Iterator[Finding]:
    (n, dof, p, _), d = views.size, np.minimum(answer.major, rows.sums.shape[1] - 1)
    spectrum = views.whitened.spectrum
    kept, lags = np.arange(rows.sums.shape[1]) < d[:, None], rows.sums[..., LAG]
    # Where the scores change smoothly, the rows at a peak or an end carry much by nature.
    rough = lags.sum(axis=1, where=kept) <= SMOOTH * d
    uneven = answer.equalised | (views.unevenness[:, 1] > UNEVEN)  # then some are heavy by nature
    row, leverage, alone = _heaviest(rows, d, np.where(uneven, ALONE, AMONG_FEW), dof)
    # A wild row adds nothing to the count, but it is the next axis of an ordinary PCA.
    clear_axes = (spectrum.values > RESOLVED * spectrum.values[:, :1]).sum(axis=1)
    next_row, next_leverage, wild = _heaviest(
        rows, np.minimum(np.maximum(d + 1, views.given.cuts.likeliest), clear_axes), ALONE, dof
    )
    details = {
        "row": np.where(alone, row, next_row),
        "leverage": np.where(alone, leverage, next_leverage),
    }
    yield Finding("influential_row", (alone | wild) & rough, details)

    # With many columns a few rows that are alike make a component, though none is louder.
    if p > n:
        k = _least_by_chance(rows, d, dof)
        row, leverage, few = _heaviest(rows, k, 1 / SMALL_GROUP, dof)
        few &= rough & ~(alone | wild)
        few &= _at(spectrum.squares, row) < LOUDER * spectrum.squares.mean(axis=1)
        yield Finding("small_group", few, {"row": row, "members": 1 / leverage.clip(0.01)})

    values = spectrum.values[:, : kept.shape[1]]
    left = spectrum.values.sum(axis=1, where=np.arange(views.size.short) >= d[:, None])
    correlation = (rows.lag - (values * lags).sum(axis=1, where=kept)) / left + (n > dof) / n
    # The noise itself varies by 1 / (rows x directions); removing d of n scores adds d / n^2.
    clear = resolved & (abs(correlation) > 4 * ((1 / (p - d) + (d + 1) / n) / (n - d)) ** 0.5)
    wanders, details = correlation > WANDERING, {"correlation": correlation}
    yield Finding("wandering_series", clear & wanders, details)
    yield Finding("serial_dependence", clear & ~wanders & (abs(correlation) > SHARED), details)


def _heaviest(side: Digest, d: Ints, bar: Any, size: int) -> tuple[Ints, Floats, Bools]:
    """The point of greatest leverage on d components, that leverage, and whether it is beyond both
    the bar and chance."""
    d = np.minimum(d, side.sums.shape[1])
    sums = _at(side.sums, d - 1)
    leverage = np.minimum(sums[:, TOP], 1) * (d > 0)
    chance = size * _chance_of(leverage, d, size)
    return sums[:, PLACE].astype(np.intp), leverage, (leverage > bar) & (chance < FALSE_ALARMS)


def _chance_of(leverage: Floats, d: Ints, size: int) -> Floats:
    """That one point exceeds it. On d random directions, a leverage is Beta(d/2, (size - d)/2)."""
    return np.asarray(betainc(np.maximum(size - d, 1e-9) / 2, np.maximum(d, 1) / 2, 1 - leverage))


def _least_by_chance(side: Digest, d: Ints, size: int) -> Ints:
    """Of the counts up to d, the one whose greatest leverage chance explains least."""
    k, top = np.arange(1, side.sums.shape[1] + 1), np.minimum(side.sums[..., TOP], 1)
    chance = _chance_of(top, k, size)
    return np.asarray(np.minimum(np.where(k <= d[:, None], chance, 1).argmin(axis=1) + 1, d))


def _unequal_noise(views: Views, d: Ints, suspect: Bools) -> Finding:
    """Equal noise leaves each column a sum of squares in proportion to 1 less its leverage."""
    spectrum, axes = views.whitened.spectrum, views.digests.column_axes
    assert axes is not None
    if not (suspect := suspect & (d <= axes.shape[1])).any():
        return Finding("unequal_noise", False)
    kept, source = np.arange(axes.shape[1]) < d[:, None], spectrum.source
    shares = np.stack([kept, kept * spectrum.values[:, : axes.shape[1]]], axis=1) @ axes**2
    room = np.maximum(1 - shares[:, 0], 1e-6)
    left = source.n * (source.moments.spread * spectrum.weight) ** 2 - shares[:, 1]
    total = left.sum(axis=1).clip(1e-100)
    dispersion = (left**2 / room).sum(axis=1) * room.sum(axis=1) / total**2 - 1
    chance = 2 / (spectrum.size.dof - d)
    uneven = dispersion > 0.03 + chance * (1 + 8 / (spectrum.size.features - d) ** 0.5)
    return Finding("unequal_noise", suspect & uneven, {"spread": abs(dispersion - chance) ** 0.5})


def _different_scales(data: Clean, suspect: Bools) -> Finding:
    """A strong component also spreads the deviations, but leaves the noise even."""
    source = data.spectrum.source
    spread, low = source.moments.spread, source.moments.low
    with np.errstate(over="ignore"):
        ratio = spread.max(axis=1) / spread.min(axis=1)
    if not (far := suspect & (ratio > FAR_APART) & source.tall).any():
        return Finding("different_scales", False)
    # Along a spectrum the deviations change smoothly, and counts start at 0 in every column.
    sizes = np.log(spread)
    jagged = np.diff(sizes).var(axis=1) > 0.3 * sizes.var(axis=1)
    mixed = (jagged | (source.p < FEWEST_CHANNELS)) & ((low == 0).mean(axis=1) <= 0.5)
    return Finding("different_scales", far & mixed, {"ratio": ratio})


def _at(table: Any, places: Ints) -> Any:
    return table[np.arange(len(places)), places]
