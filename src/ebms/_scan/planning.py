"""Recognise what a scan was given."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import Any

import numpy as np

from .._base import arguments as check
from .._inputs.table import is_instance, is_sliceable, is_sparse
from .._settings import Settings
from . import from_pandas, from_xarray, items
from .items import Work
from .labelled import as_grid, is_labelled
from .windows import axes_for


def plan(
    data: Any,
    settings: Settings,
    *,
    window: Any,
    step: Any,
    mask: Any,
    sample_dim: Any,
    feature_dim: Any,
) -> Work:
    least = 2 + settings.center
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
    elif (known := from_pandas.plan(data, least, settings.missing == "drop")) is not None:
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
