"""Refuse what the shape and the options rule out, before any copy; then open the table."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ._base import arguments as check
from ._cleaning.clean import check_enough
from ._inputs.convert import without_codes
from ._inputs.opening import open_source
from ._inputs.source import Source
from ._inputs.table import Table
from ._settings import Settings

MOST_ITEMS = 5000  # under noise="ordinal"
MOST_FILTERED = 2**24  # cells under noise="neighbours", which holds the filtered matrix in memory


def opened(table: Table, settings: Settings, workers: int) -> tuple[Source, Settings]:
    rows, p = table.values.shape[-2:]
    n = table.n_samples or rows
    if table.n_samples and rows != p:
        raise ValueError(f"cov has shape {(rows, p)}: pass a square matrix, or use select.")
    if table.n_samples and settings.noise in ("counts", "ordinal", "rows"):
        raise check.invalid("noise", settings.noise, "ebms.select, since that model needs the rows")
    check_enough(n, p, settings.center)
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
        low, high = source.moments[4:]
        if low.min() == 0 and not np.any(high % 1):
            settings = replace(settings, noise="counts")
    return source, settings


def _check_options(source: Source, settings: Settings) -> None:
    if source.complex and settings.sample_weight is not None:
        raise check.invalid("sample_weight", settings.sample_weight, "no weights with complex data")
    if settings.noise in ("auto", "equal", "known"):
        return
    if source.complex and settings.noise != "unequal":
        raise check.invalid(
            "noise", settings.noise, "'auto', 'equal' or 'unequal' for complex data"
        )
    if source.truncated and settings.noise != "counts":
        raise check.invalid(
            "noise", settings.noise, "'auto', 'equal' or 'counts' for a sparse matrix this large"
        )
