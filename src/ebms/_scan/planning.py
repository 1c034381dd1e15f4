"""Recognise what a scan was given."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any

import numpy as np

from .._base import arguments as check
from .._inputs.published import as_covariance
from .._inputs.table import Table, is_instance, is_sliceable, is_sparse
from .._settings import Settings
from . import from_pandas, from_xarray, items
from .items import Piece, Resumed, Work
from .labelled import as_grid, is_labelled
from .windows import axes_for


def plan(
    data: Any,
    cells: Sequence[Settings],
    *,
    window: Any = None,
    step: Any = 1,
    mask: Any = None,
    sample_dim: Any = None,
    feature_dim: Any = None,
) -> Work:
    least = 2 + any(cell.center for cell in cells)
    from_xr = any(kind.__module__.startswith("xarray.") for kind in type(data).__mro__)
    for name, dim in ("sample_dim", sample_dim), ("feature_dim", feature_dim):
        if dim is not None and not from_xr:
            raise check.invalid(name, dim, "it only with an xarray DataArray")
    if window is not None:
        if is_labelled(data) and sample_dim is not None:
            window, step, feature_dim = from_xarray.along(
                data, sample_dim, feature_dim, window, step
            )
        grid = as_grid(data, "data", feature_dim)
        window, step = grid.names.by_axis("window", window), grid.names.by_axis("step", step)
        work = items.of_windows(grid, axes_for(grid.values.shape[:-1], window, step), mask, least)
    elif mask is not None or np.any(step != 1):
        raise ValueError("step and mask apply to windows: give window=, or leave them out.")
    elif from_xr:
        work = from_xarray.plan(data, sample_dim, feature_dim, least)
    elif (
        known := from_pandas.plan(data, least, all(cell.missing == "drop" for cell in cells))
    ) is not None:
        work = known
    else:
        work = _plain(data)
    if work.windowed and work.item_shape is not None and work.item_shape[0] < least:
        raise ValueError(
            f"A window holds only {work.item_shape[0]} position(s): use a window, and an array, "
            f"with at least {least}."
        )
    return work


def _plain(data: Any) -> Work:
    if type(data).__module__.startswith("polars.") and "GroupBy" in type(data).__name__:
        fix = "frame.partition_by(keys, as_dict=True, include_key=False), or window="
        raise ValueError(f"A polars {type(data).__name__} is not supported: use {fix}.")
    if isinstance(data, Mapping) or is_instance(data, "pandas", "Series"):
        names = data.index.names if hasattr(data, "index") else ()
        return items.of_pairs(data.items(), len(data), names)
    if is_sliceable(data) and data.dtype.kind != "O" and not is_sparse(data):
        return items.of_stack(data)
    is_matrix = is_sparse(data) or hasattr(data, "columns")
    if is_matrix or isinstance(data, str | bytes) or not isinstance(data, Iterable):
        fix = "an array of shape (..., n, p), a list or mapping of matrices, or a pandas groupby"
        raise check.invalid("data", data, f"{fix}; for one matrix, window= or ebms.select")
    length = len(data) if isinstance(data, Sized) else None
    return items.of_list(data, length, copy=not isinstance(data, Sequence))


def is_one_matrix(data: Any) -> bool:
    is_rows = isinstance(data, list) and bool(data) and np.ndim(data[0]) == 1
    return is_rows or isinstance(data, Table) or ("shape" in dir(data) and len(data.shape) == 2)


def as_covariances(work: Work, n_samples: Any) -> Work:
    """The same items as covariance matrices. A mapping of sizes is matched with their keys."""
    if not isinstance(n_samples, Mapping) and not is_instance(n_samples, "pandas", "Series"):
        sizes = np.asarray(n_samples)
        if sizes.dtype.kind not in "iu" or (sizes < 2).any() or sizes.shape not in ((), work.shape):
            fix = f"a whole number of at least 2, or one for each matrix, in shape {work.shape}"
            raise check.invalid("n_samples", n_samples, fix)

    def table(place: int, matrix: Any) -> Table | ValueError:
        try:
            if isinstance(matrix, ValueError):
                return matrix
            if not hasattr(n_samples, "keys"):
                return as_covariance(matrix, sizes.flat[place % sizes.size])
            return as_covariance(
                matrix, n_samples.get(work.names.keys[place] if work.names.keys else place)
            )
        except ValueError as error:
            return error

    def pieces(resumed: Resumed) -> Iterator[Piece]:
        places = itertools.count()
        for piece in work.pieces(resumed):
            yield Piece([table(next(places), matrix) for matrix in piece.block])

    return work._replace(pieces=pieces, item_shape=None)
