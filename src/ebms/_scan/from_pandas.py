"""The groups and windows of pandas, with their labels.

pandas has no public way to ask a grouped object for its labels, hence the private attributes.
"""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np

from .._inputs.convert import as_table
from .._inputs.table import Labels, is_instance
from .items import Skipped, Work, of_list, of_pairs
from .labelled import Names

WEIGHTED = "it weighs rows unequally. Use rolling() without win_type, or expanding()"
ONE_COLUMN = "it has one column. Select at least two, as in frame[['a', 'b']]"


def plan(data: Any, least: int, drops: bool) -> Work | None:
    def is_a(*kinds: str) -> bool:
        return any(is_instance(data, "pandas.api.typing", kind) for kind in kinds)

    windows, bins = is_a("Rolling", "Expanding"), is_a("Resampler")
    if is_a("ExponentialMovingWindow", "Window"):
        raise _refusal(data, WEIGHTED)
    if is_a("SeriesGroupBy") or ((windows or bins) and data.ndim == 1):
        raise _refusal(data, ONE_COLUMN)
    if (windows or bins or is_a("DataFrameGroupBy")) and vars(data).get("axis", 0) != 0:
        raise _refusal(data, "it runs along the columns. Transpose the frame")
    if windows:
        names = _window_names(data)
        return of_list(_windows(data, least, drops), len(names.keys or ()))._replace(
            names=names, windowed=True
        )
    if bins and "_groupby" in vars(data):
        names_of = [*data._groupby._grouper.names, data.ax.name]
        return of_pairs(_bins_of_groups(data), None, names_of)
    if bins or is_a("DataFrameGroupBy"):
        return of_pairs(_groups(data), None, data._grouper.names)
    return None


def _refusal(data: Any, reason: str) -> ValueError:
    return ValueError(f"This pandas {type(data).__name__} is not supported: {reason}.")


def _groups(data: Any) -> Iterator[tuple[Any, Any]]:
    """Without the columns that make the keys. An empty bin, as a weekend, is no failure."""
    by = vars(data).get("_timegrouper", data.keys)
    by = by if isinstance(by, list) else [by]
    used = [*data.exclusions, *(key.key for key in by if is_instance(key, "pandas", "Grouper"))]
    for key, rows in data:
        yield key, rows.drop(columns=used, errors="ignore") if len(rows) else Skipped()


def _bins_of_groups(data: Any) -> Iterator[tuple[Any, Any]]:
    for key, rows in _groups(data._groupby):
        if not isinstance(rows, Skipped):
            for start, part in _groups(rows.groupby(copy(data._timegrouper))):
                yield (*_parts(key), start), part


def _parts(key: Any) -> tuple[Any, ...]:
    return key if isinstance(key, tuple) else (key,)


def _window_names(data: Any) -> Names:
    index = data._on
    if "_grouper" not in vars(data):
        return Names.of_index(index[:: data.step])
    keys = [
        (*_parts(key), *_parts(label))
        for key, places in data._grouper.indices.items()
        for label in index[places]
    ]
    return Names(keys, (*data._grouper.names, *index.names))


def _windows(data: Any, least: int, drops: bool) -> Iterator[Any]:
    stated, like = data.min_periods is not None, None
    counted = isinstance(data.window, int | np.integer)
    least = max(least, data.min_periods if stated else data.window if counted else 1)
    for rows in data:
        if like is None:  # checks the columns, once for all the windows
            like = as_table(rows, "data")
            plain = all(isinstance(kind, np.dtype) and kind.kind in "iuf" for kind in rows.dtypes)
        if len(rows) < least:
            yield Skipped()
            continue
        if plain:
            table = like._replace(values=rows.to_numpy(float), rows=Labels("row", rows.index))
        else:
            table = as_table(rows, "data")
        too_few = drops and stated and (~np.isnan(table.values).any(axis=1)).sum() < least
        yield Skipped() if too_few else table
