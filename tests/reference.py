"""The formulas of docs/method.rst, written slowly and plainly."""

import numpy as np
from ebms._rules.constants import EVIDENCE, TIERS
from scipy import stats
from scipy.special import gammaln, logsumexp, softmax

import ebms


def rescaled(X, paper):
    X = X - X.mean(axis=0)
    n, p = X.shape
    e = np.linalg.svd(X, compute_uv=False)[: min(n - 1, p)] ** 2
    dims = np.arange(len(e))
    rest = np.array([e[d:].sum() for d in dims])
    variance = rest / ((n if paper else n - 1 - dims) * (p - dims))
    return X / np.sqrt(variance[0]), e / variance[0], variance / variance[0]


def surface(X, phi, paper):
    Z, _, variance = rescaled(X, paper)
    return ebms.log_evidence(Z, phi=phi, a=variance / phi[:, None], dims=range(len(variance)))


def paper_rule(X, phi):
    """The chosen phi and its posterior."""
    best = -np.inf, None, None
    for value, curve in zip(phi, surface(X, phi, paper=True), strict=True):
        k, last = curve.argmax(), len(curve) - 1
        if 0 < k < last and (curve[k] - curve[0]) / k > (curve[k] - curve[last]) / (last - k):
            sharpness = 2 * curve[k] - curve[k - 1] - curve[k + 1]
            if sharpness > best[0]:
                best = sharpness, value, softmax(curve)
    return best[1:]


def laguerre(e, power, h):
    """Log density of the ordered log eigenvalues up to a shift, less the factor with the scale."""
    j, pairs = np.arange(len(e)), (e[:, None] - e)[np.triu_indices(len(e), 1)]
    selberg = (gammaln(1 + (j + 1) * h) + gammaln(power + j * h) - gammaln(1 + h)).sum()
    return gammaln(len(e) + 1) - selberg + 2 * h * np.log(pairs).sum() + power * np.log(e).sum()


def white(e, dof, h=0.5):
    k = h * len(e) * dof
    return laguerre(e, h * (dof - len(e) + 1), h) + gammaln(k) - k * np.log(e.sum())


def coloured(e, dof, h=0.5, k=TIERS):
    """By quadrature over the log roughness and the log scale."""
    q, j, a = len(e), np.arange(len(e)), h * (dof - len(e) + 1)
    if q == 1:
        return white(e, dof, h)
    r = np.log(k.roughness) + k.roughness_spread * np.linspace(-6, 6, 241)[:, None]
    b = h * q / np.exp(r)
    u = np.log(e).mean() + np.log(b / (h * dof)) + np.linspace(-6, 6, 1201)
    body = -h * q * dof * u - (a + b + 2 * h * (q - 1)) * np.log1p(e / np.exp(u)[..., None]).sum(2)
    body += (gammaln(a + b + (q + j - 1) * h) - gammaln(b + j * h)).sum(axis=1, keepdims=True)
    body += stats.norm.logpdf(r, np.log(k.roughness), k.roughness_spread)
    return laguerre(e, a, h) + logsumexp(body) + np.log(0.01 * 0.05 * k.roughness_spread)


def restated(e, dof, h, more, k=TIERS):
    """White noise with other degrees of freedom, by quadrature over the log roughness."""
    q, z = len(e), np.linspace(-6, 6, 241)
    r = k.roughness * np.exp(k.roughness_spread * z)
    others = dof * (1 + r) if more else (dof - q + 1) / (1 + r * dof / q) + q - 1
    return logsumexp([white(e, rows, h) for rows in others] + stats.norm.logpdf(z)) + np.log(0.05)


def gamma_gaps(gaps, shape, count, total):
    """Gamma gaps whose rate is gamma: each in turn has a scaled beta-prime law."""
    density = 0.0
    for gap in gaps:
        density += stats.betaprime.logpdf(gap, shape, count, scale=total)
        count, total = count + shape, total + gap
    return density


