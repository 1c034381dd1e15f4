"""Test the model's assumptions for a stack of fits. docs/diagnostics.rst lists the thresholds."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betainc

from . import _core
from ._data.noise import CLEAR_GAP, Scored, scores_at
from ._data.source import RowSource, Source
from ._data.spectrum import Spectrum
from ._settings import Settings
from ._typing import Bools, Floats, Ints

RESOLVED = 1e-12  # noise below this share of the first eigenvalue is lost in the Gram matrix
FALSE_ALARMS = 0.002  # rate at which Gaussian data show an influential row, or column


class Finding(NamedTuple):
    found: Bools
    details: dict[str, Any]  # for the message: arrays over the stack, or constants


class Findings(dict[str, Finding]):
    def add(self, code: str, found: Bools, **details: Any) -> None:
        self[code] = Finding(found, details)


class Geometry(NamedTuple):
    """How the kept components lie among the rows and the columns."""

    column_leverage: Floats
    column_residual: Floats  # sum of squares left in each column
    top_row: Ints | None = None
    top_row_leverage: Floats | None = None
    residual_lag: Floats | None = None  # sum over rows of r[i] . r[i - 1]


def examine(
    source: Source, scored: Scored, d: Ints, settings: Settings, noise_free: bool
) -> Findings:
    findings = Findings()
    findings.add("columns_equalised", scored.equalised)
    if noise_free:
        return findings
    n = source.n
    findings.add("few_rows", source.dof < np.maximum(14, 1.5 * d), n=n, d=d)
    _, edge, sphericity, _ = scores_at(scored.scores, d)
    # With many rows, a spread of the eigenvalues too small to matter is still significant.
    enough = np.maximum(4, 0.005 * (max(source.dof, source.p) - d))
    findings.add("noise_not_white", (sphericity > enough) & (edge > 1), d=d, score=sphericity)

    values = scored.spectrum.values
    resolved = values[np.arange(len(d)), d] > RESOLVED * values[:, 0]
    geometry = _geometry(source, scored.spectrum, d * resolved)
    uneven = _examine_columns(findings, source, geometry, d, resolved, scored.equalised)
    if not settings.scale:
        spread = source.moments.spread
        ratio = spread.max(axis=1) / np.maximum(spread.min(axis=1), 1e-300 * spread.max(axis=1))
        # A strong component also spreads the deviations, but leaves the noise even.
        suspect = uneven | scored.equalised | (ratio > 1e5)
        findings.add("different_scales", (ratio > 30) & suspect, ratio=ratio)
    if geometry.residual_lag is not None:
        _examine_rows(findings, source, geometry, d, resolved)
    return findings


def examine_choice(
    findings: Findings, status: Ints, from_data: Floats, place: Ints, first: int, last: int,
    scores: Floats,
) -> None:
    """`from_data` is the posterior under a flat prior, and `place` the answer's index in it."""
    d = first + place
    at_top = d == last
    side = np.where(at_top, "largest", "smallest")
    findings.add("edge_of_range", at_top | (d == (first or -1)), d=d, side=side)
    findings.add("edge_of_phi_grid", status & _core.PHI_EDGE > 0)
    findings.add("no_two_phase_curve", status & _core.ONE_PHASE > 0)
    findings.add("prior_conflict", from_data[np.arange(len(d)), place] < 0.01)
    _, _, sphericity, gap = scores_at(scores, d)
    top = from_data.max(axis=1)
    unmarked = (gap < CLEAR_GAP) & ((sphericity > 4) | (top < 0.6) | ((gap < 2) & (d > 0)))
    findings.add("no_clear_gap", unmarked | (top < 0.5))
    count = np.isinf(scores[:, 0]).sum(axis=1)
    findings.add("near_dependence", count > 0, count=count, rank=scores.shape[2] - count)


