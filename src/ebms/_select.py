"""Select the dimension of one data set."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _parallel, _rule
from ._data.prepare import Prepared, prepare
from ._data.table import as_table
from ._fit import Fit, fit
from ._selection import Selection, curves
from ._settings import Prior, Settings
from ._typing import Missing, Noise, Rule
from .diagnostics import CODES, Diagnostic, _diagnose, _warn


def select(
    X: Any,
    *,
    rule: Rule = "guarded",
    phi: ArrayLike | None = None,
    center: bool = True,
    scale: bool = False,
    noise: Noise = "auto",
    missing: Missing = "raise",
    min_components: int = 0,
    max_components: int | None = None,
    prior: Prior = None,
    workers: int | None = None,
) -> Selection:
    """Choose the number of principal components by Bayesian evidence.

    Parameters
    ----------
    X : array_like, shape (n, p)
        One row for each observation; n may be below p. Lists, arrays, masked arrays, memory maps,
        pandas and polars frames, sparse matrices and Dask arrays are taken, and never modified.
    rule : {"guarded", "paper"}
        "paper" takes the phi with the sharpest peak, and so finds the sharpest elbow. "guarded"
        also asks that only noise remain, and averages over phi.
    phi : float or array_like, optional
        The prior precision of the loadings, for data rescaled to unit variance: a number to
        condition on, or a grid to search. By default the grid comes from the data.
    center : bool
        Subtract the column means.
    scale : bool
        Divide the columns by their standard deviations (root mean squares if not centred).
    noise : {"auto", "equal", "unequal"}
        "unequal" first divides each column by an estimate of its noise level. "auto" does so
        where that leaves clearly whiter noise, and never under the paper's rule.
    missing : {"raise", "drop", "impute"}
        What to do about NaN, null and masked cells. "drop" leaves out their rows.
    min_components, max_components : int
        Limit the candidates, which otherwise run from 0 to ``min(n - 1, p) - 1``. Under the
        guarded rule a limit stands for itself and everything beyond it.
    prior : array_like, mapping or callable, optional
        Prior weights of the dimensions: one for each candidate, ``{d: weight}``, or a function
        of d. The default is flat.
    workers : int, optional
        Threads that share the blocks of a large matrix; -1 means every core. By default one
        thread reads the blocks and BLAS uses its own threads.

    Returns
    -------
    Selection

    Raises
    ------
    ValueError
        For invalid input; the message names the cause and the fix.

    Warns
    -----
    EbmsWarning
        For each diagnostic that puts the answer in doubt.

    See Also
    --------
    scan : Many data sets at once.
    compare : The rival criteria.

    References
    ----------
    C. Bouveyron, P. Latouche and P.-A. Mattei, "Sélection de modèle bayésienne exacte pour
    l'analyse en composantes principales".

    Examples
    --------
    >>> import ebms
    >>> X = ebms.simulate.spiked(200, 20, [30, 10, 5], seed=0)
    >>> fit = ebms.select(X)
    >>> fit.n_components, fit.credible_set(0.9).tolist()
    (3, [3])
    """
    settings = Settings(
        rule, phi, center, scale, noise, missing, min_components, max_components, prior
    )
    count = 1 if workers is None else _parallel.worker_count(workers)
    result = select_prepared(prepare(as_table(X), settings, count), settings)
    _warn(result.diagnostics)
    return result


def fit_prepared(data: Prepared, settings: Settings) -> Fit:
    nominal_size = min(data.shape[0] - settings.center, data.shape[1])
    return fit(data.source, data.spectrum, settings, nominal_size, data.noise_free_rank is not None)


def select_prepared(data: Prepared, settings: Settings) -> Selection:
    found = fit_prepared(data, settings)
    source, d = data.source, int(found.answer[0])
    dims = np.arange(found.first, found.first + found.posterior.shape[1])
    phi = found.choice.best_phi[0, d : d + 1]
    model = _model(data, found, settings, slice(dims[0], dims[-1] + 1))

    values = data.spectrum.values[0].copy()
    if data.noise_free_rank is not None:
        values[data.noise_free_rank :] = 0
    rows = source.n if settings.rule == "paper" else source.dof - d
    unit = 1 if settings.scale else 1 / data.spectrum.weight[0, 0]
    with np.errstate(over="ignore", under="ignore"):
        eigenvalues = values / source.dof * unit * unit
        noise_variance = values[d:].sum() / (rows * (source.features - d)) * unit * unit
    grid = found.choice.grid[:, :: -1 if settings.phi is None else 1]  # the default descends
    used = {
        **vars(settings),
        "phi": None if settings.phi is None else settings.phi.tolist(),
        "prior": None if found.prior is None else (found.prior / found.prior.sum()).tolist(),
    }
    return Selection(
        n_components=d,
        dims=dims,
        posterior=found.posterior[0],
        log_evidence=curves(model, dims, phi, 1.0, 1)[0],
        phi=float(phi[0]),
        phi_grid=grid[0].copy(),
        phi_criterion=grid[2].copy(),
        eigenvalues=eigenvalues,
        explained_variance_ratio=values / values.sum(),
        noise_variance=float(noise_variance),
        n_samples=data.shape[0],
        n_features=data.shape[1],
        equalised=bool(found.scored.equalised[0]),
        settings=used,
        diagnostics=_diagnostics(data, found),
        _model=model,
    )


def _model(data: Prepared, found: Fit, settings: Settings, candidates: slice) -> dict[str, Any]:
    n, dof, p = data.source.n, data.source.dof, data.source.features
    analysed, raw = found.scored.spectrum, data.spectrum
    nodes = (found.exact_nodes or _rule.exact_nodes(analysed.squares, p, n)).first()
    raw_nodes = nodes.copy() if analysed is raw else _rule.exact_nodes(raw.squares, p, n).first()
    rescaling = _rule.log_rescaling(settings.rule, n, dof)
    nodes[0] += rescaling
    weights = analysed.weight / raw.weight if settings.scale else analysed.weight
    log_factor = rescaling - math.log(analysed.values.sum() / (n * p)) / 2
    return {
        "n": n,  # n, dof and p are of the data that were used
        "dof": dof,
        "p": p,
        "nodes": nodes,  # compressed norms of the rescaled rows
        "variance": found.choice.variance[0, candidates],  # a = variance / phi
        "log_jacobian": float(
            n * p * (np.log(weights).sum() / weights.size + log_factor)
        ),  # back to the data's units
        "log_support": np.maximum(found.choice.log_support[0, candidates], -1e300),
        "raw_values": raw.values[0],  # before equalising, for the elbow
        "raw_nodes": raw_nodes,
    }


def _diagnostics(data: Prepared, found: Fit) -> tuple[Diagnostic, ...]:
    diagnostics = list(data.notes)
    for code, (present, details) in found.findings.items():
        if present:
            if "row" in details:
                details["which"] = data.rows.describe([int(details["row"])])
            if "column" in details:
                details["which"] = data.columns.describe([int(details["column"])])
            diagnostics.append(_diagnose(code, **details))
    return tuple(sorted(diagnostics, key=lambda finding: CODES.index(finding.code)))
