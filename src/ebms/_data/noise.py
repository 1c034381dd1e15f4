"""Score a spectrum against white noise, and equalise the columns' noise where that helps."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import _core
from .._typing import Bools, Floats, Ints
from .source import RowSource, Source
from .spectrum import Spectrum, column_weights, measure

WHITE = 2.0  # sphericity score below which a remainder passes for white noise
COLOURED = 3.0  # and above which it is worth trying to equalise
CLEAR_GAP = 5.4


class Scored(NamedTuple):
    spectrum: Spectrum
    scores: Floats  # (B, 4, m): log W, T, J and G for each candidate
    equalised: Bools


def scores_at(scores: Floats, dims: Ints) -> Floats:
    """The four scores of one candidate for each data set, shape (4, B)."""
    return scores[np.arange(len(dims)), :, dims].T


def score(source: Source, spectrum: Spectrum, noise: str) -> Scored:
    if noise == "unequal":
        spectrum = measure(source, equalising_weights(source))
    scores = _core.window(spectrum.values, source.dof, source.p)
    equalised = np.full(len(scores), noise == "unequal")
    if noise != "auto":
        return Scored(spectrum, scores, equalised)

    # A clear gap above a long, white remainder is left alone: equalising would erase
    # components that lie along the axes.
    mode = scores[:, 0].argmax(axis=1)
    _, _, sphericity, gap = scores_at(scores, mode)
    crowded = 2 * mode > source.size
    unsettled = ((sphericity > COLOURED) | ((gap < CLEAR_GAP) & (mode > 1)) | crowded).nonzero()[0]
    if len(unsettled) == 0:
        return Scored(spectrum, scores, equalised)

    doubtful = source.take(unsettled)
    trial = measure(doubtful, equalising_weights(doubtful))
    trial_scores = _core.window(trial.values, source.dof, source.p)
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
    return np.asarray(whiter | simpler | far_simpler)


def equalising_weights(source: Source) -> Floats:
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
        leverage = np.einsum("bjk,bjk,bk->bj", vectors, vectors, values / (values + ridge))
    else:
        basis = np.ascontiguousarray(
            vectors.transpose(0, 2, 1) / np.sqrt(values + ridge)[..., None]
        )
        leverage = np.concatenate(source.project(weight, basis, _squared_lengths), axis=1)
    leverage = np.clip(leverage, 1e-12, 1 - 1e-12)
    return np.asarray(weight * np.sqrt((1 - leverage) / leverage))


def _squared_lengths(scores: Floats, lag: Floats) -> Floats:
    return np.asarray(np.einsum("bki,bki->bi", scores, scores))
