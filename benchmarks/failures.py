"""Simulations of what goes wrong in real data. Each gives data, their major count and options."""

import numpy as np
from corpus import spans, z_scores
from fields import largest
from scenarios import log_uniform
from scipy.ndimage import gaussian_filter1d

from ebms.simulate import spiked


def whole(rng, low, high):
    return int(log_uniform(rng, low, high + 1))


def sometimes(rng, chance, low, high):
    return rng.uniform(low, high) * (rng.random() < chance)


def independent_cells(rng, n, p):
    """Rare answers, thin counts, long tails, or a mixture of them by column."""
    rates = log_uniform(rng, 0.004, 0.5) * rng.lognormal(0, sometimes(rng, 0.6, 0, 1.5), p)
    kinds = [
        lambda: rng.random((n, p)) < rates.clip(max=0.5),
        lambda: rng.poisson(rates * rng.choice([1, 1, 30]), (n, p)),
        lambda: rng.standard_t(log_uniform(rng, 1.5, 8), (n, p)),
        lambda: rng.lognormal(0, rng.uniform(0.3, 1.8), (n, p)),
        lambda: rng.binomial(rng.choice([1, 2, 4, 6]), rng.uniform(0.03, 0.9, p), (n, p)),
        lambda: (rng.random((n, p)) < 5 * rates) * rng.gamma(3, size=(n, p)),
    ]
    first, second = (kinds[k]() for k in rng.integers(len(kinds), size=2))
    X = np.where(rng.random(p) < sometimes(rng, 0.2, 0, 0.5), second, first).astype(float)
    varies = np.ptp(X, axis=0) > 0
    return X[:, varies] if varies.mean() > 0.5 else independent_cells(rng, n, p)


