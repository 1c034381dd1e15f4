"""Write a fit down: as records for a scan, and the first of them in full as a `Selection`."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ._base.typing import Floats
from ._checks import noise_models
from ._results.selection import Selection
from ._results.surface import Surface
from ._rules.decide import IMPOSSIBLE
from ._rules.default.reasons import reasons
from ._rules.paper import Choice
from ._rules.posterior import credible
from ._run import Fit
from ._settings import Settings
from ._spectrum.norms import Nodes
from .diagnostics import CODES, Diagnostic, _diagnose

BITS = {code: np.uint64(1 << place) for place, code in enumerate(CODES)}
COUNTS = ("n_components", "lower", "upper", "n_detectable")
REALS = ("probability", "noise_variance")
LISTS = ("eigenvalues", "posterior")


class Kept(NamedTuple):
    """What a scan keeps of each item, beside its counts."""

    level: float  # of the credible set
    eigenvalues: int
    posterior: int  # the number of probabilities, from that of 0

    def blank(self, shape: Any) -> Any:
        """Records of items without an answer. Checkpoints hold their bytes."""
        fields: list[Any] = [(name, "<i8") for name in COUNTS] + [(name, "<f8") for name in REALS]
        fields += [(name, "<f8", (getattr(self, name),)) for name in LISTS] + [("flags", "<u8")]
        return np.full(shape, np.array((-1, -1, -1, -1, *[np.nan] * 4, 0), fields))


def records(fit: Fit, settings: Settings, kept: Kept) -> Any:
    answer = fit.answer
    found, members = kept.blank(len(answer.major)), credible(answer.posterior, kept.level)
    found["n_components"], found["n_detectable"] = answer.major, answer.detectable
    found["probability"] = answer.posterior.max(axis=1)
    found["lower"] = answer.first + members.argmax(axis=1)
    found["upper"] = answer.last - members[:, ::-1].argmax(axis=1)
    values, found["noise_variance"] = _in_units(fit, settings)
    found["eigenvalues"][:, : values.shape[1]] = values[:, : kept.eigenvalues]
    found["posterior"], inside = 0, found["posterior"][:, answer.first : answer.last + 1]
    inside[:] = answer.posterior[:, : inside.shape[1]]
    for code, present in (
        *((note.code, True) for note in fit.data.notes),
        *(f[:2] for f in fit.findings),
    ):
        found["flags"] |= BITS[code] * np.asarray(present, dtype=np.uint64)
    return found


def _in_units(fit: Fit, settings: Settings) -> tuple[Floats, Floats]:
    """The eigenvalues, and the variance that each column keeps after the components."""
    spectrum, d = fit.data.described, fit.answer.major
    size, weight = spectrum.size, spectrum.weight[:, :1]
    values = spectrum.values / size.divisor
    values[:, fit.data.noise_free_rank or size.short :] = 0
    cells = (size.dof - d if fit.answer.evidence.unbiased else size.n) * (size.features - d)
    variance = values.sum(axis=1, where=np.arange(values.shape[1]) >= d[:, None]) * (
        size.dof / cells
    )
    if settings.scale:
        return values, variance
    with np.errstate(over="ignore", under="ignore"):
        return values / weight / weight, variance / weight[:, 0] / weight[:, 0]


def selection(fit: Fit, settings: Settings) -> Selection:
    data, views, answer, _ = fit
    d, dims = int(answer.major[0]), np.arange(answer.first, answer.last + 1)
    choice = answer.choice
    if choice is None:
        wanted = credible(np.exp(answer.log_major), 0.95)
        wanted[0, d] = True
        choice = answer.evidence.for_each(wanted)
    phi, surface = choice.best_phi[0, d : d + 1], _surface(fit, choice, settings)
    eigenvalues, noise_variance = _in_units(fit, settings)
    shares = data.described.values[0].copy()
    shares[data.noise_free_rank or len(shares) :] = 0
    grid = choice.grid[:, :: -1 if settings.phi is None else 1]  # the default descends
    prior = None if answer.prior is None else (answer.prior / answer.prior.sum()).tolist()
    return Selection(
        n_components=d,
        dims=dims,
        posterior=answer.posterior[0],
        log_evidence=surface.curves(dims, phi)[0],
        phi=float(phi[0]),
        phi_grid=grid[0].copy(),
        phi_criterion=grid[2].copy(),
        eigenvalues=eigenvalues[0],
        explained_variance_ratio=shares / shares.sum(),
        noise_variance=float(noise_variance[0]),
        n_samples=data.shape[0],
        n_features=data.shape[1],
        settings=settings.plain() | {"prior": prior},
        diagnostics=_diagnostics(fit),
        _model=surface,
        n_detectable=int(answer.detectable[0]),
        detectable_posterior=answer.detectable_posterior[0],
        noise_model=str(noise_models(views, answer)[0]),
    )


def _surface(fit: Fit, choice: Choice, settings: Settings) -> Surface:
    data, views, answer, _ = fit
    raw, (counted, whitening, _), (n, dof, p, _) = data.spectrum, views.given.whitened, views.size
    evidence, size = answer.evidence, counted.values.shape[1]
    log_factor = evidence.log_rescaling - math.log(counted.values.sum() / (n * p)) / 2
    if counted is raw:  # one weight serves for all columns, or else they are the user's scaling
        log_weight = 0.0 if settings.scale else math.log(raw.weight.item(0))
    else:
        log_weight = whitening.log_jacobian(n, p).item() / (n * p)
        log_weight -= float(np.log(raw.weight).mean()) if settings.scale else 0
    candidates, unlimited = slice(answer.first, answer.last + 1), None
    if len(answer.log_support[0]) < size:
        logs = answer.log_major if answer.choice is None else evidence.sharpest(0, size - 1).support
        unlimited = np.maximum(logs[0, candidates], IMPOSSIBLE)
    shown = (
        views.equalised.whitened.spectrum if views.equalised and answer.equalised[0] else counted
    )
    table = answer.features if answer.choice is None else None
    return Surface(
        n=n,
        dof=dof,
        p=p,
        nodes=views.nodes.first() + np.array([[evidence.log_rescaling], [0]]),
        variance=choice.variance[0, candidates],
        log_jacobian=n * p * (log_weight + log_factor),
        log_support=answer.log_support[0],
        raw_values=raw.values[0, :size],
        raw_nodes=(views.nodes if counted is raw else Nodes.of(raw.squares, n, p)).first(),
        measured=counted.measured,
        counted_values=None if shown is raw else shown.values[0],
        log_factors=unlimited,
        reasons=None if table is None else reasons(table, answer.log_major[0]),
    )


def _diagnostics(fit: Fit) -> tuple[Diagnostic, ...]:
    found = list(fit.data.notes)
    for code, _, details in fit.findings:
        details = {name: np.ravel(value)[0].item() for name, value in details.items()}
        for side, labels in ("row", fit.data.rows), ("column", fit.data.columns):
            if side in details:
                details["which"] = labels.describe([details[side]])
        found.append(_diagnose(code, **details))
    return tuple(sorted(found, key=lambda finding: CODES.index(finding.code)))