def major_gaps(gaps, scale, k):
    if len(gaps) == 0:
        return 0.0
    shared, rest = (gamma_gaps(g, k.major_shape, k.major_count, scale) for g in (gaps, gaps[1:]))
    first = np.log(k.dominant) + stats.lomax.logpdf(
        gaps[0], k.dominant_tail, scale=k.dominant_scale
    )
    return np.logaddexp(shared, first + rest) - np.log1p(k.dominant)


def tiers(e, N, p, h=0.5, k=TIERS):
    """The log weight of every pair (d, t), for data that are not standardised."""
    m, M, e = len(e), max(N, p), e / e.mean()
    gap, t = np.r_[np.nan, np.log(e[:-1] / e[1:])], np.arange(m)
    rows, columns = np.sqrt(M - t - 0.5), np.sqrt(m - t - 0.5)
    unit = (1 / rows + 1 / columns) ** (1 / 3) / (rows + columns)
    flat = np.array([white(e[t:], M - t, h) for t in range(m)]) - np.log1p(k.minor_white)
    rough = np.array([coloured(e[t:], M - t, h) for t in range(m)])
    for more, odds in enumerate([k.fewer, k.more]):
        other = [restated(e[t:], M - t, h, more) for t in range(m)]
        rough = np.logaddexp(rough, other + np.log(odds))
    rough += np.log(k.coloured / (1 + k.minor_coloured))
    usual = k.minor_start * unit[1:] + k.minor_slope * t[1:] ** -k.minor_fall
    minor = stats.betaprime.logpdf(
        gap[1:], k.minor_shape, k.minor_count, scale=usual * k.minor_count / k.minor_shape
    )
    minor = np.r_[0, minor - np.log1p(1 / k.minor_length)]
    under = np.logaddexp(flat + np.log(k.minor_white), rough + np.log(k.minor_coloured))
    under += np.cumsum(minor) - np.log(k.minor_length)

    joint = np.full((m, m), -np.inf)
    joint[0] = np.log(k.nothing) + np.r_[rough[0], under[1:] + np.log(k.minor_only)]
    joint[0, 0] = np.logaddexp(joint[0, 0], np.log(k.nothing_white) + flat[0])
    for d in range(1, m):
        apart, over_minor = (
            major_gaps(gap[1:d], scale * M**-k.major_shrink, k)
            for scale in (k.major_scale, k.major_scale_minor)
        )
        own = max(1 - e[d:].sum() / (N - d) / e[:d].mean(), 0.1)
        even = np.log(k.even) + white(e[:d], N / own**2, h)
        edges = [
            stats.lomax.logpdf(gap[d], k.white_tail, scale=k.white_scale * unit[d]),
            stats.burr12.logpdf(gap[d], k.even_rise, k.even_tail, scale=k.even_scale * unit[d]),
            stats.lomax.logpdf(gap[d], k.coloured_tail, scale=k.coloured_scale * unit[d]),
        ]
        weight = k.rise * np.log(d) + k.crowding * np.log1p(-d / m)
        flat[d] += k.each_white * d
        flat[d] += k.rise_white * np.log(d) + k.crowding_white * np.log1p(-d / m) - weight
        joint[d, d] = logsumexp(
            edges + np.array([apart + flat[d], even + flat[d], apart + rough[d]])
        )
        step = stats.fisk.logpdf(gap[d], k.step_rise, scale=k.step_scale) + k.minor_rise * np.log(d)
        joint[d, d + 1 :] = over_minor + step + under[d + 1 :] - minor[: d + 1].sum()
        joint[d] += weight
    return joint - logsumexp(joint)


def evidence_factor(X, phi, log_major):
    leading = log_major > log_major.max() - 4.6
    near, mass = np.flatnonzero(np.convolve(leading, [1, 1, 1], "same")), np.zeros(len(leading))
    for width, curve in zip(np.gradient(np.log(phi)), surface(X, phi, paper=False), strict=True):
        k = near[curve[near].argmax()]
        if leading[k]:
            padded = np.pad(curve, 1, "reflect")
            sharpness = 2 * curve[k] - padded[k] - padded[k + 2]
            mass[near] += width * np.log1p(sharpness) * softmax(curve[near])
    factor = (0.12 + mass) ** EVIDENCE.power
    return np.where(leading, factor / np.average(factor, weights=np.exp(log_major) * leading), 1)
