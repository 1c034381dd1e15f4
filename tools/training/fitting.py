"""Fit the curves: a conditional logit inside the mixture, by penalised maximum likelihood."""

import numpy as np
from scipy import sparse

from ebms._stages.step5_decide.features import FEATURES

from .table import spread_over

KNOTS = 6
TAIL = 0.01  # the share of values beyond each end knot
SIZES = 0, 1, 4, 15, 60, 400  # as a prior must, this curve goes on far beyond the true counts
# A large table has a thousand counts inside its noise, and hardly a true one. To outweigh their
# number, this feature's curve has knots all the way down, and only a share of the penalty.
IN_THE_NOISE = "equalised: noise starts here or later"
DEPTHS, LENIENCY = np.linspace(-6, 0, KNOTS), 0.03
SMOOTHING = 1e-4  # the weight of the penalty, beside examples whose weights add up to 1
REAL = 1 / 3  # the weight of all real cases; the simulations have the rest
UNCLEAR = 0.8  # the weight of a real case whose design does not show, beside a clear one


def knots_of(table):
    """From the simulations alone, so that no fold informs them."""
    rows = table.near_the_truth() & (table.fold[table.example] < 0)
    knots = {
        name: spread_over(values[rows], KNOTS, TAIL)
        for name, values in zip(FEATURES, table.features, strict=True)
    }
    knots["size of the count"] = np.log1p(SIZES)
    knots[IN_THE_NOISE] = DEPTHS
    return np.array(list(knots.values())).round(3)


def basis(table, knots):
    """(rows, features x knots): times the heights at the knots, this is each row's score."""
    place = np.array(
        [np.interp(x, at, range(KNOTS)) for x, at in zip(table.features, knots, strict=True)]
    ).T
    known, place = ~np.isnan(place), np.nan_to_num(place)
    left = np.minimum(place.astype(int), KNOTS - 2)
    shares = np.stack([left + 1 - place, place - left], axis=2) * known[..., None]
    columns = (left + KNOTS * np.arange(len(knots)))[..., None] + [0, 1]
    starts = np.arange(len(place) + 1) * shares[0].size
    matrix = sparse.csr_array((shares.ravel(), columns.ravel(), starts), (len(place), knots.size))
    matrix.eliminate_zeros()
    return matrix


def weights_of(table, left_out=None):
    real = table.fold >= 0
    weights = np.where(table.clear, 1, UNCLEAR) * (table.fold != left_out)
    return np.where(real, REAL / weights[real].sum(), (1 - REAL) / weights[~real].sum()) * weights


def penalty():
    """On the curves' bends, their slopes and, a little, their heights."""
    slopes, bends = np.diff(np.eye(KNOTS), axis=0), np.diff(np.eye(KNOTS), 2, axis=0)
    one = 2 * bends.T @ bends + slopes.T @ slopes + 0.05 * np.eye(KNOTS)
    shares = [LENIENCY if name == IN_THE_NOISE else 1 for name in FEATURES]
    return SMOOTHING * np.kron(np.diag(shares), one)


def learned_shares(table, scores, allowed=True):
    """Each example's probabilities by the curves, for all the counts that a row stands for."""
    starts = np.searchsorted(table.example, np.arange(len(table.free)))
    scores = np.where(allowed, scores, -np.inf)
    odds = table.stands_for * np.exp(scores - np.maximum.reduceat(scores, starts)[table.example])
    return odds / table.total(odds)[table.example]


def fit(table, design, weights, right, allowed=True):
    """The heights that make the `right` rows likeliest, by Fisher scoring from a start of zero."""
    rough = penalty()
    by_model = table.total(table.floor * right) + 1e-9

    def judged(heights):
        shares = learned_shares(table, design @ heights, allowed)
        by_curves = table.total(shares * right)
        chance = by_model + table.free * by_curves
        return heights @ rough @ heights / 2 - weights @ np.log(chance), shares, by_curves, chance

    heights = np.zeros(design.shape[1])
    loss, shares, by_curves, chance = judged(heights)
    for _ in range(40):
        pull = (weights * table.free / chance)[table.example]
        slope = design.T @ (pull * shares * (by_curves[table.example] - right)) + rough @ heights
        step = np.linalg.solve(information(table, design, shares, weights) + rough, slope)
        while (tried := judged(heights - step))[0] > loss:
            step /= 2
        heights, gain = heights - step, loss - tried[0]
        loss, shares, by_curves, chance = tried
        if gain < 2e-5:
            break
    return heights.reshape(-1, KNOTS)


def information(table, design, shares, weights):
    """The covariance of the design within each example. Rows of no weight are left out."""
    weights = weights * table.free
    rows = np.flatnonzero((shares > 0.003) & (weights[table.example] > 0))
    part, example = design[rows].astype(np.float32).toarray(), table.example[rows]
    share = shares[rows] / np.bincount(example, shares[rows])[example]
    means = sparse.csr_array((share.astype(np.float32), (example, np.arange(len(rows))))) @ part
    part = (part - means[example]) * np.sqrt(weights[example] * share, dtype=np.float32)[:, None]
    return part.T @ part


def fit_major(table, design, left_out=None):
    return fit(table, design, weights_of(table, left_out), table.major)


def fit_detectable(table, design):
    """Given the major count, among the counts from there upwards."""
    least = np.full(len(table.free), np.inf)
    np.minimum.at(least, table.example[table.major], table.count[table.major])
    allowed = table.count >= least[table.example]
    weights = weights_of(table) * table.total(table.detectable)
    return fit(table, design, weights, table.detectable, allowed)
