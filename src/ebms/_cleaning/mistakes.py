"""Input that is valid but probably not what was meant."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._base.typing import Bools, Floats
from .._inputs.source import RowSource, stride
from .._inputs.table import Labels
from ..diagnostics import Diagnostic, _diagnose

_NINES = [10.0**digits - less for digits in range(2, 10) for less in (1, 2, 3)]
_USUAL = [7, 8, 9, 66, 77, 88, 777, 888, 7777, 8888, 9.99, 99.9, 99.99, 999.9, 999.25, 9999.9]
_FILLS = [255, 32767, 32768, 65535, 2**31 - 1, 2**31, 1e20, 1e30, 1e36, 9.969209968386869e36]
_SIGNED = np.outer([1, -1], _NINES + _USUAL + _FILLS).ravel()
CODES = np.unique([0, -1, *_SIGNED, *_SIGNED.astype(np.float32)])
_CODE_SET = frozenset(CODES.tolist())


def examine(source: RowSource, rows: Labels, columns: Labels) -> Iterator[Diagnostic]:
    if source.n == source.p and looks_like_covariance(source)[0]:
        yield _diagnose("covariance_as_data")
    for code, places in missing_codes(source):
        which = columns.describe(np.flatnonzero(places[0]))
        if code == 0:
            yield _diagnose("isolated_zeros", which=which)
        else:
            yield _diagnose(
                "missing_code", value=f"{code:.{7 + 9 * code.is_integer()}g}", which=which
            )


def suspected(source: RowSource) -> Any:
    """For a stack: the data sets of which `examine` has something to say."""
    found: Any = source.n == source.p and looks_like_covariance(source)
    for _, columns in missing_codes(source):
        found = found | columns.any(axis=1)
    return found


def looks_like_covariance(source: RowSource) -> Bools:
    """Symmetric or triangular, and no entry larger than its two variances allow."""
    some = stride(source.n, 16)
    X = source.cells(some, some)
    diagonal, mirrored = X.diagonal(0, 1, 2).real, X.conj().swapaxes(1, 2)
    root = np.sqrt(np.abs(diagonal))
    bound = root[..., None] * root[:, None]
    variation = np.abs(X - X[:, :1]).max(axis=1, keepdims=True)
    symmetric = (np.abs(X - mirrored) <= 1e-3 * variation).all(axis=(1, 2))
    triangular = ~np.triu(X, 1).any(axis=(1, 2)) | ~np.tril(X, -1).any(axis=(1, 2))
    bounded = (np.abs(X) <= 1.05 * bound).all(axis=(1, 2)) & (diagonal > 0).all(axis=1)
    return np.asarray(bounded & (symmetric | triangular))


def missing_codes(source: RowSource) -> Iterator[tuple[float, Bools]]:
    """Each usual code that lies apart from the other values, and the columns where it does."""
    low, high = source.moments.low, source.moments.high
    if low.size <= 128 and _CODE_SET.isdisjoint(low.ravel().tolist() + high.ravel().tolist()):
        return
    at_low, at_high = (
        (CODES.take(CODES.searchsorted(end), mode="clip") == end) & (high > low)
        for end in (low, high)
    )
    at_low &= (low < 0) | ((low == 0) & _zeros_may_be_apart(source, low == 0))
    at_high &= high > 0
    if source.complex or not (at_low.any() or at_high.any()):
        return
    # Codes come in families, such as 97, 98 and 99, or -7, -8 and -9.
    below = np.where(at_low, low + 2.5 * (low <= -7), -np.inf)
    above = np.where(at_high, high - 2.5 * (high > 90), np.inf)
    least, most, under, over = source.between(below, above)
    width = np.where(most >= least, most - least, np.nan)
    for at, end, gap, count in (
        (at_low, low, least - low, under),
        (at_high, high, high - most, over),
    ):
        for code in np.unique(end[at]).tolist():
            columns = _apart(code, at & (end == code), gap, width, count)
            if columns.any():
                yield code, columns


def _zeros_may_be_apart(source: RowSource, columns: Bools) -> Bools:
    """If the other values exceed half the greatest, so does their mean weighted by themselves."""
    mean, spread, _, _, _, high = source.moments
    with np.errstate(all="ignore"):
        apart = ((mean + spread * (spread / mean) > high / 2) | (mean == 0)) & (high > 2)
    return _most(columns & apart, columns)[:, None]


def _most(some: Bools, columns: Bools) -> Bools:
    return np.asarray(some.sum(axis=1) >= 0.8 * columns.sum(axis=1))


def _apart(code: float, columns: Bools, gap: Floats, width: Floats, count: Floats) -> Bools:
    """Small codes are also ordinary values, so they must lie apart in several columns."""
    if code == 0:
        apart = columns & (width > 0) & (gap > width)
    else:
        # On a rating scale, an unused step before the code is enough.
        on_a_scale = (width <= 10) & (gap >= 2) & (count >= 3)
        only_negative = (code < -1) & (gap >= -code)
        apart = columns & (width > 0) & ((gap >= width) | on_a_scale | only_negative)
    cells, places = (count * apart).sum(axis=1), apart.sum(axis=1)
    if abs(code) < 10:
        enough = (places >= 3) & (cells >= 2 * places) & _most(apart, columns & (width > 0))
    else:
        enough = (cells >= 2) & (_most(apart, columns) | (cells >= 3 * places)) | (code < -90)
    return np.asarray(apart & enough[:, None])
