"""Fill gaps so that the spectrum looks like that of the complete data.

Refilling gaps from a low-rank fit inflates whatever the fit holds, so a rank, once tried, confirms
itself. Here each round looks instead at fit + residual / (share observed), whose expectation is the
signal whatever the fit was, and chooses the rank afresh.
"""

from __future__ import annotations

import numpy as np

from .. import _core
from .._typing import Floats
from .dense import DenseSource
from .noise import score
from .spectrum import column_weights, measure
from .table import DOUBLE_EPSILON

MOST_ROUNDS = 60
SETTLED = 0.01  # change in the fit, relative to the noise
ABOVE_EDGE = 2.0  # Tracy-Widom score


def impute(values: Floats, centred: bool) -> Floats:
    """Every row and column must have an observed cell."""
    low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
    completed = np.where(np.isnan(values), low, values)
    varying = np.flatnonzero(high > low)
    if len(varying) > 1:
        origin = low[varying] * centred
        z = values[:, varying] - origin
        unit = np.nanmax(np.abs(z), axis=0)
        completed[:, varying] = origin + unit.max() * _complete(z / unit.max(), centred)
    return completed


def _complete(z: Floats, centred: bool) -> Floats:
    seen = ~np.isnan(z)
    by_row, by_column = np.maximum(seen.mean(axis=1), 1 / z.shape[1]), seen.mean(axis=0)
    share = np.outer(by_row, by_column) / seen.mean()
    fit = np.zeros_like(z) + np.nanmean(z, axis=0) * centred
    residual = np.where(seen, z - fit, 0)
    for _ in range(MOST_ROUNDS):
        step = _signal(fit + residual / share, np.sqrt(share), centred) - fit
        fit += np.minimum(share, 1) * step  # a full step would overshoot where few cells are seen
        residual = np.where(seen, z - fit, 0)
        if np.all((step**2).sum(axis=0) <= SETTLED**2 * (residual**2).sum(axis=0)):
            break
    # The filled cells have no noise: the observed ones carry their share.
    return np.asarray(fit + residual / np.sqrt(share))


def _signal(y: Floats, evenness: Floats, centred: bool) -> Floats:
    """What stands above the noise, under Gavish and Donoho's (2017) shrinkage for squared error.

    Multiplying by `evenness`, which has rank one, gives every cell the same noise.
    """
    mean = np.average(y, axis=0, weights=evenness[:, 0] ** 2) * centred
    even = (y - mean) * evenness
    source = DenseSource(even, centred, DOUBLE_EPSILON)
    if source.moments.spread.min() < 1e-150:
        return y
    spectrum, scores, _ = score(source, measure(source, column_weights(source, False)), "auto")
    m, longer, values = source.size, max(source.dof, source.p), spectrum.values[0]
    above_edge = int(np.argmax(np.append(scores[0, 1, : 2 * m // 3], 0) < ABOVE_EDGE))
    rank = max(int(scores[0, 0].argmax()), above_edge)
    if rank == 0:
        return np.zeros_like(y) + mean
    variance = values[rank:].sum() / ((source.dof - rank) * (source.p - rank))
    ratio, relative = (m - rank) / (longer - rank), values[:rank] / (variance * (longer - rank))
    shrink = np.sqrt(np.maximum((relative - ratio - 1) ** 2 - 4 * ratio, 0)) / relative
    axes = _core.leading_vectors(spectrum.factors, spectrum.values, np.array([rank]), rank)[0]
    z = even * spectrum.weight
    signal = (z @ axes.T * shrink) @ axes if source.tall else (axes.T * shrink) @ (axes @ z)
    return np.asarray(mean + signal / (spectrum.weight * evenness))
