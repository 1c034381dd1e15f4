"""Fill gaps so that the spectrum looks like that of the complete data.

The gaps are regressed on the rest of their row, and the covariance is estimated again, until it
settles: an EM algorithm. This needs no rank, and keeps totals exact. A best guess has no noise,
which would distort the small eigenvalues by which the noise is known, so in the last round each
gap is drawn from its normal distribution. In wide data, rows and columns change places.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from ... import _core
from ..._base import parallel
from ..._base.table import difference
from ..._base.typing import Bools, Floats

FLOOR = 1e-14  # of the first eigenvalue, below which a covariance matrix has no digits
DETERMINED = 1e-9  # beside an exact relation, a smaller conditional variance is the floor's own
SETTLED = 0.15  # a change in the log determinant
STILL, EXACT = 0.003, 1e-23  # a place's mean squared step: over its noise; where it has none
MOST_ROUNDS = 200
MOST_UNEVEN = 100  # ratio of a weight, or a level, to the usual one
FARTHEST = 10  # deviations of a guess, beyond the sqrt(n) that complete data can reach
LEAST_SAY = 0.01  # without noise, a level is only the error of the guesses, and must not mute
CELLS_AT_ONCE = 2**17


class Filling(NamedTuple):
    """Each array starts with the stack's axis. There are n lines of p places, and n >= p."""

    lines: Floats  # standardised, with the latest guesses in their gaps
    gaps: Bools
    freedom: Floats  # (B, n): of each line's residual
    shares: Floats  # (B, p): of each place's cells that are gaps
    seeds: Any  # (B, n)
    place_seeds: Any  # (B, p)
    levels: Floats  # (B, n): each line's noise, relative to the others'
    unseen: Floats  # (B, p): the variance that a guess lacks
    weights: Floats  # (B, p): they even out the places' noise
    bar: Floats  # (B, 1): a share of the first eigenvalue that wrong guesses could explain
    volume: Floats  # (B,): the latest log determinant, or infinity while the guesses still move


class Law(NamedTuple):
    """The normal law of a line. root root' / unit is its precision, weakest directions first."""

    root: Floats
    unit: Floats  # (B, 1)
    quiet: Bools  # (B, directions): those by which noise is measured
    weights: Floats  # for the next round
    volume: Floats
    sharpest: Floats  # (B,): a gap of greater precision follows from an exact relation
    withheld: Bools  # (B,): whether a component waits for the bar to fall


def impute(stack: Floats, centred: bool) -> Floats:
    """Every row and every column of each matrix must have an observed cell."""
    gaps, (count, n, p) = np.isnan(stack), stack.shape
    tall = n - centred >= p
    lines = np.empty((count, n, p) if tall else (count, p, n))
    cells, holes = (lines, gaps) if tall else (lines.swapaxes(1, 2), gaps.swapaxes(1, 2))
    origin, unit = _standardise(stack, gaps, centred, cells)
    freedom = (lines.shape[2] - holes.sum(axis=2) - (centred and not tall)) * lines.any(axis=2)
    shares, varies = holes.mean(axis=1), lines.any(axis=1) * 1.0
    levels, weights, volume = np.ones(freedom.shape), np.ones(shares.shape), np.full(count, np.inf)
    start: Any = levels, varies, weights, _rate(shares), volume
    fit = Filling(lines, holes, freedom, shares, *_seeds(lines), *start)
    moving = np.arange(count)
    for turn in range(MOST_ROUNDS):
        fit, done = _round(fit, centred, tall, turn)
        if done.any() and fit.lines is not lines:
            lines[moving[done]] = fit.lines[done]
        if done.all():
            break
        if done.any():
            moving, fit = moving[~done], Filling._make(field[~done] for field in fit)
    cells *= unit
    cells += origin
    np.copyto(cells, stack, where=~gaps)
    return np.ascontiguousarray(cells)


def _standardise(stack: Floats, gaps: Bools, centred: bool, out: Floats) -> tuple[Floats, Floats]:
    """Writes (stack - origin) / unit, with 0 in the gaps and no column skewed to the left."""
    low, high = np.fmin.reduce(stack, 1, keepdims=True), np.fmax.reduce(stack, 1, keepdims=True)
    origin, seen = (low / 2 + high / 2) * centred, stack.shape[1] - gaps.sum(axis=1, keepdims=True)
    unit = np.maximum(high - origin, origin - low)  # first to this, so that no square overflows
    difference(stack, origin, out)
    np.copyto(out, 0, where=gaps)
    out /= np.where(unit > 0, unit, 1)
    mean = out.sum(axis=1, keepdims=True) / seen * centred
    np.subtract(out, mean, out=out, where=~gaps)
    spread = np.sqrt(np.einsum("bij,bij->bj", out, out)[:, None] / seen)
    spread[np.einsum("bij,bij,bij->bj", out, out, out)[:, None] < -1e-6] *= -1
    out /= np.where(unit > 0, spread, 1)
    return origin + unit * mean, unit * spread