def any_shape(rng, least=8):
    short = whole(rng, least, 250)
    long = min(int(short * log_uniform(rng, 1, rng.choice([6, 30, 120]))), 400_000 // short)
    return (long + 1, short) if rng.random() < 0.6 else (short + 1, long)


def nothing(rng):
    n, p = any_shape(rng, 4)
    X = independent_cells(rng, n, p) if rng.random() < 0.8 else rng.standard_normal((n, p))
    return X, 0, {"scale": bool(rng.integers(2))}


def planted(rng):
    """Clear components over those cells."""
    noise = z_scores(independent_cells(rng, *any_shape(rng)))
    (n, p), d = noise.shape, rng.integers(1, np.clip(min(noise.shape) // 4, 1, 7), endpoint=True)
    spikes = (np.sqrt(p / n) + p / n + 0.2) * log_uniform(rng, 3, 15) * log_uniform(rng, 1, 4, d)
    return noise + spiked(n, p, spikes, noise_sd=0, seed=rng), d, {}


def many(rng):
    """10 to 80 clear components, over even or uneven noise."""
    d = whole(rng, 10, 80)
    short = int(d * log_uniform(rng, 1.8, 5))
    long = min(int(short * log_uniform(rng, 1.1, 10)), 2000)
    n, p = (long, short) if rng.random() < 0.7 else (short, long)
    weakest = (1 + np.sqrt(p / n)) ** 2 * log_uniform(rng, 1.5, 40)
    spikes = weakest * log_uniform(rng, 1, log_uniform(rng, 1.1, 100), d)
    levels = rng.lognormal(0, sometimes(rng, 0.4, 0.1, 0.5), p)
    return spiked(n, p, spikes, noise_sd=levels, seed=rng), d, {"scale": bool(rng.random() < 0.3)}


def flawed(rng):
    """Clear components, and one flaw that an ordinary PCA would count as another."""
    (n, p), flaw = any_shape(rng), rng.integers(6)
    d = rng.integers(flaw < 3, min(min(n, p) // 3, 7), endpoint=True)
    edge = (1 + np.sqrt(p / n)) ** 2
    X = spiked(n, p, edge * log_uniform(rng, 2, 200) * log_uniform(rng, 1, 8, d), seed=rng)
    some = rng.choice([1, 1, 1, 2, 3])
    if flaw == 0:  # a total
        X[:, 0] = X[:, 1:].sum(axis=1) + log_uniform(rng, 0.01, 3) * rng.standard_normal(n)
    elif flaw == 1:  # a noisy column, which may as well be a component of its own
        X[:, 0] += np.sqrt(edge) * log_uniform(rng, 1.5, 10) * rng.standard_normal(n)
        d += rng.random() < 0.3
    elif flaw == 2:  # near-copies along the short side
        items = X if n < p else X.T
        items[:some] = items[-some:] + log_uniform(rng, 0.1, 1) * rng.standard_normal(
            items[:some].shape
        )
    elif flaw == 3:  # wild rows
        X[:some] += log_uniform(rng, 3, 100) * rng.standard_normal((some, p))
    elif flaw == 4:  # a row in other units, or shifted
        X[0] = X[0] * log_uniform(rng, 1, 100) + log_uniform(rng, 1, 30)
    else:  # wild cells
        X[range(some), range(some)] += np.sqrt(n * edge) * log_uniform(rng, 1, 300)
    return X, d, {"scale": bool(flaw != 1 and rng.random() < 0.3)}


def axes(rng):
    """Components that are single columns, over noise of one level."""
    p = whole(rng, 5, 60)
    d = rng.integers(1, min(0.6 * p, rng.choice([6, 40])), endpoint=True)
    n = int(p * log_uniform(rng, 1.3, 30)) + 8
    sizes = (
        (1 + np.sqrt(p / n)) * log_uniform(rng, 2, 8) * log_uniform(rng, 1, rng.choice([1, 2]), d)
    )
    return rng.standard_normal((n, p)) * np.r_[sizes, np.ones(p - d)], d, {}


def survey(rng):
    """Scales with facets, pairs of like items, reversed wording, careless answers and floors."""
    d = rng.integers(1, 11) if rng.random() < 0.25 else rng.integers(1, 6)
    d = whole(rng, 10, 30) if rng.random() < 0.06 else d
    lengths = (log_uniform(rng, 3, 30 / d**0.5) * rng.lognormal(0, 0.3, d)).clip(3).astype(int)
    trait = np.arange(d).repeat(lengths if d > 1 else lengths + 3)
    p = len(trait)
    n = whole(rng, max(150, 4 * p), max(3000, 5 * p))
    general = (rng.uniform(0.2, 0.9 if d < 11 else 0.6) + rng.normal(0, 0.15, d)).clip(0, 0.93)
    traits = general * rng.normal(size=(n, 1)) + np.sqrt(1 - general**2) * rng.normal(size=(n, d))
    if d > 2:
        traits = z_scores(traits + traits[:, rng.permutation(d)] * rng.uniform(0, 0.5, d))
    loadings = (
        rng.uniform(0.5, 0.85) + rng.normal(0, 0.06, d)[trait] + rng.normal(0, 0.1, p)
    ).clip(0.15, 0.93)
    own = rng.normal(size=(n, p))
    for size, chance in (rng.integers(3, 9), 0.5), (2, 0.8):  # facets, then pairs
        group = trait * p + np.arange(p) // size
        strength = sometimes(rng, chance, 0.3, 1.1) * rng.random(group.max() + 1) ** (4 / size)
        own += (
            strength[group] * rng.normal(size=(n, p))[:, np.unique(group, return_inverse=True)[1]]
        )
    fading = rng.normal(size=(20, p)) * rng.uniform(0.75, 0.95) ** np.arange(20)[:, None]
    own += rng.uniform(0.03, 0.28) * rng.normal(size=(n, 20)) @ fading
    keyed = np.where(rng.random(p) < sometimes(rng, 0.5, 0.2, 0.5), -1, 1)
    own += sometimes(rng, 0.6, 0.1, 0.6) * rng.normal(size=(n, 1)) * keyed
    cross = rng.normal(0, rng.uniform(0, 0.1), (d, p))
    X = z_scores(
        traits[:, trait] * loadings + traits @ cross + z_scores(own) * np.sqrt(1 - loadings**2)
    )
    X = X * keyed * rng.lognormal(0, sometimes(rng, 0.6, 0, 0.3), (n, 1))
    careless = rng.random(n) < sometimes(rng, 0.3, 0, 0.05)
    X[careless] = rng.normal(size=(careless.sum(), 1)) + 0.3 * rng.normal(size=(careless.sum(), p))
    if levels := rng.choice([0, 2, 2, 3, 4, 5, 5, 5, 7, 7]):
        ease = keyed * rng.normal(0, 0.5) + rng.normal(
            0, rng.uniform(0.1, 1.0 if levels == 2 else 0.6), p
        )
        X = np.digitize(X + ease.clip(-2, 2), np.linspace(-2, 2, levels + 1)[1:-1]).astype(float)
    X = X[:, np.ptp(X, axis=0) > 0]
    if not spans(traits, z_scores(X), d):
        return survey(rng)
    if rng.random() < 0.05:
        return np.c_[X, rng.integers(18, 80, n)], d, {"scale": True}
    return X, d, {"scale": bool(rng.random() < 0.9)}


def groups(rng, most):
    """Each row's group, and group means that split as a tree does."""
    count = rng.integers(2, most, endpoint=True) if rng.random() < 0.94 else whole(rng, 11, 25)
    sizes = (log_uniform(rng, 10, max(300 / count, 12)) * rng.uniform(0.4, 1, count)).astype(int)
    branches, depth = np.diag(rng.lognormal(0, rng.uniform(0.1, 0.6), count)), rng.uniform(0, 1.5)
    for _ in range(count - 2):
        start = rng.integers(count - 1)
        clade = (start <= np.arange(count)) & (np.arange(count) <= rng.integers(start + 1, count))
        branches = np.c_[branches, clade * depth * rng.exponential()]
    return np.arange(count).repeat(sizes.clip(5)), branches


def relatives(rng):
    """Genotypes of populations with families, local structure and linked markers."""
    (group, branches), p = groups(rng, rng.choice([4, 10])), whole(rng, 40, 2000)
    n, d = len(group), len(branches) - 1
    drift = log_uniform(rng, 0.15, 1.0) * branches @ rng.normal(size=(branches.shape[1], p))
    logits = rng.normal(0, rng.uniform(0.5, 1.8), p) + drift[group]
    for _ in range(rng.integers(0, 2 * d + 4)):  # a cline or a subpopulation within one group
        place = (
            rng.normal(size=n)
            if rng.random() < 0.5
            else 2.0 * (rng.random(n) < rng.uniform(0.1, 0.5))
        )
        logits += np.outer(
            place * (group == rng.integers(d + 1)),
            drift.std() * rng.uniform(0, 0.5) * rng.normal(size=p),
        )
    chances = rng.random((2, n, p))
    for _ in range(rng.poisson(sometimes(rng, 0.6, 0, n / 10))):
        first = rng.integers(n - 1)
        kin = chances[:, first : first + rng.choice([2, 2, 3, 4, 6])]
        kin[:] = np.where(rng.random(kin.shape) < rng.uniform(0.3, 0.8), kin[:, :1], kin)
    for _ in range(rng.poisson(sometimes(rng, 0.3, 0, n / 30))):  # two parents and their children
        family = np.flatnonzero(group == rng.integers(d + 1))
        family = rng.permutation(family)[: rng.integers(3, 8)]
        for child in family[2:]:
            chances[:, child] = np.where(rng.random((2, p)) < 0.5, *chances[:, family[:2]])
    linked = rng.random(p) < sometimes(rng, 0.4, 0, 0.6)
    chances = np.where(
        linked & (rng.random(chances.shape) < 0.8), chances[..., np.arange(p) // 4], chances
    )
    X = (chances < 1 / (1 + np.exp(-logits))).sum(axis=0, dtype=float)
    X, scale = X[:, np.abs(X.mean(axis=0) - 1) < 0.95], bool(rng.integers(2))
    X = X[:, np.ptp(X, axis=0) > 0]
    is_clear = X.shape[1] > 2 * d + 8 and spans(
        np.eye(d + 1)[group], z_scores(X) if scale else X, d
    )
    return (X, d, {"scale": scale}) if is_clear else relatives(rng)


def tissues(rng):
    """Expression in groups of samples, with batches, a long tail of pathways and uneven noise."""
    (group, branches), p = groups(rng, rng.choice([3, 7])), whole(rng, 200, 1500)
    n, d = len(group), len(branches) - 1
    effects = rng.standard_t(4, (branches.shape[1], p))
    X = log_uniform(rng, 0.2, 1.2) * (branches @ effects)[group]
    strengths = X.std() * log_uniform(rng, 0.1, 0.8) * np.arange(1, 31) ** -rng.uniform(0.3, 1)
    activity = (
        rng.standard_t(rng.uniform(3, 12), (n, 30)) * rng.lognormal(0, 0.5, (d + 1, 30))[group]
    )
    activity[:, rng.integers(5)] = rng.choice([-1, 1], n)  # a batch
    X += activity * strengths @ rng.standard_t(5, (30, p)) / 1.5
    X += rng.normal(size=(n, p)) * rng.lognormal(0, rng.uniform(0.05, 0.3), (n, 1))
    X *= rng.lognormal(0, rng.uniform(0.1, 0.5), p)
    if rng.random() < 0.4:
        means = rng.normal(rng.uniform(-3, 2), 1.5, p) + rng.normal(0, 0.5, (n, 1))
        counts = rng.poisson(np.exp((0.7 * X + means).clip(max=9)))
        totals = counts.sum(axis=1, keepdims=True).clip(1)
        X = np.log1p(counts / totals * np.median(totals))[:, np.count_nonzero(counts, axis=0) > 2]
    is_clear = X.shape[1] > 2 * d + 8 and spans(np.eye(d + 1)[group], X, d)
    return (X, d, {}) if is_clear else tissues(rng)


def instrument(rng):
    """Mixtures or reactions, under scatter, drift and a long tail of smooth artefacts."""
    n, p = whole(rng, 6, 400), whole(rng, 8, 600)
    d, x = min(1 + rng.binomial(5, 0.38), n - 3), np.linspace(0, 1, p)
    peaks = (
        (x - rng.random((5, d, 1))) / log_uniform(rng, 0.01, 0.3) / rng.uniform(0.5, 2, (5, d, 1))
    )
    pure = (rng.random((5, d, 1)) * np.exp(-(peaks**2))).sum(axis=0) + rng.uniform(0, 0.5)
    time = np.geomspace(0.01, 1, n)[:, None]
    amounts = rng.random((n, d)) if rng.random() < 0.5 else np.exp(-time * np.geomspace(2, 60, d))
    X = amounts * log_uniform(rng, 0.3, 1, d) @ pure
    weakest = largest(X, d - 1)
    if weakest < 1e-4 * largest(X):
        return instrument(rng)
    sizes = rng.exponential(log_uniform(rng, 0.2, 1.5), 25) / np.sqrt(np.arange(1, 26))
    shapes = gaussian_filter1d(rng.normal(size=(25, p)), p * log_uniform(rng, 0.005, 0.1))
    tail = rng.standard_t(5, (n, 25)) * np.exp(-sizes.cumsum()) @ shapes
    tail += (
        rng.random() ** 2
        * np.gradient(X, axis=1)
        * rng.normal(size=(n, 1))
        * tail.std()
        / np.gradient(X, axis=1).std()
    )
    noise = rng.normal(size=(n, p)) * np.sqrt(1 + sometimes(rng, 0.6, 0, 20) * X / X.max())
    noise = gaussian_filter1d(
        noise * rng.lognormal(0, rng.uniform(0, 0.3), (n, 1)), 1e-3 + sometimes(rng, 0.4, 0.3, 3)
    )
    share = rng.uniform(0.12, 0.92)
    return (
        X
        + weakest
        * share
        * (tail / largest(tail) + log_uniform(rng, 0.01, 1) * noise / largest(noise)),
        d,
        {},
    )


FAILURES = {
    draw.__name__: draw
    for draw in (nothing, planted, many, flawed, axes, survey, relatives, tissues, instrument)
}
