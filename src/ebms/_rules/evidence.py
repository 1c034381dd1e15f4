"""The paper's evidence over a grid of phi. The loops are in _kernel/rule.c."""

from __future__ import annotations

import numpy as np

from .. import _core
from .._base import parallel
from .._base.typing import Floats

CELLS_PER_TASK = 2**17


def surface(
    nodes: Floats, zeros: int, p: int, phi: Floats, a: Floats, dims: Floats, workers: int | None
) -> Floats:
    out = np.empty(a.shape)
    phi, dims = np.ascontiguousarray(phi), np.ascontiguousarray(dims, dtype=float)
    step = CELLS_PER_TASK // max(len(dims), 1) + 1
    count = parallel.worker_count(workers)
    if len(phi) <= step:
        _core.evidence(nodes, zeros, p, phi, a, dims, out)
        return out

    def fill(start: int) -> None:
        rows = slice(start, start + step)
        _core.evidence(nodes, zeros, p, phi[rows], a[rows], dims, out[rows])

    with parallel.run(fill, range(0, len(phi), step), count) as done:
        list(done)
    return out
