"""Missing, infinite and overlarge cells."""

from __future__ import annotations

import numpy as np

from .._base import arguments as check
from .._base.typing import Bools
from .._inputs.dense import DenseSource
from .._inputs.source import RowSource
from .._inputs.table import Labels
from .draft import Draft
from .impute import impute
from .screen import LARGEST_VALUE, in_range

MOSTLY_MISSING = 0.4


def handle_gaps(data: Draft, source: RowSource, missing: str) -> None:
    _drop_or_fill(data, source, missing)
    if not in_range(data.source).all():
        raise _too_large(data.columns, ~in_range(data.source)[0])


def _too_large(columns: Labels, bad: Bools) -> ValueError:
    return ValueError(
        f"X has values beyond {LARGEST_VALUE:g} in {columns.describe(np.flatnonzero(bad))}: divide "
        "by a constant, which does not change the answer."
    )


def _drop_or_fill(data: Draft, source: RowSource, missing: str) -> None:
    by_row, by_column, infinite = source.gaps()
    if infinite.any():
        raise ValueError(
            f"X has {infinite.sum():,} infinite value(s), in "
            f"{data.columns.describe(np.flatnonzero(infinite))}: replace them, by NaN if they "
            "mean missing."
        )
    if (empty := by_column == source.n).any():
        data.set_aside("columns", np.flatnonzero(empty), "empty_columns")
        by_row, by_column = by_row - empty.sum(), by_column[~empty]
    if not by_row.any():
        return
    incomplete = np.flatnonzero(by_row)
    where = (
        f"{by_row.sum():,} missing value(s) (NaN), in "
        f"{data.columns.describe(np.flatnonzero(by_column))} and {data.rows.describe(incomplete)}"
    )
    if missing == "raise":
        raise ValueError(
            f"X has {where}: use missing='drop' to leave out those {len(incomplete):,} of "
            f"{source.n:,} rows, or missing='impute' to fill the gaps."
        )
    dropped = np.flatnonzero(by_row if missing == "drop" else by_row == data.source.p)
    if len(dropped):
        data.set_aside("rows", dropped, "missing_dropped")
    cells = by_row.sum() - by_row[dropped].sum()
    if cells == 0:
        return
    if not isinstance(data.source, DenseSource) or source.complex:
        fix = "missing='drop', or a real, dense array: imputing fills the whole matrix"
        raise check.invalid("missing", "impute", fix)
    values = data.source.read(slice(None))[0]
    if max(np.fmax.reduce(values, None), -np.fmin.reduce(values, None)) > LARGEST_VALUE:
        raise _too_large(data.columns, np.nanmax(np.abs(values), axis=0) > LARGEST_VALUE)
    data.note("missing_imputed", count=cells, share=cells / values.size)
    if cells > MOSTLY_MISSING * values.size:
        data.note("mostly_missing", share=cells / values.size)
    data.observed = data.source
    whole = impute(values[None], source.centred)[0]
    data.source = DenseSource(whole, source.centred, data.source.epsilon)
