"""From a low-rank fit to whole matrices, which take the place of the residual."""

from __future__ import annotations

import numpy as np

from ..._base import parallel
from ..._inputs.dense import BLOCK_CELLS
from .draws import normals, seeds
from .factors import Factors, with_mean
from .growth import row_levels
from .observed import Observed, flip, spans, times


def exact(data: Observed, fit: Factors) -> None:
    """Without noise, the fit itself: it has an exact rank, which filled data would lack."""
    signal = np.matmul(fit.scores, flip(fit.axes / fit.weights[..., None]), out=data.residual)
    signal *= data.unit[:, None]
    signal += (data.origin + data.unit * fit.mean)[:, None]


def drawn(data: Observed, fit: Factors) -> None:
    """The gaps get the fit, a draw of its error in the scores and in the loadings, and noise."""
    signs = np.where((fit.axes**3).sum(axis=1, keepdims=True) < 0, -1, 1)
    scores, axes, means = fit.scores * signs, fit.axes * signs, int(data.centred)
    design = np.dstack([scores, np.ones((len(scores), data.n, means))])
    loadings = np.dstack([axes, (fit.mean * fit.weights)[..., None][..., :means]])
    data.subtract(design, loadings / fit.weights[..., None])
    levels = row_levels(data, fit)[..., None]

    squares = np.square(data.residual, out=data.residual)
    of_rows = times(squares, np.sqrt(1 / squares.sum(axis=1).clip(1e-300)))
    of_columns = times(flip(squares), np.sqrt(of_rows))
    rows, columns = seeds(times(squares, of_columns**0.25), 1)[..., None], seeds(of_columns, 2)
    streams = seeds(np.sqrt(np.arange(design.shape[2]) + np.pi), 3)
    of_scores = data.solve(axes, fit.ridge, normals(rows, streams[: fit.rank]), True, draw=True)
    lengths = np.linalg.norm(design, axis=1, keepdims=True)
    white = normals(columns[..., None], streams)
    of_loadings = data.solve(design / lengths, with_mean(data, fit.ridge), white, False, draw=True)
    left = np.dstack([design, of_scores * levels])
    right = flip(np.dstack([loadings + of_loadings / lengths, axes]))

    for span in spans(data.n, BLOCK_CELLS // 4 // columns.size + 1):
        parallel.checkpoint()
        cells = normals(rows[:, span], columns[:, None]) * levels[:, span] + left[:, span] @ right
        cells = data.origin[:, None] + cells * (data.unit / fit.weights)[:, None]
        data.residual[:, span] = np.where(data.gaps[:, span], cells, data.values[:, span])
