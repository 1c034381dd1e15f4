"""The simulated part of the training: each design, through each way into ebms."""

from functools import partial

import numpy as np
from failures import FAILURES, any_shape, whole
from fields import FIELDS, filtered_spectra
from scenarios import FAMILIES, SPOILERS, autoregressive, log_uniform, tiered
from scipy.stats import wishart

from ebms.simulate import spiked

from .examples import Labelled, with_gaps


def plain(draw, has_minor=False, **declared):
    """With `has_minor`, minor components fade into the noise, and no one knows their number."""

    def simulate(rng):
        X, d, *options = draw(rng)
        case = Labelled(X, dict(*options) | declared, [d], None if has_minor else d)
        return with_gaps(case, rng) if not declared and rng.random() < 0.05 else case

    return simulate


def any_of(*draws):
    return lambda rng: draws[rng.integers(len(draws))](rng)


def two_tiers(rng):
    X, d, t = tiered(rng)
    return Labelled(X, {}, [d], t)


def many_faint(rng):
    """Dozens of components just above the noise of a large table, often under a dominant one."""
    d, short = whole(rng, 6, 60), whole(rng, 250, 1200)
    n, p = rng.permutation([short, int(short * log_uniform(rng, 1, 2500 / short))])
    spikes = np.sqrt(p / n) * log_uniform(rng, 1.3, 4) * log_uniform(rng, 1, rng.uniform(2, 10), d)
    spikes[0] *= log_uniform(rng, 1, 100)
    return spiked(n, p, spikes, noise_sd=rng.lognormal(0, rng.choice([0, 0.4]), p), seed=rng), d


def kinds_of_cells(rng):
    """Each kind changes some genes. With the depth, the means have as many components as kinds."""
    kinds, cells, genes = whole(rng, 3, 45), whole(rng, 600, 2000), whole(rng, 400, 1200)
    changes = rng.normal(size=(kinds, genes)) * (rng.random((kinds, genes)) < rng.uniform(0.1, 0.3))
    rates = np.exp(rng.normal(rng.uniform(-2.5, 0), rng.uniform(0.8, 1.5), genes) + changes)
    depths = rng.lognormal(0, rng.uniform(0.2, 0.6), (cells, 1))
    return rng.poisson(rates[rng.integers(kinds, size=cells)] * depths), kinds


