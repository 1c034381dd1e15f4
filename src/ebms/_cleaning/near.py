"""Find rows or columns that nearly copy others or add them up, too coarsely to be exact."""

from __future__ import annotations

import numpy as np
import scipy.linalg

from .._base.typing import Floats, Ints
from .._inputs.source import Source, column_weights
from .dependence import NOTHING, STEP

ROWS_PER_COLUMN = 5  # to tell a sum from any other combination
PAIRED = 0.9  # the share of a quiet direction that a copy and its original hold


def near_copies(source: Source) -> Ints:
    """Short-side items whose difference from one other is far quieter than the noise."""
    gram = source.gram(column_weights(source, source.size, True))[0][0]
    values, vectors = (part[..., -source.size.short :] for part in np.linalg.eigh(gram))
    last = values[: len(values) // 3 + 1]
    steps = np.flatnonzero(last[:-1] < STEP * last[1:])
    if len(steps) == 0 or source.complex or len(gram) > source.size.short + 1:
        return NOTHING
    quiet = vectors[:, : steps[-1] + 1] @ vectors[:, : steps[-1] + 1].T
    i, j = np.nonzero(np.triu(2 * np.abs(quiet) > PAIRED, 1))
    shared = (gram**2).sum(axis=1) / gram.diagonal()  # the noisier of the two shares less
    return np.unique(np.where(shared[i] < shared[j], i, j))


def rounded_sums(source: Source) -> Ints:
    dof = source.size.dof
    if dof < ROWS_PER_COLUMN * source.p or source.complex:
        return NOTHING
    weight = column_weights(source, source.size, True)
    gram = source.gram(weight)[0][0]
    values, vectors = np.linalg.eigh(gram)
    if values[0] <= 1e-12 * values[-1]:
        return NOTHING
    count = int(np.diff(np.log(values[: source.p // 3 + 1])).argmax()) + 1
    order = scipy.linalg.qr(vectors[:, :count].T, mode="r", pivoting=True)[1].astype(np.intp)
    derived, rest = order[:count], order[count:]
    among, against = gram[np.ix_(rest, rest)], gram[np.ix_(rest, derived)]
    fitted = np.linalg.solve(among, against)
    units = weight[0, rest, None] / weight[0, derived]
    simple = _simplest(fitted * units) / units
    # What the simple coefficients lose against least squares is chi-squared if they are true.
    excess = ((simple - fitted) * (among @ (simple - fitted))).sum(axis=0)
    variance = (gram[derived, derived] - (fitted * against).sum(axis=0)) / (dof - len(rest))
    # Rounding leaves an error that is not quite independent of the values, hence the last term.
    allowed = len(rest) + 5 * np.sqrt(2 * len(rest)) + 0.02 * dof
    return np.sort(derived[(excess < allowed * variance) & (np.count_nonzero(simple, axis=0) > 1)])


def _simplest(coefficients: Floats) -> Floats:
    """For each column, the nearest signed sum or mean. Reversed items have a minus sign."""
    sizes = np.abs(coefficients)
    members = sizes > 0.4 * sizes.max(axis=0)
    count = members.sum(axis=0)
    is_sum = (sizes * members).sum(axis=0) > np.sqrt(count)
    return np.asarray(np.sign(coefficients) * members / np.where(is_sum, 1, count))
