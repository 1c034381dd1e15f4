"""From the spectra of a stack to its posteriors: the one road for `select` and `scan`."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from . import _checks, _core, _rule
from ._data import noise
from ._data.source import Source
from ._data.spectrum import Spectrum
from ._settings import Settings
from ._typing import Floats, Ints


class Fit(NamedTuple):
    scored: noise.Scored
    exact_nodes: _rule.Nodes | None
    choice: _rule.Choice
    first: int  # the candidate that `posterior` starts at
    posterior: Floats
    answer: Ints
    prior: Floats | None
    findings: _checks.Findings


def fit(
    source: Source,
    spectrum: Spectrum,
    settings: Settings,
    nominal_size: int,
    noise_free: bool = False,
) -> Fit:
    """`nominal_size` counts the eigenvalues before anything was set aside."""
    first, last = settings.candidates(source.size)
    as_given = noise_free or (settings.noise == "auto" and settings.rule == "paper")
    scored = noise.score(source, spectrum, "equal" if as_given else settings.noise)
    # Rough nodes halve the work of averaging, which only matters beside a small matrix.
    exact = settings.rule == "paper" or settings.phi is not None or source.n > 5000
    nodes = _rule.Nodes(
        *_core.pool_norms(scored.spectrum.squares, source.features, source.n, exact)
    )
    problem = _rule.Problem(scored.spectrum.values, nodes, source.n, source.dof, source.features)
    choice = _rule.choose(problem, scored.scores[:, 0], settings.rule, first, last, settings.phi)

    support = choice.log_support[:, first : last + 1]
    posterior = from_data = _normalise(support)
    prior = None
    if settings.prior is not None:
        prior = settings.prior_weights(source.size, nominal_size)
        with np.errstate(divide="ignore"):
            # The floor lets a prior pick a candidate that the window ruled out.
            posterior = _normalise(np.maximum(support, -1e300) + np.log(prior))
    answer = first + posterior.argmax(axis=1)

    findings = _checks.examine_choice(scored, choice.status, from_data, answer, first)
    if prior is not None:
        _checks.examine_prior(findings, from_data, answer - first)
    if not noise_free:
        _checks.examine_noise(findings, source, scored, answer, settings.scale)
    return Fit(scored, nodes if exact else None, choice, first, posterior, answer, prior, findings)


def _normalise(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
