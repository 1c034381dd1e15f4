"""The summary of one selection: the answer in sentences, a short table, and what to act on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from .._results.selection import Selection
from .blocks import Block, Blocks, chance, count, findings, heading, lines, table

WHITENED = {
    "equal": "equal noise",
    "unequal": "columns equalised",
    "rows": "rows and columns equalised",
    "neighbours": "shared noise filtered",
    "known": "known noise",
    "counts": "count noise",
    "ordinal": "polychoric correlations",
}
MOST_ROWS = 7


def summarise_selection(fit: Selection) -> Blocks:
    d, t = fit.n_components, fit.n_detectable
    plausible = _runs(fit.credible_set().tolist(), partial(_beyond, fit))
    odds = f"probability {chance(fit.posterior.max())}; 95% set {plausible}"
    kept = f"leaving {_left(fit, d)}" if _nearly_all(fit) else f"keeping {_kept(fit, d)}"
    kept = f", {kept} of the variance" if d and fit._model.counted_values is None else ""
    prior = ", with your prior" * (fit.settings["prior"] is not None)
    answer = lines(
        f"{count(d, 'component')}{_beyond(fit, d)} ({odds}{prior}){kept}.",
        f"{t} stand{'s' * (t == 1)} clear of the noise, if weak ones are counted too." * (t > d),
        _of_the_evidence(fit),
    )
    title = heading(f"Number of principal components: {setting(fit)}")
    return title, answer, _rivals(fit), _of_the_table(fit), findings(fit.diagnostics)


def setting(fit: Selection) -> str:
    n, p = fit._model.n, fit._model.p
    used = "" if (n, p) == (fit.n_samples, fit.n_features) else f" ({n:,} x {p:,} used)"
    kind = "standardised " * fit.settings["scale"] + "uncentred " * (not fit.settings["center"])
    return f"{fit.n_samples:,} observations, {fit.n_features:,} {kind}variables{used}"


def _of_the_evidence(fit: Selection) -> str:
    source = "exact evidence of Bouveyron, Latouche and Mattei"
    if fit._has_one_phi:
        return (
            f"This is the {source} at phi = {fit.phi:.3g}. Its probabilities take that phi as "
            "known, so they overstate the certainty."
        )
    at_the_end = fit.elbow > max(fit.n_components, 0.9 * len(fit.eigenvalues))
    where = ", a drop among the last eigenvalues" * at_the_end
    return f"The {source}, used alone, gives {fit.elbow}{where}."


def _of_the_table(fit: Selection) -> Block:
    if fit._model.counted_values is None:
        return lines()
    return lines(
        f"The table describes an ordinary PCA. The scree plot and pca() take the data with "
        f"{WHITENED[fit.noise_model]}, where the components keep less of the variance."
    )


def _nearly_all(fit: Selection) -> bool:
    """Whether the variance left over says more than the variance kept."""
    return bool(0 < fit.explained_variance_ratio[fit.n_components :].sum() < 0.01)


def _kept(fit: Selection, d: int) -> str:
    left = fit.explained_variance_ratio[d:].sum()
    return (
        "> 99.9%"
        if 0 < left < 0.0005
        else f"{fit.explained_variance_ratio[:d].sum():.{int(left < 0.05)}%}"
    )


def _left(fit: Selection, d: int) -> str:
    return f"{100 * fit.explained_variance_ratio[d:].sum():.3g}%"


def _beyond(fit: Selection, d: int) -> str:
    """Where the user's limit collects the probability of the dimensions past it."""
    if fit._has_one_phi:
        return ""
    fewer, more = d == fit.dims[0] > 0, d == fit.dims[-1] < len(fit._model.raw_values) - 1
    return " or fewer" * int(fewer) + " or more" * int(more)


def _runs(dims: Sequence[int], suffix: Callable[[int], str]) -> str:
    runs = np.split(dims, np.flatnonzero(np.diff(dims) > 1) + 1)
    names = ([f"{d}{suffix(d)}" for d in run] for run in runs)
    return ", ".join(f"{r[0]} to {r[-1]}" if len(r) > 2 else ", ".join(r) for r in names)


def _rivals(fit: Selection) -> Block:
    """The answer, its neighbours, and the likeliest of the other counts."""
    best = fit.n_components - fit.dims[0]
    shown = {*range(max(best - 1, 0), min(best + 2, len(fit.dims)))}
    for i in np.argsort(-fit.posterior)[: len(fit.credible_set())].tolist():
        shown |= {i} if len(shown) < MOST_ROWS else set()
    share, name = (_left, "variance left") if _nearly_all(fit) else (_kept, "variance kept")
    rows = (
        [
            "* " * int(d == fit.n_components) + str(d) + _beyond(fit, d),
            f"{fit.eigenvalues[d - 1]:#.3g}".rstrip(".") if d else "",
            share(fit, d),
            chance(fit.posterior[d - fit.dims[0]]),
        ]
        for d in fit.dims[sorted(shown)].tolist()
    )
    return table(["d", "eigenvalue", name, "probability"], rows)
