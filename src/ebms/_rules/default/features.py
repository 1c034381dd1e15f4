"""The features of each count. What was not measured, such as the vectors of bare eigenvalues, is 0."""

from __future__ import annotations

import numpy as np

from ... import _core
from ..._base.typing import Floats
from ..._measure import View, Views
from ..paper import ONE_EACH, Evidence

_SPECTRUM = ["gap"] * 13 + ["noise edge"] * 33
_SIDE = ["clusters"] * 35
# Each block of features, with the reason that each of them stands for.
LAYOUT = {
    "size": ["size of the count"] * 6 + ["data"] * 7,
    "units": ["data"],
    "evidence": ["exact evidence"] * 3,
    "given": _SPECTRUM,
    "given rows": _SIDE,
    "given columns": _SIDE,
    "equalising": ["data"] * 3,
    "equalised": _SPECTRUM,
    "equalised columns": _SIDE,
}
KINDS = np.concatenate(list(LAYOUT.values()))
_ENDS = np.cumsum([len(kinds) for kinds in LAYOUT.values()]).tolist()
BLOCKS = {
    name: slice(end - len(LAYOUT[name]), end) for name, end in zip(LAYOUT, _ENDS, strict=True)
}


def features(views: Views) -> Floats:
    """Shape (B, counts, features)."""
    given, size = views.given, views.size
    stack, counts = given.cuts.log_values.shape
    table, k = np.zeros((len(KINDS), stack, counts)), np.arange(counts)
    facts = (
        *(np.log1p(k), k == 0, k == 1, k == 2, k / size.short, 1 / (size.short - k)),
        *np.log([size.dof, size.features, size.short]),
        views.standardised[:, None],
        given.whitened.spectrum.source.complex,
        given.whitened.known_noise > 0,
        views.noise not in ("auto", "equal"),
    )
    for row, fact in zip(table[BLOCKS["size"]], facts, strict=True):
        row[:] = fact
    table[BLOCKS["units"]] = np.arcsinh(3 * views.unevenness[:, :1])
    table[BLOCKS["evidence"]] = _of_the_evidence(views, counts)
    _fill(table, "given", given._replace(rows=None) if views.weighted else given)
    if views.equalised is not None:
        facts = np.ones(stack), *np.arcsinh(5 * views.unevenness[:, 1:].T)
        table[BLOCKS["equalising"]] = np.array(facts)[..., None]
        _fill(table, "equalised", views.equalised)
        table[BLOCKS["equalising"].start :, ~views.resolved] = 0
    return np.moveaxis(table, 0, 2)


def _of_the_evidence(views: Views, counts: int) -> Floats:
    """How sharply the paper's evidence can peak at each count; its rule takes the sharpest."""
    values = views.given.whitened.spectrum.values
    wanted = np.zeros(values.shape, bool)
    wanted[:, :counts] = True
    sharpness = Evidence(values, views.size, views.nodes).for_each(wanted, ONE_EACH).support.clip(0)
    sharpness[:, [0, -1]] = 0
    sharpness = sharpness[:, :counts]
    share = sharpness / (sharpness.max(axis=1, keepdims=True) + 1e-300)
    return np.array([share, np.log(share + 1e-3), np.log1p(sharpness)])


def _fill(table: Floats, name: str, view: View) -> None:
    values, size = view.whitened.spectrum.values, view.whitened.spectrum.size
    weights, logs = view.cuts
    _core.spectrum_features(values, logs, weights, size.dof, size.features, table[BLOCKS[name]])
    for side, digest in ("rows", view.rows), ("columns", view.columns):
        if digest is not None:
            out = table[BLOCKS[f"{name} {side}"]]
            _core.side_features(
                values, digest.sums, digest.points, digest.length, side == "rows", out
            )
