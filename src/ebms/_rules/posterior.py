"""Arithmetic on a stack of distributions over the counts."""

from __future__ import annotations

import numpy as np

from .._base.typing import Bools, Floats


def normalise(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def folded(log_support: Floats, first: int, last: int) -> Floats:
    """The support of first..last, each end standing for everything beyond it too."""
    if last - first + 1 == log_support.shape[1]:
        return log_support
    inside = log_support[:, first : last + 1].copy()
    inside[:, 0] = np.logaddexp.reduce(log_support[:, : first + 1], axis=1)
    inside[:, -1] = np.logaddexp.reduce(np.c_[inside[:, -1], log_support[:, last + 1 :]], axis=1)
    return inside


def credible(posterior: Floats, level: float) -> Bools:
    """Along the last axis, marks the fewest entries whose sum reaches `level`."""
    order = np.argsort(-posterior, axis=-1, kind="stable")
    ranked = np.take_along_axis(posterior, order, axis=-1)
    before = np.cumsum(ranked, axis=-1) - ranked
    needed = ranked > 0 if level == 1 else (before < level) & (ranked > 0)
    members = np.empty(posterior.shape, dtype=bool)
    np.put_along_axis(members, order, needed, axis=-1)
    return members


def at_least(posterior: Floats, lower: Floats, first: int = 0) -> Floats:
    """The nearest distribution that puts no more on any {0, ..., t} than `lower`, which starts at
    the count `first`."""
    below = np.ones_like(posterior)
    below[:, :first], below[:, first : first + lower.shape[1] - 1] = 0, lower[:, :-1].cumsum(axis=1)
    return np.asarray(np.diff(np.minimum(posterior.cumsum(axis=1), below), prepend=0).clip(0))
