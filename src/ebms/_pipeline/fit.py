"""From the decomposition of a stack to its posteriors. `select` passes a stack of one."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .._base.typing import Floats, Ints
from .._inputs.source import Source
from .._rules import RULES
from .._rules.evidence import Nodes
from .._rules.rule import Choice, Problem, folded, normalise
from .._rules.tiers import DETECTABLE, MAJOR, Reading
from .._settings import Settings
from .._spectrum.decomposition import Decomposition
from . import checks
from .noise_choice import Analysis, analyse, as_given
from .prepare import Prepared


class Fit(NamedTuple):
    """For the items `analysis.items` of a stack."""

    analysis: Analysis
    problem: Problem
    choice: Choice
    log_support: Floats  # over the candidates, as is `posterior`
    posterior: Floats
    answer: Ints
    prior: Floats | None
    findings: checks.Findings

    @property
    def detectable_posterior(self) -> Floats:
        """(B, m): over 0, 1, ..., whatever the candidates."""
        posterior = self.analysis.reading.detectable_posterior
        if self.choice.factor is None:
            return posterior
        posterior *= self.choice.factor  # where there is no minor tier, the two counts are one
        return np.asarray(posterior / posterior.sum(axis=1, keepdims=True))

    @property
    def detectable(self) -> Ints:
        """Two modes can cross, though t >= d in every pair."""
        if self.choice.factor is None:
            table = self.analysis.reading.table
            return np.maximum(table[:, DETECTABLE], table[:, MAJOR]).astype(np.intp)
        major = self.choice.log_support.argmax(axis=1)
        return np.asarray(np.maximum(self.detectable_posterior.argmax(axis=1), major))


def fit(
    raw: Decomposition, settings: Settings, nominal_size: int, noise_free: bool = False
) -> list[Fit]:
    """One result for each noise model in use. `nominal_size` is m before any cleaning."""
    if noise_free:
        rank = np.count_nonzero(raw.values > raw.values[0, -1])
        analyses = [as_given(raw, Reading.certain(raw.values.shape[1], int(rank)))]
    else:
        can_choose = settings.noise != "auto" or RULES[settings.rule].whole_spectrum
        analyses = analyse(raw, settings.noise if can_choose else "equal", settings.scale)
    return [_decide(analysis, raw, settings, nominal_size, noise_free) for analysis in analyses]


def fit_prepared(data: Prepared, settings: Settings) -> Fit:
    nominal_size = min(data.shape[0] - settings.center, data.shape[1])
    return fit(data.spectrum, settings, nominal_size, data.noise_free_rank is not None)[0]


def log_rescaling(source: Source, rule: str) -> float:
    """Takes a mean square of 1 to a noise estimate of 1 at d = 0."""
    return math.log(RULES[rule].noise_rows(source.n, source.dof, 0) / source.n) / 2


def rescaled_nodes(spectrum: Decomposition, rule: str) -> Nodes:
    source = spectrum.source
    return Nodes.of(spectrum.squares, source.n, source.features, log_rescaling(source, rule))


def _decide(
    analysis: Analysis, raw: Decomposition, settings: Settings, nominal_size: int, noise_free: bool
) -> Fit:
    rule, spectrum = RULES[settings.rule], analysis.spectrum
    size = spectrum.values.shape[1]
    first, last = settings.candidates(size)
    nodes = rescaled_nodes(spectrum, settings.rule)
    problem = Problem(analysis.spectra, analysis.reading, nodes, first, last, settings.phi)
    choice = rule.choose(problem)

    support = folded(choice.log_support, first, last)
    posterior = from_data = np.exp(support) if choice.normalised else normalise(support)
    prior = None
    if settings.prior is not None:
        prior = settings.prior_weights(size, nominal_size)
        with np.errstate(divide="ignore"):
            # The floor lets a prior pick a candidate that the data ruled out.
            posterior = normalise(np.maximum(support, -1e300) + np.log(prior))
    answer = posterior.argmax(axis=1) + first

    findings = checks.examine_choice(analysis, choice, from_data, answer, first)
    if prior is not None:
        checks.examine_prior(findings, from_data, answer - first)
    if not noise_free:
        checks.examine_noise(findings, analysis, answer, settings)
        checks.examine_units(findings, analysis, raw.source, settings)
    return Fit(analysis, problem, choice, support, posterior, answer, prior, findings)
