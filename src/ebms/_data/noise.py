"""Score a spectrum against white noise, and equalise the columns' noise where that helps."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._stack import quantities
from .._typing import Bools, Floats, Ints
from .source import RowSource, Source
from .spectrum import GRAM_TRUSTED, Spectrum, column_shares, column_weights, measure

WHITE = 2.0  # sphericity score below which a remainder passes for white noise
COLOURED = 3.0  # and above which it is worth trying to equalise
CLEAR_GAP = 5.4
FACTOR_STEPS = 3


class Scored(NamedTuple):
    spectrum: Spectrum
    scores: Floats  # (B, 4, m): log W, T, J and G for each candidate
    equalised: Bools

    def at(self, dims: Ints | None = None) -> Any:
        """The quantities of `_core.digest_scores`."""
        return quantities(_core.digest_scores(self.scores, self.spectrum.values, dims))


def scores_at(scores: Floats, dims: Ints) -> Floats:
    """The four scores of one candidate for each data set, shape (4, B)."""
    return scores[np.arange(len(dims)), :, dims].T


def score(source: Source, spectrum: Spectrum, noise: str) -> Scored:
    if noise == "unequal":
        return _equalise(source)
    scores = _core.window(spectrum.values, source.dof, source.features)
    equalised = np.zeros(len(scores), dtype=bool)
    raw = Scored(spectrum, scores, equalised)
    # A clear gap above a long, white remainder is left alone: equalising would erase
    # components that lie along the axes.
    mode, _, _, _, sphericity, gap = raw.at()
    doubt = (sphericity > COLOURED) | ((gap < CLEAR_GAP) & (mode > 1)) | (2 * mode > source.size)
    if noise == "equal" or doubt is False or not np.any(doubt):
        return raw

    unsettled = np.flatnonzero(doubt)
    trial, trial_scores, _ = _equalise(source.take(unsettled))
    better = np.flatnonzero(_improves(scores[unsettled], trial_scores))
    if len(better):
        items = unsettled[better]
        equalised[items], scores[items] = True, trial_scores[better]
        spectrum = spectrum.replaced(items, trial.take(better))
    return Scored(spectrum, scores, equalised)


def _improves(raw: Floats, trial: Floats) -> Bools:
    mode, trial_mode, m = raw[:, 0].argmax(axis=1), trial[:, 0].argmax(axis=1), raw.shape[2]
    before, (_, _, after, gap) = scores_at(raw, mode)[2], scores_at(trial, trial_mode)
    whiter = (before > WHITE) & (after < np.maximum(before / 5, np.minimum(before / 2, 2 * WHITE)))
    # Columns in mixed units give each its own component, down to a few that look white by chance.
    crowded = 2 * mode > m
    remainder = np.isfinite(raw[:, 0]).sum(axis=1) - mode
    believable = (gap > CLEAR_GAP) | ((after < WHITE) & (remainder <= 3) & (3 * mode > 2 * m))
    far_simpler = crowded & (2 * trial_mode <= mode) & believable
    unmarked = (before > WHITE) | (scores_at(raw, mode)[3] < CLEAR_GAP)
    simpler = unmarked & (trial_mode <= mode - 2) & (after < WHITE)
    # Nor is a clear gap above nearly white noise given up for a little more whiteness.
    widest = _widest_gap(raw)
    _, _, remaining, width = scores_at(raw, widest)
    erases = (trial_mode < widest) & (width > CLEAR_GAP) & (remaining < 2 * COLOURED)
    return np.asarray(
        ((whiter | simpler) & ~erases) | (far_simpler & ~(erases & (2 * widest <= m)))
    )


def _widest_gap(scores: Floats) -> Ints:
    """Up to the window's mode."""
    reach = np.arange(scores.shape[2]) <= scores[:, 0].argmax(axis=1)[:, None]
    return np.asarray((scores[:, 3] * reach).argmax(axis=1))


def _equalise(source: Source) -> Scored:
    spectrum = measure(source, _dyson_weights(source))
    scores = _core.window(spectrum.values, source.dof, source.features)
    # The Dyson weights are biased where a few components carry much of a column. Where that leaves
    # the remainder coloured, take some steps of factor analysis, and keep them if they whiten it.
    mode = _widest_gap(scores)
    before = scores_at(scores, mode)[2]
    resolved = spectrum.values[:, -1] > GRAM_TRUSTED * spectrum.values[:, 0]
    # With few columns to spare, factor analysis can whiten anything.
    testable = (2 * mode < source.size) & ((source.p - mode) ** 2 >= 2 * (source.p + mode))
    rough = ((before > WHITE) & (mode > 0) & resolved & testable).nonzero()[0]
    if len(rough):
        part, refined = source.take(rough), spectrum.take(rough)
        for _ in range(FACTOR_STEPS):
            refined = measure(part, _residual_weights(part, refined, mode[rough]))
        new = _core.window(refined.values, source.dof, source.features)
        whitened = scores_at(new, mode[rough])[2] < np.maximum(before[rough] / 10, WHITE)
        better = (whitened & (new[:, 0].argmax(axis=1) <= mode[rough])).nonzero()[0]
        if len(better):
            scores[rough[better]] = new[better]
            spectrum = spectrum.replaced(rough[better], refined.take(better))
    return Scored(spectrum, scores, np.ones(len(scores), dtype=bool))


def _residual_weights(source: Source, spectrum: Spectrum, dims: Ints) -> Floats:
    leverage, explained = column_shares(source, spectrum, spectrum.axes(dims)).transpose(1, 0, 2)
    total = source.n * (source.moments.spread * spectrum.weight) ** 2
    room = np.ones_like(total)
    if source.features < source.p:  # a constraint takes up part of each column, too
        room = column_shares(source, spectrum, spectrum.axes(np.array([source.size])))[:, 0]
    variance = np.maximum(total - explained, 0) / np.maximum(room - leverage, 1e-6)
    relative = variance / variance.mean(axis=1, keepdims=True)
    return np.asarray(spectrum.weight / np.sqrt(np.clip(relative, 0.25, 4)))


def _dyson_weights(source: Source) -> Floats:
    """The Dyson equaliser of Landa and Kluger, applied to standardised columns.

    With eta the median singular value and h_j the ridge leverage of column j at eta^2,
    h_j / (1 - h_j) is proportional to that column's noise variance.
    """
    weight = column_weights(source, scale=True)
    values, vectors = np.linalg.eigh(source.gram(weight)[0])
    values = np.maximum(values, 0)
    ridge = np.median(np.sqrt(values[:, -source.size :]), axis=1, keepdims=True) ** 2
    ridge = np.maximum(ridge, 1e-12 * values[:, -1:])
    if source.tall or not isinstance(source, RowSource):
        # The directions of constraints say nothing about the noise.
        free = slice(source.p - source.features, None)
        shares = vectors[..., free] ** 2
        leverage = np.einsum("bjk,bk->bj", shares, (values / (values + ridge))[:, free])
        leverage /= shares.sum(axis=2)
    else:
        basis = np.ascontiguousarray(
            vectors.transpose(0, 2, 1) / np.sqrt(values + ridge)[..., None]
        )
        leverage = np.concatenate(source.project(weight, basis, _squared_lengths), axis=1)
    leverage = np.clip(leverage, 1e-12, 1 - 1e-12)
    return np.asarray(weight * np.sqrt((1 - leverage) / leverage))


def _squared_lengths(scores: Floats, lag: Floats) -> Floats:
    return np.asarray(np.einsum("bki,bki->bi", scores, scores))
