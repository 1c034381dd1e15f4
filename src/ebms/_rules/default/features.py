"""The features of each count. What was not measured, such as the vectors of eigenvalues, is 0."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ..._base.typing import Floats
from ..._measure import View, Views
from ..._spectrum.norms import Nodes

_SPECTRUM = ["gap"] * 13 + ["noise edge"] * 33
_SPREAD, _CLUSTERS = ["clusters"] * 11, ["clusters"] * 25
# Each block of features, with the reason that each of them stands for.
LAYOUT = {
    "size": ["size of the count"] * 6 + ["data"] * 7,
    "units": ["data"],
    "evidence": ["exact evidence"] * 3,
    "spectrum": _SPECTRUM,
    "spread of rows": _SPREAD,
    "spread of columns": _SPREAD,
    "clusters of rows": _CLUSTERS,
    "clusters of columns": _CLUSTERS,
    "equalised spread": _SPREAD,
    "equalised clusters": _CLUSTERS,
    "equalising": ["data"] * 3,
    "equalised spectrum": _SPECTRUM,
}
KINDS = np.concatenate(list(LAYOUT.values()))
_ENDS = np.cumsum([len(kinds) for kinds in LAYOUT.values()]).tolist()
BLOCKS = {
    name: slice(end - len(LAYOUT[name]), end) for name, end in zip(LAYOUT, _ENDS, strict=True)
}


class Part(NamedTuple):
    """Some neighbouring blocks, for some items and for their first counts."""

    span: slice
    items: Any
    table: Floats  # (features, items, counts)

    @classmethod
    def of(cls, first: str, last: str, items: Any, shape: tuple[int, ...]) -> Part:
        start, stop = BLOCKS[first].start, BLOCKS[last].stop
        return cls(slice(start, stop), items, np.zeros((stop - start, *shape)))

    def block(self, name: str) -> Floats:
        return self.table[BLOCKS[name].start - self.span.start :][: len(LAYOUT[name])]


def features(views: Views) -> list[Part]:
    """The first part covers every item and every count."""
    given, closer, second = views.given, views.closer, views.equalised
    parts = [_of_the_spectrum(views)]
    items = slice(None) if len(closer) == len(views.resolved) else closer
    if second is not None:
        parts.append(_of_the_equalised(views, second, items))
    if given.columns is None:
        return parts
    sides = {"rows": None if views.weighted else given.rows, "columns": given.columns}
    stack, vectors = given.columns.sums.shape[:2]
    spread = Part.of("spread of rows", "spread of columns", slice(None), (stack, vectors))
    clusters = Part.of("clusters of rows", "equalised clusters", items, (len(closer), vectors))
    for name, side in sides.items():
        if side is not None:
            about = side.length, name == "rows"
            _core.spread_features(side.sums, *about, spread.block(f"spread of {name}"))
            if len(closer):
                values, out = given.whitened.spectrum.values, clusters.block(f"clusters of {name}")
                _core.cluster_features(values[items], side.points[items], *about, out)
    parts += [spread, clusters]
    if second is not None and (side := second.columns) is not None:
        values, about = second.whitened.spectrum.values, (side.length, False)
        _core.spread_features(side.sums, *about, clusters.block("equalised spread"))
        _core.cluster_features(values, side.points, *about, clusters.block("equalised clusters"))
        clusters.block("equalised spread")[:, ~views.resolved[items]] = 0
        clusters.block("equalised clusters")[:, ~views.resolved[items]] = 0
    return parts


def _of_the_spectrum(views: Views) -> Part:
    given, size = views.given, views.size
    part = Part.of("size", "spectrum", slice(None), given.cuts.log_values.shape)
    k = np.arange(part.table.shape[2])
    facts = (
        *(np.log1p(k), k == 0, k == 1, k == 2, k / size.short, 1 / (size.short - k)),
        *np.log([size.dof, size.features, size.short]),
        views.standardised[:, None],
        given.whitened.spectrum.source.complex,
        given.whitened.known_noise > 0,
        views.noise not in ("auto", "equal"),
    )
    for row, fact in zip(part.block("size"), facts, strict=True):
        row[:] = fact
    part.block("units")[:] = np.arcsinh(3 * views.unevenness[:, :1])
    part.block("evidence")[:] = _of_the_evidence(views, len(k))
    _fill(part.block("spectrum"), given)
    return part


def _of_the_equalised(views: Views, second: View, items: Any) -> Part:
    part = Part.of("equalising", "equalised spectrum", items, second.cuts.log_values.shape)
    facts = np.ones(len(views.closer)), *np.arcsinh(5 * views.unevenness[items, 1:].T)
    part.block("equalising")[:] = np.array(facts)[..., None]
    _fill(part.block("equalised spectrum"), second)
    part.table[:, ~views.resolved[items]] = 0
    return part


def _of_the_evidence(views: Views, counts: int) -> tuple[Floats, ...]:
    """How sharply the paper's evidence can peak at each count; its rule takes the sharpest."""
    spectrum, (n, dof, p, _) = views.given.whitened.spectrum, views.size
    nodes = Nodes.of(spectrum.squares, n, p, rough=True)
    sharpness = _core.sharpness(spectrum.values, dof, p, *nodes, counts)
    share = sharpness / (sharpness.max(axis=1, keepdims=True) + 1e-300)
    return share, np.log(share + 1e-3), np.log1p(sharpness)


def _fill(out: Floats, view: View) -> None:
    spectrum, (weights, logs, _) = view.whitened.spectrum, view.cuts
    size = spectrum.size
    _core.spectrum_features(spectrum.values, logs, weights, size.dof, size.features, out)


def dense(parts: list[Part]) -> Floats:
    """Shape (B, counts, features)."""
    table = np.zeros((len(KINDS), *parts[0].table.shape[1:]))
    for span, items, part in parts:
        table[span, items, : part.shape[2]] = part
    return np.moveaxis(table, 0, 2)
