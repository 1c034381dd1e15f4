"""Write the fit of one data set down as a `Selection`."""

from __future__ import annotations

import math

import numpy as np

from .._base.stack import quantities
from .._base.typing import Floats
from .._results.selection import Selection
from .._results.surface import Surface
from .._rules import RULES
from .._rules.evidence import Nodes
from .._settings import Settings
from .._spectrum.decomposition import Decomposition
from ..diagnostics import CODES, Diagnostic, _diagnose
from .afterthoughts import afterthoughts
from .fit import Fit, fit_prepared, log_rescaling
from .prepare import Prepared


def select_prepared(data: Prepared, settings: Settings) -> Selection:
    return report(data, fit_prepared(data, settings), settings)


def report(data: Prepared, found: Fit, settings: Settings) -> Selection:
    d = int(found.answer[0])
    dims = np.arange(found.problem.first, found.problem.last + 1)
    phi = found.choice.best_phi[0, d : d + 1]
    surface = _surface(data, found, settings)

    eigenvalues, noise_variance = in_units(found, data.covariance, settings, data.noise_free_rank)
    values = data.covariance.values[0].copy()
    values[data.noise_free_rank or len(values) :] = 0
    grid = found.choice.grid[:, :: -1 if settings.phi is None else 1]  # the default descends
    used = {
        **settings.plain(),
        "prior": None if found.prior is None else (found.prior / found.prior.sum()).tolist(),
    }
    return Selection(
        n_components=d,
        dims=dims,
        posterior=found.posterior[0],
        log_evidence=surface.curves(dims, phi)[0],
        phi=float(phi[0]),
        phi_grid=grid[0].copy(),
        phi_criterion=grid[2].copy(),
        eigenvalues=eigenvalues[0],
        explained_variance_ratio=values / values.sum(),
        noise_variance=float(noise_variance[0]),
        n_samples=data.shape[0],
        n_features=data.shape[1],
        equalised=found.analysis.noise in ("unequal", "rows", "neighbours"),
        settings=used,
        diagnostics=_diagnostics(data, found, settings),
        _model=surface,
        n_detectable=int(found.detectable[0]),
        detectable_posterior=found.detectable_posterior[0],
        noise_model=found.analysis.noise,
    )


def in_units(
    found: Fit, raw: Decomposition, settings: Settings, noise_free_rank: int | None
) -> tuple[Floats, Floats]:
    """The eigenvalues and the noise variance of the items `found.analysis.items` of `raw`."""
    source, values, weight = raw.source, raw.values / raw.source.divisor, raw.weight[:, :1]
    if len(found.answer) < len(values):
        values, weight = values[found.analysis.items], weight[found.analysis.items]
    if noise_free_rank is not None:
        values[:, noise_free_rank:] = 0
    d = quantities(found.answer)
    cells = RULES[settings.rule].noise_rows(source.n, source.dof, d) * (source.features - d)
    if len(values) == 1:
        left = values[:, d:].sum(axis=1)
    else:
        left = values.sum(axis=1, where=np.arange(values.shape[1]) >= d[:, None])
    variance = left * (source.dof / cells)
    if settings.scale:
        return values, variance
    with np.errstate(over="ignore", under="ignore"):
        return values / weight / weight, variance / weight[:, 0] / weight[:, 0]


def _surface(data: Prepared, found: Fit, settings: Settings) -> Surface:
    analysed, raw, problem = found.analysis.spectrum, data.spectrum, found.problem
    n, dof, p = analysed.source.n, analysed.source.dof, analysed.source.features
    nodes, rescaling = problem.nodes.first(), log_rescaling(analysed.source, settings.rule)
    log_factor = rescaling - math.log(analysed.values.sum() / (n * p)) / 2
    if analysed is raw:  # one weight serves for all columns, or else they are the user's scaling
        log_weight = 0.0 if settings.scale else math.log(raw.weight.item(0))
    else:
        log_weight = found.analysis.whitening.log_jacobian(n, p).item() / (n * p)
        log_weight -= float(np.log(raw.weight).mean()) if settings.scale else 0
    raw_nodes = nodes.copy()
    raw_nodes[0] -= rescaling
    if analysed is not raw:
        raw_nodes = Nodes.of(raw.squares, n, p).first()
    candidates, size = slice(problem.first, problem.last + 1), analysed.values.shape[1]
    support = factors = np.maximum(found.log_support[0], -1e300)
    if found.log_support.shape[1] < size:
        unlimited = RULES[settings.rule].choose(problem._replace(first=0, last=size - 1))
        factors = np.maximum(unlimited.log_support[0, candidates], -1e300)
    return Surface(
        n=n,
        dof=dof,
        p=p,
        nodes=nodes,
        variance=found.choice.variance[0, candidates],
        log_jacobian=n * p * (log_weight + log_factor),
        log_support=support,
        raw_values=raw.values[0, :size],
        raw_nodes=raw_nodes,
        measured=analysed.measured,
        counted_values=None if analysed is raw else analysed.values[0],
        log_factors=None if factors is support else factors,
    )


def _diagnostics(data: Prepared, found: Fit, settings: Settings) -> tuple[Diagnostic, ...]:
    diagnostics = list(data.notes)
    for code, (present, details) in afterthoughts(data.covariance, found, settings).items():
        if present:
            if "row" in details:
                details["which"] = data.rows.describe([int(details["row"])])
            if "column" in details:
                details["which"] = data.columns.describe([int(details["column"])])
            diagnostics.append(_diagnose(code, **details))
    return tuple(sorted(diagnostics, key=lambda finding: CODES.index(finding.code)))
