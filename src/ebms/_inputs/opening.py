"""Choose the source for a table."""

from __future__ import annotations

import numpy as np

from .._base import arguments as check
from .complex import ComplexSource
from .covariance import CovarianceSource
from .dense import DenseSource
from .source import Source
from .table import Table, is_instance, is_sparse


def open_source(table: Table, centred: bool, workers: int = 1) -> Source:
    values, (n, p) = table.values, table.values.shape[-2:]
    if table.n_samples:
        check.check_shape(p, p)
        matrices = values.toarray() if is_sparse(values) else np.asarray(values)
        matrices = matrices.astype(complex if values.dtype.kind == "c" else float).reshape(-1, p, p)
        return CovarianceSource(matrices, table.n_samples, centred, float(np.max(table.epsilon)))
    if is_sparse(values):
        if values.dtype.kind == "c":
            check.check_cells(n, p)
        elif 3 * values.nnz < 2 * n * p or min(n, p) > check.MAX_SHORT_SIDE:
            from .sparse import SparseSource

            check.check_sparse_shape(n, p)
            return SparseSource(values, centred, table.epsilon)
        values = values.toarray()  # if real, it takes no more room than it did
    check.check_shape(n, p)
    if values.dtype.kind == "c":
        return ComplexSource(values, centred, table.epsilon, workers)
    if is_instance(values, "dask.array", "Array"):
        from .distributed import DaskSource

        return DaskSource(values, centred, table.epsilon)
    return DenseSource(values, centred, table.epsilon, workers)
