"""Estimate the signal in each matrix of a stack, from its Gram matrix alone."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from .._base.typing import Bools, Floats, Ints
from .._cleaning.lost_rank import rounded_rank
from .._inputs.source import Size
from .._spectrum.cuts import COLOURED, weigh_cuts
from .._spectrum.laws import law
from .._spectrum.shrinkage import shrinkage
from .._spectrum.solver import solve

RESOLVED = 1e-12  # an eigenvalue below this share of the largest is rounding
NEGLIGIBLE = 1e-3  # a component with less gain is not worth its vector
ROOM_FOR_NOISE = 5  # dimensions


class Estimate(NamedTuple):
    gains: Floats  # (B, m): the factor for each singular value
    variance: Floats  # of the noise
    counts: Ints
    crowded: Bools  # whether too few dimensions are left to measure the noise


def estimate_signal(stack: Any) -> tuple[Estimate, Floats, Floats]:
    """Overwrites the (B, n, p) stack with its estimate.

    Also gives the share of the noise variance that passes into each row of it, shape (B, n); and
    for each variable the sum of squares that is not kept, in units of the noise variance, over
    what it would be on average if all variables had the same noise, shape (2, p).
    """
    _, n, p = stack.shape
    mean = np.full((1, n), 1 / n) @ stack
    stack -= mean
    z = stack if n > p else stack.swapaxes(1, 2)
    gram = z.swapaxes(1, 2).conj() @ z
    squares = gram.diagonal(0, 1, 2) if n > p else np.einsum("bij,bij->bj", stack.conj(), stack)
    unit = squares.real.sum(axis=1, keepdims=True) + 1e-300
    squares = squares.real / unit * (squares.real > n * (1e-14 * abs(mean[:, 0])) ** 2)
    gram /= unit[..., None]
    values, solver = _solve(gram)
    found = _estimate(values, n - 1, np.count_nonzero(squares, axis=1), gram.dtype.kind == "c")

    kept = np.count_nonzero(found.gains, axis=1)
    axes = solver(kept)
    gains, values = found.gains[:, None, : axes.shape[1]], values[:, None, : axes.shape[1]]
    scores = axes.conj() @ z.swapaxes(1, 2)
    long_side = abs(scores) ** 2 / (abs(values) * unit[..., None] + 1e-300).swapaxes(1, 2)
    by_row, by_column = (long_side, abs(axes) ** 2) if n > p else (abs(axes) ** 2, long_side)
    # Noise enters a row through the mean, through the components' profiles, and as its scores.
    passed = (1 / n + gains**2 @ by_row)[:, 0] + (gains**2).sum(axis=2) / p

    counted = (found.variance > 0)[:, None] & (squares > 0)
    left = (squares - ((gains > 0) * values @ by_column)[:, 0]) / (found.variance[:, None] + 1e-300)
    room = (1 - ((gains > 0) * 1.0 @ by_column)[:, 0]) * (n - 1 - kept[:, None])
    by_variable = np.sum([left, room], axis=1, where=counted)

    scores *= gains.swapaxes(1, 2)
    rows, columns = (scores, axes) if n > p else (axes, scores)
    np.matmul(rows.swapaxes(1, 2), columns, out=stack)
    stack += mean
    return found._replace(variance=found.variance * unit[:, 0]), passed, by_variable


def _solve(gram: Any) -> tuple[Floats, Callable[[Ints], Any]]:
    """The eigenvalues, and what gives so many leading rows of V' (conjugated), for each matrix."""
    if gram.dtype.kind != "c":
        values, solver = solve(gram)
        return values, partial(solver.leading, values)
    values, vectors = (part[..., ::-1] for part in np.linalg.eigh(gram))
    return values, lambda counts: vectors[..., : max(counts.max(), 1)].swapaxes(1, 2).conj()


def _estimate(values: Floats, dof: int, varying: Ints, is_complex: bool) -> Estimate:
    """Constant or repeated variables and rows take up dimensions, which then hold no noise."""
    sizes, longer = np.minimum(varying, dof), np.maximum(varying, dof)
    ranks = np.minimum((values > RESOLVED * values[:, :1]).sum(axis=1), sizes)
    # A matrix that fills at most half of its dimensions has no noise, and stays as it is.
    gains = (np.arange(values.shape[1]) < ranks[:, None]).astype(float)
    found = Estimate(gains, np.zeros(len(values)), ranks.copy(), np.zeros(len(values), bool))

    def weigh(items: Bools) -> None:
        for m, length in set(zip(ranks[items].tolist(), longer[items].tolist(), strict=True)):
            alike = np.flatnonzero(items & (ranks == m) & (longer == length))
            part, gains[alike] = _weigh(values[alike, :m], length, is_complex), 0
            gains[alike, :m], found.variance[alike], found.counts[alike], found.crowded[alike] = (
                part
            )

    weigh((ranks > 1) & (2 * ranks > sizes))
    rounded = np.zeros(len(values), bool)  # such as a mean of the other variables
    for i in np.flatnonzero(found.crowded):
        size = Size(longer[i], longer[i], ranks[i], longer[i])
        if rank := rounded_rank(values[i, : ranks[i]], size, is_complex):
            ranks[i], rounded[i] = rank, True
    weigh(rounded)
    return found


def _weigh(values: Floats, dof: int, is_complex: bool) -> Estimate:
    """Whatever is not white noise must be kept, so none of it is put down to coloured noise."""
    m = values.shape[1]
    cuts = weigh_cuts(values, Size(dof, dof, m, dof), is_complex, only_white=True)
    posterior = cuts.posterior(slice(COLOURED)) / np.arange(1, m + 1)  # a prior with no scale
    posterior /= posterior.sum(axis=1, keepdims=True)
    used, expected = _noise_sums(dof, m)
    variance = (posterior * np.cumsum(values[:, ::-1], axis=1)[:, used - 1] / expected).sum(axis=1)
    present = 1 - np.cumsum(posterior, axis=1)
    counts = posterior.argmax(axis=1)
    gains = present * shrinkage(values, variance, dof, m)
    crowded = m - counts < max(ROOM_FOR_NOISE, m / 3)
    return Estimate(gains * (gains > NEGLIGIBLE), variance, counts, crowded)


@lru_cache(maxsize=512)
def _noise_sums(dof: int, m: int) -> tuple[Ints, Floats]:
    """For each count: how many of the last eigenvalues measure the noise, and their expected sum.

    Components too weak to detect lift the top of the noise, so its top quarter is not used. The sum
    is for unit variance.
    """
    left, rows = m - np.arange(m)[:, None], dof - np.arange(m)[:, None]
    _, values, shares = law(left / rows, steps=256)
    used, values, counts = left - left // 4, values[:, ::-1] * rows, shares[:, ::-1] * left
    below = np.clip(used - counts.cumsum(axis=1) + counts, 0, counts)
    return used[:, 0], (below * values).sum(axis=1)