def _examine_columns(
    findings: Findings, source: Source, geometry: Geometry, d: Ints, resolved: Bools,
    equalised: Bools,
) -> Bools:
    leverage = geometry.column_leverage
    top = leverage.max(axis=1)
    alone = _beyond_chance(top, 0.7, d, source.p)
    findings.add("influential_column", alone, column=leverage.argmax(axis=1), leverage=top)

    # Equal noise leaves column j a sum of squares of (1 - leverage) times a chi-squared.
    room, residual = np.maximum(1 - leverage, 1e-6), geometry.column_residual
    level = residual.sum(axis=1) * resolved + ~resolved
    dispersion = (residual**2 / room).sum(axis=1) * room.sum(axis=1) / level**2 - 1
    chance = 2 / (source.dof - d)
    uneven = resolved & (dispersion > 0.03 + chance * (1 + 8 / np.sqrt(source.p - d)))
    findings.add("unequal_noise", uneven & ~equalised, spread=np.sqrt(np.abs(dispersion - chance)))
    return np.asarray(uneven | alone)


def _examine_rows(
    findings: Findings, source: Source, geometry: Geometry, d: Ints, resolved: Bools
) -> None:
    assert geometry.top_row_leverage is not None
    assert geometry.residual_lag is not None
    n, leverage = source.n, geometry.top_row_leverage * (source.n / source.dof)
    alone = _beyond_chance(leverage, 0.6, d, source.dof)
    findings.add("influential_row", alone, row=geometry.top_row, leverage=leverage)

    total = geometry.column_residual.sum(axis=1) * resolved + ~resolved
    correlation = geometry.residual_lag / total + source.centred / n
    # The noise itself varies by 1 / (rows x directions); removing d of n scores adds d / n^2.
    error = np.sqrt(1 / ((n - d) * (source.p - d)) + (d + 1) / (n * (n - d)))
    dependent = resolved & (np.abs(correlation) > np.maximum(0.15, 4 * error))
    findings.add("serial_dependence", dependent, correlation=correlation)


def _beyond_chance(leverage: Floats, least: float, d: Ints, size: int) -> Bools:
    """The leverage of one of `size` items on d random directions is Beta(d/2, (size - d)/2)."""
    high = leverage > least
    if high.any():
        k = d[high]
        tail = betainc((size - k) / 2, k / 2, np.clip(1 - leverage[high], 0, 1))
        high[high] = size * tail < FALSE_ALARMS
    return high


def _geometry(source: Source, spectrum: Spectrum, d: Ints) -> Geometry:
    most = max(int(d.max()), 1)
    axes = _core.leading_vectors(spectrum.factors, spectrum.values, d, most)
    values = spectrum.values[:, :most]
    leverage, explained = _leverage(axes), np.einsum("bki,bki,bk->bi", axes, axes, values)
    totals = source.n * (source.moments.spread * spectrum.weight) ** 2
    if not isinstance(source, RowSource):
        return Geometry(leverage, totals - explained)

    # On this basis the long side's coordinates are its unit singular vectors.
    basis = axes / np.sqrt(values)[..., None]
    digest = partial(_digest_rows if source.tall else _digest_columns, values)
    parts = source.project(spectrum.weight, basis, digest)
    if not source.tall:
        by_column, kept = np.concatenate(parts, axis=2)
        lag = np.trace(spectrum.gram, 1, 1, 2) - _signal_lag(axes, values)
        return Geometry(by_column, totals - kept, leverage.argmax(axis=1), leverage.max(axis=1), lag)
    lengths, places, tops, lags = np.array(parts).transpose(1, 0, 2)
    block, items = tops.argmax(axis=0), np.arange(len(d))
    row = (np.cumsum(lengths, axis=0) - lengths + places)[block, items].astype(np.intp)
    return Geometry(leverage, totals - explained, row, tops[block, items], lags.sum(axis=0))


def _leverage(vectors: Floats) -> Floats:
    return np.asarray(np.einsum("bki,bki->bi", vectors, vectors))


def _signal_lag(vectors: Floats, values: Floats) -> Floats:
    return np.asarray((np.einsum("bki,bki->bk", vectors[..., 1:], vectors[..., :-1]) * values).sum(1))


def _digest_rows(values: Floats, vectors: Floats, lag: Floats) -> Floats:
    leverage = _leverage(vectors)
    length = np.full(len(lag), leverage.shape[1])
    residual_lag = lag - _signal_lag(vectors, values)
    return np.array([length, leverage.argmax(axis=1), leverage.max(axis=1), residual_lag])


def _digest_columns(values: Floats, vectors: Floats, lag: Floats) -> Floats:
    squares = vectors**2
    return np.array([squares.sum(axis=1), np.einsum("bki,bk->bi", squares, values)])