def added_noise(rng):
    """A long, steep tail of components that sinks into white noise, as in clean spectra."""
    (n, p), d = any_shape(rng, 10), rng.integers(1, 5)
    sizes = np.arange(1, min(n, p) // 2 + 1) ** -rng.uniform(1.2, 3.5)
    sizes[:d] = sizes[0] * log_uniform(rng, 1.5, 10) * log_uniform(rng, 1, 10, d)
    sizes *= log_uniform(rng, 1, 100) * (n * p) ** 0.25 / sizes[d]
    peaks = (
        rng.lognormal(0, rng.uniform(0, spread), (side, 1)) for side, spread in ((n, 1), (p, 2.5))
    )
    left, right = (np.linalg.qr(by * rng.standard_t(4, (len(by), len(sizes))))[0] for by in peaks)
    X = left * sizes @ right.T + rng.normal(size=(n, p))
    detectable = max(int((sizes > 1.15 * (n * p) ** 0.25).sum()), d)
    return Labelled(X, {}, [d, detectable], detectable)


def strong(rng):
    """Components far above noise of any kind, as in a textbook's example."""
    n, p = any_shape(rng, 5)
    d = rng.integers(1, min(0.5 * min(n, p), rng.choice([4, 10, 40])), endpoint=True)
    signal = log_uniform(rng, 0.5, 5) * rng.normal(size=(n, d)) @ rng.normal(size=(d, p))
    noise = rng.normal(size=(n, p))
    spoil = (
        SPOILERS[rng.choice(list(SPOILERS))]
        if rng.random() < 0.6 and p > 9
        else lambda s, e, _: s + e
    )
    if rng.random() < 0.15:
        noise *= rng.lognormal(0, rng.uniform(0.3, 0.9), (n, 1))
    return spoil(signal, noise, rng), d, {"scale": bool(rng.random() < 0.15)}


def dominant(rng):
    """One component dwarfs a few others, which are themselves clear of plain noise."""
    n, p = any_shape(rng, 8)
    spikes = (
        (1 + np.sqrt(p / n)) ** 2
        * log_uniform(rng, 3, 100)
        * log_uniform(rng, 1, 8, rng.integers(2, 6))
    )
    spikes[0] *= log_uniform(rng, 10, rng.choice([1e3, 1e6, 1e20]))
    return spiked(n, p, spikes, seed=rng), len(spikes)


def complex_valued(rng):
    n, p = any_shape(rng, 5)
    n, p, d = min(n, 600), min(p, 600), rng.integers(0, min(n, p, 40) // 2)
    left, right, noise = (rng.normal(size=(*s, 2)) @ [1, 1j] for s in ((n, d), (d, p), (n, p)))
    sizes = np.sqrt((p / n) ** 0.5 / p * log_uniform(rng, 1, 30) * log_uniform(rng, 1, 20, d))
    levels = rng.lognormal(0, rng.choice([0, 0, 0.5]), p)
    return left * sizes @ right + noise * levels, d


def known(rng):
    """The variance is right to a few per cent, or now and then plainly wrong."""
    p = whole(rng, 4, 60)
    n, is_right = int(p * log_uniform(rng, 0.5, 20)) + 6, rng.random() < 0.85
    d = rng.integers(0, min(n - 2, p - 1) * (1 if is_right else 0.3), endpoint=True)
    X = spiked(n, p, (1 + p / n) * log_uniform(rng, 2, 100) * log_uniform(rng, 1, 30, d), seed=rng)
    variance = rng.lognormal(0, 0.03 if is_right else 2)
    return Labelled(X, {"noise_variance": variance}, [d], d)


def interpolated(rng):
    X, d = strong(rng)[:2]
    X = X[:400, :60]
    places = np.linspace(0, X.shape[1] - 1, int(X.shape[1] * rng.uniform(1.5, 4)))
    if d > min(X.shape) / 3:
        return interpolated(rng)
    return np.array([np.interp(places, np.arange(X.shape[1]), row) for row in X]), d


def confined(draw, rng):
    """Relations that nearly hold, as among shares after imputing, leave a quiet tail."""
    X, d, *options = draw(rng)
    if not (min(X.shape) >= 25 and d <= min(X.shape) / 4):
        return confined(draw, rng)
    tall = X if len(X) > X.shape[1] else X.T
    relations = np.linalg.qr(rng.normal(size=(tall.shape[1], whole(rng, 1, tall.shape[1] // 5))))[0]
    tall = tall - (1 - log_uniform(rng, 0.03, 0.6)) * tall @ relations @ relations.T
    return tall if len(X) > X.shape[1] else tall.T, d, *options


def quiet_tail(rng):
    """A few relations that all but hold, far below any noise and each to its own degree."""
    p = whole(rng, 20, 350)
    n, d = int(p * log_uniform(rng, 1.3, 8)) + 60, rng.integers(0, min(p // 5, 8), endpoint=True)
    noise = autoregressive(rng.normal(size=(n, p)), rng, 1) * rng.lognormal(0, rng.random() / 2, p)
    spikes = (
        np.linalg.norm(noise, 2) ** 2 / n * log_uniform(rng, 1.5, 5) * log_uniform(rng, 1, 6, d)
    )
    X = spiked(n, p, spikes, noise_sd=0, seed=rng) + noise
    relations = np.linalg.qr(rng.normal(size=(p, whole(rng, 1, 10))))[0]
    left = log_uniform(rng, 0.003, 0.3) * log_uniform(rng, 0.2, 1, relations.shape[1])
    return X - X @ relations * (1 - left) @ relations.T, d, {"scale": bool(rng.integers(2))}


def near_copy(rng):
    """One column all but repeats another, or adds up several. The noise that it repeats is a
    detectable component, and the direction that it leaves nearly empty is no floor."""
    p = whole(rng, 4, 80)
    n, d = int(p * log_uniform(rng, 4, 50)) + 40, rng.integers(1, np.clip(p // 3, 1, 8) + 1)
    spikes = log_uniform(rng, 4, 40) * log_uniform(rng, 1, 8, d)
    X = spiked(n, p, spikes, seed=rng) * rng.lognormal(0, rng.choice([0, 0.3]), p)
    parts = X[:, : whole(rng, 1, p - 1) if rng.random() < 0.5 else 1]
    X[:, -1] = parts.sum(axis=1) + log_uniform(rng, 0.001, 0.3) * rng.normal(size=n)
    return Labelled(X, {"scale": bool(rng.integers(2))}, [d, d + 1], d + 1)


def rare_events(rng):
    """Counts that are nearly all zero, and have nothing in common."""
    n, p = whole(rng, 500, 6000), whole(rng, 12, 100)
    means = log_uniform(rng, 4, 60) / n * rng.lognormal(0, rng.uniform(0.3, 1.2), p)
    return rng.poisson(means, (n, p)), 0, {"scale": bool(rng.random() < 0.3)}


def alleles(rng):
    """A column for each allele, so that each locus has a constant sum until gaps are filled."""
    d, n, loci = rng.integers(0, 6), whole(rng, 100, 500), whole(rng, 5, 20)
    group, drift = rng.integers(d + 1, size=n), log_uniform(rng, 0.05, 0.3)
    founders = (rng.dirichlet(np.ones(whole(rng, 3, 16))) for _ in range(loci))
    shares = (rng.dirichlet(founder / drift + 0.01, d + 1)[group] for founder in founders)
    X = np.hstack([rng.multinomial(2, share) for share in shares]).astype(float)
    X, gaps = X[:, X.std(axis=0) > 0], log_uniform(rng, 0.003, 0.1) * (rng.random() < 0.8)
    X[rng.random(X.shape) < gaps] = np.nan
    options = {"missing": "impute", "scale": bool(rng.integers(2))}
    return Labelled(X, options, [d], None)


def matrix(rng):
    """As a covariance matrix: rounded, or from more rows than it is said to be."""
    X, d, *options = any_of(FAMILIES["white"], FAMILIES["uneven"], FIELDS["questionnaire"])(rng)
    covariance, n = np.corrcoef(X.T) if options else np.cov(X.T), len(X)
    if n > 5 * X.shape[1] and rng.random() < 0.3:
        covariance, n = covariance.round(2), int(n * rng.uniform(0.4, 1))
    return Labelled(covariance, {}, [d], None if options else d, n_samples=n)


def many_rows(rng):
    """The covariance of up to a million rows, with even noise or not."""
    n, p = whole(rng, 2000, 1e6), whole(rng, 8, 100)
    d = rng.integers(0, min(p // 2, 60), endpoint=True)
    axes = np.linalg.qr(rng.normal(size=(p, d)))[0]
    spikes = np.sqrt(p / n) * log_uniform(rng, 2, 100) * log_uniform(rng, 1, 100, d)
    levels = rng.lognormal(0, rng.choice([0, 0.4]), p)
    truth = (axes * spikes @ axes.T + np.eye(p)) * np.outer(levels, levels)
    covariance = wishart.rvs(n - 1, truth / (n - 1), random_state=rng)
    return Labelled(covariance, {"scale": bool(rng.random() < 0.3)}, [d], d, n_samples=n)


def nearly_full(rng):
    """Components in all but a few directions; now and then those are dead channels."""
    p = whole(rng, 5, 64)
    n, d = int(p * log_uniform(rng, 4, 100)), p - rng.integers(1, min(p - 2, 9))
    spikes = log_uniform(rng, 8, 300) * log_uniform(rng, 1, rng.choice([1, 1.5, 10]), d)
    if rng.random() < 0.2 and p - d > 2:
        return rng.normal(size=(n, p)) * np.sqrt(np.r_[spikes, np.ones(p - d)]), d
    return spiked(n, p, spikes, seed=rng), d


def few_measurements(rng):
    """Two to four groups in a few correlated measurements, whose own variances fall steeply."""
    p = whole(rng, 4, 11)
    d, n = rng.integers(1, min(p - 2, 3), endpoint=True), whole(rng, 40, 600)
    within = np.exp(-np.cumsum(rng.exponential(log_uniform(rng, 0.3, 1.2), p)))
    corners = np.linalg.svd(np.eye(d + 1) - 1 / (d + 1))[0][:, :d] * np.sqrt(d + 1)
    between = within[0] * log_uniform(rng, 2.5, 12) * log_uniform(rng, 1, 10, d)
    turn, axes = (np.linalg.qr(rng.normal(size=(side, d)))[0] for side in (d, p))
    means = corners @ turn * np.sqrt(between) @ axes.T
    X = means[rng.integers(d + 1, size=n)] + spiked(n, p, within, noise_sd=0, seed=rng)
    return X, d, {"scale": bool(rng.integers(2))}


def tiny(rng):
    """Two to six eigenvalues, which leave no room for a floor. Each column loads on each factor."""
    m = whole(rng, 2, 6)
    n, p = m + whole(rng, 2, rng.choice([30, 3000])), m
    if rng.random() < 0.25:
        n, p = m + 1, m + whole(rng, 1, 40)
    d = 0 if rng.random() < 0.3 else whole(rng, 1, max(m - 2, 1))
    loadings = rng.choice([-1, 1], (d, p)) * rng.uniform(0.5, 1.5, (d, p))
    signal = rng.normal(size=(n, d)) @ loadings * log_uniform(rng, 0.5 + 3 / n**0.5, 10)
    return signal + rng.normal(size=(n, p)), d


def in_any_units(rng):
    X, d = tiny(rng)
    levels = rng.lognormal(0, rng.choice([0, 0.4, 1]), X.shape[1])
    return X * levels, d, {"scale": bool(rng.random() < 0.4)}


def eigenvalues(rng):
    X, d = EVEN(rng)[:2]
    return Labelled(X, {"noise": "equal"}, [d], d, only_eigenvalues=True)


def later_step(rng):
    """Steep, uneven drops, of which the last clear one ends the components."""
    n, p = any_shape(rng, 10)
    d = rng.integers(2, min(min(n, p) // 2, 7), endpoint=True)
    tail = np.exp(-np.cumsum(rng.exponential(1.5, min(n, p) - d) / np.arange(2, min(n, p) - d + 2)))
    drops = np.r_[log_uniform(rng, 10, 100), log_uniform(rng, 1.5, 600, d - 1)]
    return spiked(n, p, np.r_[tail[0] * drops.cumprod(), tail], noise_sd=0, seed=rng), d


def noisy_ends(rng):
    """Spectra whose first and last channels hold only noise, and more of it than the others."""
    X, d, _ = any_of(FIELDS["spectra"], FAILURES["instrument"])(rng)
    level = np.linalg.svd(X - X.mean(axis=0), compute_uv=False)[d - 1] / np.sqrt(len(X))
    ends = rng.normal(size=(2, len(X), whole(rng, 2, max(X.shape[1] // 10, 3))))
    ends *= level * log_uniform(rng, 0.05, 0.5) * rng.random(ends.shape[2])
    return np.hstack([ends[0], X, ends[1]]), d


def many_scales(rng):
    """Several questionnaires side by side."""
    parts = [FAILURES["survey"](rng)[:2] for _ in range(rng.integers(3, 8))]
    n, p = min(len(X) for X, _ in parts), sum(X.shape[1] for X, _ in parts)
    if n < 1.5 * p or p > 260:
        return many_scales(rng)
    return np.hstack([X[:n] for X, _ in parts]), sum(d for _, d in parts), {"scale": True}


def raw_genotypes(rng):
    X, d, options = any_of(FIELDS["genotypes"], FAILURES["relatives"])(rng)
    return with_gaps(Labelled(X[:, :600], options, [d], None), rng)


def ratings(rng):
    X, d, _ = any_of(FIELDS["questionnaire"], FAILURES["survey"])(rng)
    return (X, d) if X.shape[1] < 60 and len(X) < 4000 else ratings(rng)


def thin_counts(rng):
    X, d, _ = FIELDS["counts"](rng)
    if rng.random() < 0.15:
        return rng.poisson(X.mean(axis=0) * log_uniform(rng, 0.03, 1), X.shape), 0
    return rng.binomial(X.astype(int), log_uniform(rng, 0.1, 3).clip(max=1)), d


COLOURED = any_of(FAMILIES["coloured"], FAMILIES["uneven"], FAMILIES["white"], strong)
SHARED = any_of(FIELDS["panel"], FIELDS["panel"], filtered_spectra, COLOURED, FIELDS["genotypes"])
EVEN = any_of(FAMILIES["white"], FAMILIES["paper"], strong, tiny)
WITHOUT_MINOR = any_of(
    strong, FAILURES["nothing"], FAILURES["planted"], FAMILIES["coloured"], FAMILIES["white"]
)
WITH_MINOR = any_of(FAILURES["survey"], FAILURES["relatives"])
# Each design, with its share of the simulations.
DESIGNS = {
    "paper": (plain(FAMILIES["paper"]), 14),
    "white": (plain(FAMILIES["white"]), 12),
    "coloured": (plain(FAMILIES["coloured"]), 8),
    "uneven": (plain(FAMILIES["uneven"]), 4),
    "linked": (plain(FAMILIES["linked"]), 1),
    "crowded": (plain(FAMILIES["crowded"]), 3),
    "small": (plain(FAMILIES["small"]), 3),
    "steep": (plain(FAMILIES["steep"]), 2),
    "dominant": (plain(dominant), 2.5),
    "thin counts": (plain(thin_counts), 2),
    "strong": (plain(strong), 5),
    "fading": (plain(FAMILIES["fading"], True), 1),
    "tiered": (two_tiers, 3.5),
    "added noise": (added_noise, 2.5),
    "questionnaire": (plain(FIELDS["questionnaire"], True), 16),
    "panel": (plain(FIELDS["panel"]), 16),
    "counts": (plain(FIELDS["counts"]), 8),
    "genotypes": (plain(FIELDS["genotypes"]), 8),
    "spectra": (plain(FIELDS["spectra"], True), 7),
    "patches": (plain(FIELDS["patches"]), 5),
    "filtered": (plain(filtered_spectra), 1),
    "interpolated": (plain(interpolated), 0.5),
    "confined": (plain(partial(confined, WITHOUT_MINOR)), 2),
    "confined, with minor": (plain(partial(confined, WITH_MINOR), True), 1),
    "quiet tail": (plain(quiet_tail), 6),
    "near copy": (near_copy, 4),
    "rare events": (plain(rare_events), 1.5),
    "alleles": (alleles, 2),
    "nothing": (plain(FAILURES["nothing"]), 5),
    "planted": (plain(FAILURES["planted"]), 3),
    "many": (plain(FAILURES["many"]), 3),
    "flawed": (plain(FAILURES["flawed"]), 4),
    "axes": (plain(FAILURES["axes"]), 3),
    "survey": (plain(FAILURES["survey"], True), 10),
    "relatives": (plain(FAILURES["relatives"], True), 5),
    "tissues": (plain(FAILURES["tissues"], True), 3),
    "instrument": (plain(FAILURES["instrument"], True), 4),
    "complex": (plain(complex_valued, scale=False), 1.5),
    "known": (known, 2),
    "matrix": (matrix, 1.5),
    "many rows": (many_rows, 2),
    "nearly full": (plain(nearly_full), 3),
    "few measurements": (plain(few_measurements, True), 5),
    "later step": (plain(later_step, True), 1.5),
    "noisy ends": (plain(noisy_ends, True), 1.5),
    "many scales": (plain(many_scales, True), 1.5),
    "raw genotypes": (raw_genotypes, 1),
    "tiny": (plain(in_any_units), 10),
    "as eigenvalues": (eigenvalues, 4),
    "as equal": (plain(EVEN, noise="equal"), 4),
    "as counts": (plain(thin_counts, noise="counts"), 1.5),
    "kinds of cells": (plain(kinds_of_cells, noise="counts"), 1.5),
    "many faint": (plain(many_faint), 2),
    "as ordinal": (plain(ratings, True, noise="ordinal"), 1.5),
    "as unequal": (plain(any_of(COLOURED, FIELDS["questionnaire"]), noise="unequal"), 1.5),
    "as rows": (plain(COLOURED, noise="rows"), 0.7),
    "as neighbours": (plain(SHARED, noise="neighbours"), 3),
}
