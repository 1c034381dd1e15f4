"""Test the model's assumptions for a stack of fits."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betainc

from .. import _core
from .._base.stack import largest, least, quantities, some
from .._base.typing import Floats, Ints
from .._inputs.source import Source
from .._noise import NOISE_MODELS
from .._rules import RULES
from .._rules.rule import Choice
from .._rules.tiers import DETECTABLE, MAJOR, WHITE
from .._settings import Settings
from .._spectrum.geometry import LEAST_LEVERAGE, geometry
from .noise_choice import GENERAL, Analysis

RESOLVED = 1e-12  # noise below this share of the first eigenvalue is lost in the Gram matrix
FALSE_ALARMS = 0.002  # rate at which Gaussian data show an influential row, or column
NOT_WHITE = 0.1  # probability of white noise with no minor components
UNCLEAR = 2 / 3  # probability of the likeliest dimension
SMOOTH = 0.5  # lag-1 correlation of the scores
FEWEST_CHANNELS = 25  # of a spectrum
FAR_APART = 30  # ratio of the columns' deviations


class Finding(NamedTuple):
    found: Any
    details: dict[str, Any]  # for the message


class Findings(dict[str, Finding]):
    def add(self, code: str, found: Any, **details: Any) -> None:
        self[code] = Finding(found, details)


def examine_choice(
    analysis: Analysis, choice: Choice, from_data: Floats, answer: Ints, first: int
) -> Findings:
    """`from_data` is the posterior under a flat prior, over the candidates from `first` on."""
    findings, d, bits = Findings(), quantities(answer), quantities(choice.status)
    log_major, spectrum = analysis.reading.log_major, analysis.spectrum
    last, size = first + from_data.shape[1] - 1, log_major.shape[1]
    favoured, dof = quantities(analysis.reading.table[:, MAJOR]), spectrum.source.dof
    if note := NOISE_MODELS[analysis.noise].note:
        findings.add(note, True)
    # The paper's rule never answers a limit, so the model is asked whether one is in the way.
    at_top = (d == last) | ((favoured >= last) & (last < size - 1))
    at_bottom = ((d == first) | (favoured <= first)) & (first > 0)
    findings.add("edge_of_range", at_top | at_bottom, d=d)
    findings.add("edge_of_phi_grid", bits & _core.PHI_EDGE > 0)
    findings.add("no_two_phase_curve", bits & _core.ONE_PHASE > 0)
    top = largest(from_data)
    unclear = top < UNCLEAR
    if not choice.normalised:  # under one phi, the top is near 1 whatever the spectrum is like
        in_noise = d > quantities(analysis.reading.table[:, DETECTABLE])
        unclear = unclear | in_noise | (largest(log_major) < math.log(UNCLEAR))
    findings.add("no_clear_gap", unclear)
    few = ((dof < 14) & (top < 0.9)) | (dof < 1.5 * d)
    findings.add("few_rows", few, n=spectrum.source.n, d=d)
    if spectrum.measured is None and some(quantities(log_major[:, -1]) == -np.inf):
        quiet = quantities(np.isinf(log_major).sum(axis=1))
        findings.add("near_dependence", quiet > 0, count=quiet, rank=size - quiet)
    return findings


def examine_prior(findings: Findings, from_data: Floats, place: Ints) -> None:
    findings.add("prior_conflict", quantities(from_data[np.arange(len(place)), place]) < 0.01)


def examine_noise(findings: Findings, analysis: Analysis, answer: Ints, settings: Settings) -> None:
    spectrum, source, d = analysis.spectrum, analysis.spectrum.source, quantities(answer)
    n, dof, p = source.n, source.dof, source.features
    coloured = quantities(analysis.reading.table[:, WHITE]) < NOT_WHITE
    modelled = RULES[settings.rule].whole_spectrum and (
        settings.phi is None or len(settings.phi) > 1
    )
    findings.add("noise_not_white", coloured, d=d)
    if not modelled:
        findings.add("noise_unmodelled", coloured)
    if not source.checkable:
        return

    values = spectrum.values
    following = values.item(d) if len(values) == 1 else values[np.arange(len(values)), answer]
    resolved = following > RESOLVED * quantities(values[:, 0])
    columns, rows = geometry(spectrum, answer if resolved is True else answer * resolved)
    column, leverage, _, dispersion = quantities(columns)
    alone = _beyond_chance(leverage, 0.7, d, source.p)
    findings.add("influential_column", alone, column=column, leverage=leverage)
    if analysis.noise == "equal" and not (modelled and settings.noise == "auto"):
        chance = 2 / (dof - d)
        uneven = resolved & (dispersion > 0.03 + chance * (1 + 8 / (p - d) ** 0.5))
        findings.add("unequal_noise", uneven & coloured, spread=abs(dispersion - chance) ** 0.5)
    if rows is None:
        return

    row, leverage, correlation, smoothness = quantities(rows)
    leverage, correlation = leverage * n / dof, correlation + source.centred / n
    # Where the scores change smoothly, the rows at a peak or an end carry much by nature.
    alone = _beyond_chance(leverage, LEAST_LEVERAGE, d, dof) & (smoothness < SMOOTH)
    findings.add("influential_row", alone, row=row, leverage=leverage)
    # The noise itself varies by 1 / (rows x directions); removing d of n scores adds d / n^2.
    error = ((1 / (p - d) + (d + 1) / n) / (n - d)) ** 0.5
    dependent = resolved & (abs(correlation) > 0.15) & (abs(correlation) > 4 * error)
    findings.add("serial_dependence", dependent, correlation=correlation)


def examine_units(findings: Findings, analysis: Analysis, raw: Source, settings: Settings) -> None:
    if settings.scale or not raw.checkable or not raw.tall or analysis.noise not in GENERAL:
        return
    # A strong component also spreads the deviations, but leaves the noise even.
    major, _, _, white, _, _ = quantities(analysis.reading.table[:, MAJOR:])
    uneven = (analysis.noise != "equal") | (white < NOT_WHITE) | (2 * major > raw.size)
    suspect = uneven | findings["influential_column"].found
    if not some(suspect):
        return
    spread = raw.moments.spread[analysis.items]
    ratio = largest(spread) / least(spread)
    if not some(far := ratio > FAR_APART):
        return
    # Along a spectrum the deviations change smoothly, and counts start at 0 in every column.
    sizes = np.log(spread)
    jagged = np.diff(sizes).var(axis=1) > 0.3 * sizes.var(axis=1)
    counted = (raw.moments.low[analysis.items] == 0).mean(axis=1) > 0.5
    mixed = (jagged | (raw.p < FEWEST_CHANNELS)) > counted
    findings.add("different_scales", quantities(mixed) & suspect & far, ratio=ratio)


def _beyond_chance(leverage: Any, bar: float, d: Any, size: int) -> Any:
    """The leverage of one of `size` items on d random directions is Beta(d/2, (size - d)/2)."""
    high = leverage > bar
    if high is False:
        return high
    tail = betainc((size - d) / 2, (d + (d == 0)) / 2, (1 - leverage) * (leverage < 1))
    return high & (size * tail < FALSE_ALARMS)
