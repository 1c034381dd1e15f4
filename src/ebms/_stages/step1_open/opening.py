"""Refuse what the shape and the options rule out, before any copy; then open the table."""

from dataclasses import replace

import numpy as np

from ..._base import arguments as check
from ..._base.table import Table, is_instance, is_sparse
from ..settings import Settings
from .complex import ComplexSource
from .convert import without_codes
from .covariance import CovarianceSource
from .dense import DenseSource
from .distributed import DaskSource
from .source import Source

MOST_ITEMS = 5000  # under noise="ordinal"
MOST_FILTERED = 2**24  # cells under noise="neighbours", which holds the filtered matrix in memory


def opened(table: Table, settings: Settings, workers: int) -> tuple[Source, Settings]:
    rows, p = table.values.shape[-2:]
    n = table.n_samples or rows
    if table.n_samples and rows != p:
        raise ValueError(f"cov has shape {(rows, p)}: pass a square matrix, or use select.")
    if table.n_samples and settings.noise in ("counts", "ordinal", "rows"):
        raise check.invalid("noise", settings.noise, "ebms.select, since that model needs the rows")
    check.check_enough(n, p, settings.center)
    if table.n_samples:
        check.check_summarised(n, p)
    settings.candidates(min(n - settings.center, p))
    settings.check_sizes(n, p)
    settings.check_order(table)
    if settings.noise == "ordinal" and p > MOST_ITEMS:
        raise check.invalid("noise", "ordinal", f"another model, or at most {MOST_ITEMS:,} items")
    if settings.noise == "neighbours" and n * p > MOST_FILTERED:
        raise check.invalid("noise", "neighbours", f"'auto' for more than {MOST_FILTERED:,} cells")
    source = open_source(without_codes(table, settings.na_values), settings.center, workers)
    _check_options(source, settings)
    # Equalising needs every eigenvalue. Without them, counts can still be evened out as counts.
    if source.truncated and settings.model == "auto":
        low, high = source.moments.low, source.moments.high
        if low.min() == 0 and not np.any(high % 1):
            settings = replace(settings, noise="counts")
    return source, settings


def _check_options(source: Source, settings: Settings) -> None:
    if source.complex and settings.sample_weight is not None:
        raise check.invalid("sample_weight", settings.sample_weight, "no weights with complex data")
    if (noise := settings.noise) in ("auto", "equal", "known"):
        return
    if source.complex and noise != "unequal":
        raise check.invalid("noise", noise, "'auto', 'equal' or 'unequal' for complex data")
    if source.truncated and noise != "counts":
        fix = "'auto', 'equal' or 'counts' for a sparse matrix this large"
        raise check.invalid("noise", noise, fix)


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
        return DaskSource(values, centred, table.epsilon)
    return DenseSource(values, centred, table.epsilon, workers)