def _rate(shares: Floats) -> Floats:
    """About the share of the guesses' error that outlasts a round."""
    return np.asarray(np.minimum(0.1 + shares.max(axis=1, keepdims=True), 0.7))


def _spans(lines: Floats) -> Iterator[slice]:
    step = max(CELLS_AT_ONCE // lines.shape[2], 256)
    for start in range(0, lines.shape[1], step):
        parallel.stop_if_interrupted()
        yield slice(start, start + step)


def _round(fit: Filling, centred: bool, tall: bool, turn: int) -> tuple[Filling, Bools]:
    """New guesses, in place; or draws, in the matrices that are done."""
    z, (count, n, p), by_place = fit.lines, fit.lines.shape, centred and tall
    # Standardising the columns of wide data leaves some far noisier than others. The noisiest can
    # be all noise, of variance 1, which bounds how far a line is weighted down.
    usual_noise = fit.unseen.mean(axis=1, keepdims=True).clip(LEAST_SAY, 1)
    say = np.ones((count, n)) if tall else (fit.levels**-2).clip(usual_noise, 1)
    say /= say.mean(axis=1, keepdims=True)
    mean = say[:, None] @ z * (by_place / n)
    z -= mean
    scatter = sum((z[:, s] * say[:, s, None]).swapaxes(1, 2) @ z[:, s] for s in _spans(z))
    covariance = scatter / (n - by_place) + np.eye(p) * (fit.shares * fit.unseen)[:, None]
    law = _law(covariance, fit, n - by_place, centred and not tall)
    rate = _rate(fit.shares)
    done = abs(law.volume - fit.volume) < SETTLED * (1 - rate[:, 0]) ** 2
    done = (done & ~law.withheld) | (turn == MOST_ROUNDS - 1)
    precision = law.root @ law.root.swapaxes(1, 2)
    usual = (fit.levels**2 * say).mean(axis=1, keepdims=True)
    noise = fit.levels * np.sqrt(law.unit / usual) * done[:, None]
    # Going beyond the new guess saves rounds.
    beyond = (fit.shares.max(axis=1).clip(max=0.6) * ~done * (turn > 0))[:, None, None]
    change, distances = np.zeros((count, p)), np.empty((count, n))
    for span in _spans(z):
        new, gaps = z[:, span].copy(), fit.gaps[:, span].view(np.uint8)
        draws = noise[:, span], fit.seeds[:, span], fit.place_seeds, _normals()
        _core.draw_gaps(new, gaps, precision, *draws, law.sharpest)
        if done.all():
            z[:, span] = new
            continue
        step = new - z[:, span]
        z[:, span] = new + beyond * step
        change += (say[:, None, span] @ np.square(step, out=step))[:, 0]
        distances[:, span] = ((new @ law.root) ** 2 @ (1.0 * law.quiet[..., None]))[..., 0]
    z += mean
    np.clip(z, -FARTHEST - n**0.5, FARTHEST + n**0.5, out=z)
    if done.all():
        return fit, done
    error = (change * fit.weights**2).sum(axis=1, keepdims=True) / n / law.unit
    unseen = law.unit / precision.diagonal(0, 1, 2)
    still = change / n < np.where(unseen * law.sharpest[:, None] > law.unit, STILL * unseen, EXACT)
    freedom = fit.freedom - (~law.quiet).sum(axis=1, keepdims=True)
    least = freedom * law.unit / MOST_UNEVEN**2  # lines without noise are all alike
    return fit._replace(
        levels=_levels(np.maximum(distances, least), freedom),
        unseen=unseen,
        weights=law.weights,
        # The bar falls more slowly than the error: a false component, once let in, feeds itself.
        bar=np.clip(error / (1 - rate) ** 2, fit.bar * rate, fit.bar),
        volume=np.where(still.all(axis=1), law.volume, np.inf),
    ), done


def _law(covariance: Floats, fit: Filling, dof: int, any_level: bool) -> Law:
    """Eigenvalues that noise explains are pooled. So are those below the bar, which the errors of
    the guesses would otherwise keep alive. With `any_level`, each line has its own mean."""
    weights = fit.weights
    weighted = covariance * weights[:, None] * weights[..., None]
    if any_level:  # set that direction apart, above all the others
        level = weights[..., None] / np.linalg.norm(weights, axis=1)[:, None, None]
        along, total = weighted @ level, np.trace(weighted, 0, 1, 2)[:, None, None] + 1e-300
        along -= level * ((along * level).sum(axis=1, keepdims=True) / 2 + total)
        weighted -= along * level.swapaxes(1, 2) + level * along.swapaxes(1, 2)
    p = weights.shape[1] - any_level
    values, vectors = (part[..., :p] for part in np.linalg.eigh(weighted))
    unit = values[:, -1:].clip(1e-200)
    values = np.maximum(values / unit, FLOOR)
    volume = np.log(values * unit).sum(axis=1) - 2 * np.log(weights).sum(axis=1)
    volume += any_level * np.log((weights**2).sum(axis=1))

    left = np.arange(1, p + 1)
    rows = dof - p + left
    noise = values.cumsum(axis=1) / left / rows
    clear = values > noise * (np.sqrt(left) + np.sqrt(rows)) ** 2
    clear = np.logical_or.accumulate(clear, axis=1)
    flat = ~clear | (values < fit.bar)
    withheld = (clear & flat).any(axis=1, keepdims=True)
    floor = np.take_along_axis(noise, flat.sum(axis=1, keepdims=True) - 1, 1) * dof
    shrunk = _shrunk(values, dof)
    variances = np.where(flat, floor, np.maximum(shrunk, floor))
    # Among few places a component can hide under the edge of the noise, so pool only in part.
    variances *= (shrunk / variances) ** (~withheld * (1 - p / dof) ** 2 / (1 + (p / 12) ** 4))
    root = vectors * weights[..., None] / np.sqrt(variances)[:, None]

    squares = vectors**2 * flat[:, None]
    own = ((squares @ values[..., None])[..., 0] + 1e-3 * floor) / (squares.sum(axis=2) + 1e-3)
    # A few directions say little about a place's noise. Below the bar it may be the guesses'.
    trust = np.minimum(2 * flat.mean(axis=1, keepdims=True), 1) ** 2
    own += (100 * FLOOR + fit.bar / 1000) * weights**2
    # Not `**`, which takes a lone exponent of 1/2 as a root: one item would round unlike a stack.
    weights = weights * np.exp(-trust / 2 * np.log(own))
    weights = np.minimum(weights / np.median(weights, axis=1, keepdims=True), MOST_UNEVEN)
    sharpest = 1 / np.where(values[:, 0] > FLOOR, FLOOR**2, DETERMINED)
    return Law(root, unit, flat | (2 * left <= p), weights, volume, sharpest, withheld[:, 0])


def _shrunk(values: Floats, dof: int) -> Floats:
    """The population's variance along each sample axis (Ledoit and Wolf 2022)."""
    p = values.shape[1]
    ratio = p / dof
    width, apart = (ratio**2 / p) ** 0.35, 1 - values[:, None] / values[..., None]
    kernel = 1 / (apart**2 + width**2)
    real, imaginary = (apart * kernel).mean(axis=2), width * kernel.mean(axis=2)
    return np.asarray(values / ((1 - ratio + ratio * real) ** 2 + (ratio * imaginary) ** 2))


def _levels(distances: Floats, freedom: Floats) -> Floats:
    """Each line's own, drawn towards 1 as far as chance explains how they differ."""
    known = (freedom > 2) & (distances > 0)
    chance, count = 2 / np.maximum(freedom, 1), known.sum(axis=1, keepdims=True).clip(1)
    logs = np.log(np.where(known, distances * chance, 1)) + chance / 2
    logs -= (known * logs).sum(axis=1, keepdims=True) / count
    excess = known * (logs**2 - chance * (1 + chance / 2))
    between = excess.sum(axis=1, keepdims=True).clip(0) / count
    levels = np.exp(known * logs * between / (between + chance) / 2)
    return np.asarray(levels.clip(1 / MOST_UNEVEN, MOST_UNEVEN))


def _seeds(lines: Floats) -> tuple[Any, Any]:
    """The data seed their own draws, so that their order and their units change nothing."""
    sizes = lines + 0.3
    np.abs(sizes, out=sizes)
    of_lines = (sizes @ np.sqrt(sizes.sum(axis=1))[..., None])[..., 0]
    of_places = (np.sqrt(of_lines)[:, None] @ sizes)[:, 0]
    of_lines = (sizes @ of_places[..., None] ** 0.25)[..., 0]
    return _hashed(of_lines, 0), _hashed(of_places, 1)


def _hashed(sums: Floats, stream: int) -> Any:
    """Odd numbers, whose products have random top bits. Single precision hides the order in which
    the sums were added up."""
    bits = sums.astype(np.float32).view(np.uint32).astype(np.uint64) + np.uint64(stream << 32)
    bits *= np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    return (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB) | np.uint64(1)


@cache
def _normals() -> Floats:
    shuffled = np.random.default_rng(0).permutation(_core.DRAWS)
    return np.asarray(ndtri((shuffled + 0.5) / _core.DRAWS))
