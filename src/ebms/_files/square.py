"""Recognise a correlation or covariance matrix, whole or as a triangle."""

from __future__ import annotations

import numpy as np

from .._base.typing import Floats
from .._inputs.table import Labels, Table, is_sparse


def as_covariance(table: Table, notes: list[str]) -> Table | None:
    """The whole matrix, without a few rows or columns beside it, such as means; or None."""
    values, names = table.values, list(table.columns.names or ())
    (n, p), size = values.shape, min(values.shape)
    if is_sparse(values) or values.dtype.kind != "f" or size < 3 or abs(n - p) > 4:
        return None
    for start in range(abs(n - p) + 1):
        first = start * (p > n)
        block = values[start - first :][:size, first : first + size]
        matrix = _whole(block) if n == p or (np.diagonal(block) == 1).all() else None
        if matrix is not None and (n == p or (matrix % 1).any()):
            names = names[first : first + size]
            break
    else:
        if (matrix := _with_diagonal(values)) is None:
            return None
        names = [f"V{j + 1}" for j in range(len(matrix))]
    kind = "correlation" if (np.diagonal(matrix) == 1).all() else "covariance"
    notes.append(f"It is a {kind} matrix{'; the rest is set aside' * (max(n, p) > len(names))}.")
    return Table(matrix, np.max(table.epsilon), Labels("row", names), Labels("column", names))


def _whole(values: Floats) -> Floats | None:
    diagonal = np.diagonal(values)
    diagonal = np.ones(len(values)) if np.isnan(diagonal).all() else diagonal
    # The diagonal, the first row and the first column settle most cases without a whole pass.
    row, column = np.nan_to_num([values[0, 1:], values[1:, 0]])
    is_flush_left = np.isnan(values[-1, 1:]).all() and not np.isnan(values[[0, -1], [-1, 0]]).any()
    if is_flush_left:  # an upper triangle whose rows all start at the margin
        return _whole(np.array([np.roll(line, i) for i, line in enumerate(values)]))
    differ = row.any() and column.any() and not np.allclose(row, column, 0.01, 0.011)
    if differ or not ((diagonal > 0) & (diagonal < np.inf)).all():
        return None
    halves = [np.tril(half, -1).astype(float) for half in (values, values.T)]
    filled = [half for half in halves if np.nan_to_num(half).any()] or halves
    lower, upper, scale = filled[0], filled[-1], np.sqrt(np.outer(diagonal, diagonal))
    if not ((abs(lower) <= 1.011 * scale).all() and (abs(lower - upper) <= 0.011 * scale).all()):
        return None
    return np.asarray((lower + upper) / 2 + (lower + upper).T / 2 + np.diag(diagonal))


def _with_diagonal(values: Floats) -> Floats | None:
    """The correlation matrix of which the values are the triangle off the diagonal, if any."""
    lower = values.T if np.isnan(values[-1, 0]) else values
    size = min(lower.shape)
    lower = lower[-size:, :size]  # the first variable has an empty row, and the last no column
    if not np.isnan(lower[0, -1]) or ((abs(lower) < 1) != np.tri(size, dtype=bool)).any():
        return None
    return _whole(np.pad(lower, ((1, 0), (0, 1)), constant_values=np.nan))
