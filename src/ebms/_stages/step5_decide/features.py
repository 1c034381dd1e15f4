"""The features of each count k, of which the default rule adds up one curve each.

In the formulas, e_j is the j-th eigenvalue, m their number, R_k the sum of those after the k-th,
and g_j = log(e_j / e_(j+1)) the j-th drop; lg(x) is log(x + 0.001). On the first k vectors, h_i is
the leverage of row or column i, of which there are N. The method page defines the rest.

A feature is NaN where it means nothing, such as the last component's of k = 0, and where an input
lacks what it needs. Its curve then adds nothing.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ... import _core
from ..._base.typing import Floats, Ints
from ..spectrum.cuts import EVEN
from ..step4_measure.digest import LEVERAGE_ROOTS, LEVERAGE_SQUARES, TOP, Digest
from ..step4_measure.floor import Floor, edge_width
from ..step4_measure.measure import View, Views


class Spectrum:
    """What one view's eigenvalues say. Entry k of an array is about the count k."""

    def __init__(self, view: View, views: Views, items: Ints) -> None:
        size, self.floor = views.size, Floor._make(part[items] for part in view.floor)
        self.next, self.laws = view.cuts.log_values[items], view.cuts.log_weights[items]
        self.laws -= self.laws.max(axis=(1, 2), keepdims=True)
        m, values = size.short, np.exp(self.next)
        self.k = k = np.arange(m)
        self.drops = preceding(np.maximum(-change(self.next), 0), whole=True)
        self.drop = lg(self.drops)
        self.left = np.log(rest := values[:, ::-1].cumsum(axis=1)[:, ::-1])
        self.growth = np.log(np.log1p(values / following(rest)) + 1e-9)
        reach = 1 / np.sqrt(m - k) + 1 / np.sqrt(size.long - k)
        self.over_edge = self.next - self.left - 2 * np.log(reach)
        self.over_horn = self.next - 2 * np.log1p(np.sqrt(m / size.long))
        self.width, self.m = edge_width(size), m

    @cached_property
    def best(self) -> Floats:
        return np.asarray(self.laws.max(axis=1))

    @property
    def best_onwards(self) -> Floats:
        return np.maximum.accumulate(self.best[:, ::-1], axis=1)[:, ::-1]

    @property
    def next_four(self) -> Floats:
        """The mean of the next four drops, or of as many as there are."""
        ends = np.minimum(self.k + 4, self.m - 1)
        counts = np.where(ends > self.k, ends - self.k, np.nan)
        return lg(np.maximum(self.next - self.next[:, ends], 0) / counts)

    @cached_property
    def widest_earlier(self) -> Floats:
        return preceding(np.fmax.accumulate(self.drop, axis=1))

    @cached_property
    def widest(self) -> Floats:
        return np.asarray(np.fmax.reduce(self.drop[:, : self.m // 2 + 1], axis=1, keepdims=True))


class Spread:
    """How evenly the rows, or the columns, share the first k + 1 components."""

    def __init__(self, side: Digest, items: Ints) -> None:
        sums, N = side.sums[items], side.length
        k = np.arange(1, sums.shape[1] + 1)
        self.unevenness = np.log(1.01 - np.minimum(sums[..., LEVERAGE_ROOTS] / np.sqrt(N * k), 1))


class Rows(Spread):
    """Mardia's kurtosis less his skewness is k just if the rows lie on k + 1 points."""

    def __init__(self, side: Digest, items: Ints) -> None:
        super().__init__(side, items)
        skewness = side.skewness[items]
        k = np.arange(1, skewness.shape[1] + 1)
        kurtosis = side.length * side.sums[items, :, LEVERAGE_SQUARES]
        scatter = np.maximum(kurtosis - skewness - k, 0)
        self.tails = lg(kurtosis / (k * (k + 2)))
        self.top = np.minimum(side.sums[items, :, TOP], 1)
        self.skewness = preceding(lh(skewness / k))
        self.scatter = preceding(lh(scatter / (k * (k + 1))), whole=True)
        self.unexplained = preceding(lh(scatter / (scatter + skewness + 1e-9)), whole=True)


class Scales:
    """Whether the columns fall into k scales, from the sums over pairs of _kernel/digest.h."""

    def __init__(self, axes: Floats, values: Floats) -> None:
        fit, last, sizes, between = np.moveaxis(_core.scale_sums(axes, values), 2, 0)
        k = np.arange(1, axes.shape[1] + 1)
        pairs = np.where(k > 1, k - 1, np.nan)  # one line always fits
        self.misfit = preceding(lh(np.maximum(1 - fit / k, 0) * (k + 2) / pairs), whole=True)
        self.last_misfit = preceding(lh(np.maximum(1 - last, 0)), whole=True)
        self.smallness = preceding(np.log(sizes / k))
        self.correlation = preceding(between / (k * pairs))


class Count(NamedTuple):
    k: Floats
    m: int


class Feature(NamedTuple):
    part: str  # which of the `parts` it reads
    formula: str
    of: Callable[..., Floats]


def lg(x: Floats | float) -> Floats:
    return np.asarray(np.log(x + 1e-3))


def lh(x: Floats) -> Floats:
    return np.asarray(np.log(x + 0.02))


def preceding(x: Floats, whole: bool = False) -> Floats:
    """Entry k is x[k - 1]. With `whole`, none is lost at the end."""
    found = np.empty((len(x), x.shape[1] + whole))
    found[:, :1], found[:, 1:] = np.nan, x if whole else x[:, :-1]
    return found


def following(x: Floats) -> Floats:
    found = np.empty(x.shape)
    found[:, :-1], found[:, -1] = x[:, 1:], np.nan
    return found


def change(x: Floats) -> Floats:
    """Entry k is x[k + 1] - x[k]."""
    return x[:, 1:] - x[:, :-1]


def after(shares: Floats) -> Floats:
    return np.asarray(shares[:, ::-1].cumsum(axis=1)[:, ::-1] - shares)


asinh = np.arcsinh
# fmt: off
FEATURES = {
    "size of the count": Feature("count", "log(1 + k)", lambda c: np.log1p(c.k)),
    "share of the eigenvalues": Feature("count", "k / m", lambda c: c.k / c.m),
    "eigenvalues left": Feature("count", "log(m - k)", lambda c: np.log(c.m - c.k)),
    "no component among few eigenvalues": Feature(
        "count", "1 / m, at k = 0", lambda c: np.array([[1 / c.m]])),

    "white floor here": Feature(
        "given", "log(W_k + 0.0001)", lambda s: np.log(s.floor.white + 1e-4)),
    "white floor later": Feature(
        "given", "sum of W_t over t > k", lambda s: after(s.floor.white)),
    "clear floor later": Feature(
        "given", "sum of C_t over t > k", lambda s: after(s.floor.clear)),
    "components of one strength": Feature(
        "given", "asinh(E_k - L)", lambda s: asinh(s.laws[:, EVEN])),
    "drop in Tracy-Widom widths": Feature(
        "given", "asinh(g_k / (4 w_k))", lambda s: preceding(asinh(following(s.floor.widths) / 4))),
    "drop beside the widest": Feature(
        "given", "lg g_k - lg max(g_j: j <= m/2)", lambda s: s.drop - s.widest),
    "no component despite the widest drop": Feature(
        "given", "lg max(g_j: j <= m/2), at k = 0", lambda s: s.widest),
    "previous drop": Feature("given", "lg g_(k-1)", lambda s: preceding(s.drop)),
    "next drop": Feature("given", "lg g_(k+1)", lambda s: following(s.drop)),
    "next four drops": Feature("given", "lg mean(g_(k+1), ..., g_(k+4))", lambda s: s.next_four),
    "widest earlier drop": Feature("given", "lg max(g_j: j < k)", lambda s: s.widest_earlier),
    "drop beside the widest earlier": Feature(
        "given", "lg g_k - lg max(g_j: j < k)", lambda s: s.drop - s.widest_earlier),
    "last eigenvalue over the first": Feature(
        "given", "asinh log(e_k / e_1)", lambda s: asinh(preceding(s.next) - s.next[:, :1])),
    "last component's growth": Feature(
        "given", "log log(R_(k-1) / R_k)", lambda s: preceding(s.growth)),
    "last eigenvalue over the noise edge": Feature(
        "given", "asinh(log(e_k / u_(k-1)) / (2 w_(k-1)))",
        lambda s: preceding(asinh(s.over_edge / s.width / 2))),
    "next eigenvalue over the noise edge": Feature(
        "given", "asinh(10 log(e_(k+1) / u_k))", lambda s: asinh(10 * s.over_edge)),
    "next eigenvalue in parallel analysis": Feature(
        "given", "asinh(3 log(e_(k+1) / u_0))", lambda s: asinh(3 * s.over_horn)),

    "equalised: noise starts here": Feature(
        "equalised", "asinh(B_k - L)", lambda s: asinh(s.best)),
    "equalised: noise starts here or later": Feature(
        "equalised", "asinh((max(B_t: t >= k) - L) / 20)", lambda s: asinh(s.best_onwards / 20)),
    "equalised: components of one strength": Feature(
        "equalised", "asinh(E_k - L)", lambda s: asinh(s.laws[:, EVEN])),
    "equalised: drop": Feature("equalised", "lg g_k", lambda s: s.drop),
    "equalised: slope of the log-log scree": Feature(
        "equalised", "lg(k g_k)", lambda s: lg(s.k * s.drops)),
    "equalised: drop beside the next four": Feature(
        "equalised", "lg g_k - lg mean(g_(k+1), ..., g_(k+4))", lambda s: s.drop - s.next_four),
    "equalised: previous drop": Feature("equalised", "lg g_(k-1)", lambda s: preceding(s.drop)),
    "equalised: last eigenvalue over the first": Feature(
        "equalised", "asinh log(e_k / e_1)", lambda s: asinh(preceding(s.next) - s.next[:, :1])),
    "equalised: variance left": Feature(
        "equalised", "asinh log(R_k / R_0)", lambda s: asinh(s.left - s.left[:, :1])),
    "equalised: last component's growth": Feature(
        "equalised", "log log(R_(k-1) / R_k)", lambda s: preceding(s.growth)),
    "equalised: last eigenvalue in parallel analysis": Feature(
        "equalised", "asinh(3 log(e_k / u_0))", lambda s: preceding(asinh(3 * s.over_horn))),
    "equalised: second noise eigenvalue over its edge": Feature(
        "equalised", "asinh(20 log(e_(k+2) / u_(k+1)))",
        lambda s: following(asinh(20 * s.over_edge))),

    "uneven leverage of the rows": Feature(
        "rows", "log(1.01 - sum(sqrt h_i) / sqrt(N k))", lambda r: preceding(r.unevenness)),
    "uneven leverage of the rows, with one more": Feature(
        "rows", "the same at k + 1", lambda r: r.unevenness),
    "kurtosis of the scores, with one more": Feature(
        "rows", "lg(b2 / (k (k + 2))) at k + 1", lambda r: r.tails),
    "heaviest row, with one more": Feature("rows", "max h_i at k + 1", lambda r: r.top),
    "skewness of the scores": Feature("rows", "lh(b1 / k)", lambda r: r.skewness),
    "scatter about k + 1 groups: last change": Feature(
        "rows", "lh((b2 - b1 - k) / (k (k + 1))), less the same at k - 1",
        lambda r: preceding(change(r.scatter))),
    "kurtosis that groups do not explain": Feature(
        "rows", "lh((b2 - b1 - k) / (b2 - k))", lambda r: r.unexplained[:, :-1]),
    "kurtosis that groups do not explain: next change": Feature(
        "rows", "the same at k + 1, less that at k", lambda r: change(r.unexplained)),

    "uneven leverage of the columns": Feature(
        "columns", "log(1.01 - sum(sqrt h_i) / sqrt(N k))", lambda c: preceding(c.unevenness)),
    "misfit of k scales": Feature(
        "scales", "lh((1 - sum(H A) / k) (k + 2) / (k - 1))", lambda s: s.misfit[:, :-1]),
    "misfit of k scales: last change": Feature(
        "scales", "the same, less that at k - 1", lambda s: preceding(change(s.misfit))),
    "last component's misfit to the scales": Feature(
        "scales", "lh(1 - v_k' A v_k)", lambda s: s.last_misfit[:, :-1]),
    "last component's misfit to the scales: next change": Feature(
        "scales", "the same at k + 1, less that at k", lambda s: change(s.last_misfit)),
    "smallness of the scales": Feature(
        "scales", "log(sum_i h_i sum_j A_ij^2 / (sum_j |A_ij|)^2 / k)",
        lambda s: s.smallness),
    "correlation between the scales": Feature(
        "scales", "sum((h_i h_j - H_ij^2) r_ij^2) / (k (k - 1))", lambda s: s.correlation),
}
# fmt: on


def features(views: Views, items: Ints) -> Floats:
    """In the order of FEATURES: (features, items, m)."""
    found, m = parts(views, items), views.size.short
    table = np.empty((len(FEATURES), len(items), m))
    for row, feature in zip(table, FEATURES.values(), strict=True):
        values = feature.of(found[feature.part]) if feature.part in found else row[:, :0]
        row[:, : values.shape[1]], row[:, values.shape[1] :] = values, np.nan
    return table


def parts(views: Views, items: Ints) -> dict[str, object]:
    (rows, columns, axes), spectrum, m = views.digests, views.whitened.spectrum, views.size.short
    found: dict[str, object] = {"count": Count(np.arange(m, dtype=float)[None], m)}
    found["given"] = found["equalised"] = Spectrum(views.given, views, items)
    if views.is_equalised.any():
        found["equalised"] = Spectrum(views.equalised, views, items)
    if rows is not None:
        found["rows"] = Rows(rows, items)
    if columns is not None:
        found["columns"] = Spread(columns, items)
    if axes is not None and spectrum.source.tall and not spectrum.measured:
        found["scales"] = Scales(axes[items], spectrum.values[items])
    return found
