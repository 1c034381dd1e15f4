"""Take the difficulty factors out of the correlations of ratings.

A column with few values is taken as a normal variable cut at thresholds. By Mehler's formula, the
correlation of two such columns is a power series in that of their normal variables. Its first term
only attenuates, as noise would. The others make items of like difficulty form factors of their own.
"""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri

from .. import _core
from .._base.typing import Floats
from .._inputs.source import Levels


def linearised(gram: Floats, levels: Levels, dof: int) -> Floats:
    """From the Gram matrices of standardised columns. Only those of ratings change."""
    unit = gram.diagonal(0, 1, 2).mean(axis=1)[:, None, None]
    correlations = gram / unit
    _core.linearise(correlations, hermite_coefficients(levels), dof)
    return np.asarray(correlations * unit)


def hermite_coefficients(levels: Levels) -> Floats:
    """Of each standardised column as a function of its normal variable: (B, terms, p).

    Term k sums, over the thresholds t, the step in value times density(t) He_(k-1)(t) / sqrt(k!).
    """
    rated = levels.few & levels.ratings[:, None]
    most = int((levels.counts * rated[..., None]).any(axis=(0, 1)).sum())
    values, counts = (part[..., : max(most, 2)] for part in levels)
    shares = counts / counts.sum(axis=2, keepdims=True)
    values = np.nan_to_num(values - values[..., :1]) / np.nanmax(
        values - values[..., :1], 2, keepdims=True
    ).clip(1e-300)
    deviations = values - (shares * values).sum(axis=2, keepdims=True)
    spread = np.sqrt((shares * deviations**2).sum(axis=2, keepdims=True)).clip(1e-300)
    cuts = ndtri(shares.cumsum(axis=2)[..., :-1].clip(1e-15, 1 - 1e-15))
    steps = np.diff(values) * (counts[..., 1:] > 0) / spread
    term, before = steps * np.exp(-(cuts**2) / 2) / np.sqrt(2 * np.pi), 0 * cuts
    found = np.empty((len(values), _core.HERMITE_TERMS, values.shape[1]))
    for k in range(1, _core.HERMITE_TERMS + 1):
        found[:, k - 1] = np.where(rated, term.sum(axis=2) / k**0.5, k == 1)
        term, before = (cuts * term - (k - 1) ** 0.5 * before) / k**0.5, term
    return found
