"""The Python side of the two rules; their loops are in _kernel/rule.c."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from . import _core
from ._typing import Bools, Floats, Ints

# The default grid's largest step in log phi; and, for each peak, its fewest points and greatest
# length. The guarded rule integrates a smooth weight; the paper's rule seeks a maximum.
SPACING = {"guarded": (0.5, 1.0, 6.0), "paper": (0.02, 1.0, np.inf)}


class Nodes(NamedTuple):
    """Compressed row norms, for data rescaled to a mean square of 1."""

    table: Floats  # (B, 2, room): log radii and weights
    counts: Ints

    def first(self) -> Floats:
        return self.table[0, :, : self.counts[0]].copy()


def exact_nodes(squares: Floats, p: int, n: int) -> Nodes:
    return Nodes(*_core.pool_norms(squares, p, n, True))


class Problem(NamedTuple):
    values: Floats
    nodes: Nodes
    n: int
    dof: int
    p: int


class Choice(NamedTuple):
    """Arrays of shape (B, m), over all candidates."""

    variance: Floats  # relative to that of d = 0
    log_support: Floats
    best_phi: Floats
    status: Ints
    grid: Floats  # of the last data set: phi, width, criterion and peak


def log_rescaling(rule: str, n: int, dof: int) -> float:
    """Takes a mean square of 1 to a noise estimate of 1 at d = 0."""
    return 0.0 if rule == "paper" else math.log(dof / n) / 2


def choose(
    problem: Problem, log_window: Floats, rule: str, first: int, last: int, phi: Floats | None
) -> Choice:
    values, nodes, n, dof, p = problem
    table = nodes.table.copy()
    table[:, 0] += log_rescaling(rule, n, dof)
    own_grid = None
    if phi is not None:
        own_grid = np.array([phi, np.gradient(np.log(phi)) if len(phi) > 1 else [1]])
    result, status, grid = _core.choose(
        values, dof, p, table, nodes.counts, log_window, rule == "paper", first, last,
        own_grid, SPACING[rule],
    )  # fmt: skip
    return Choice(result[:, 0], result[:, 1], result[:, 2], status, grid)


def credible(posterior: Floats, level: float) -> Bools:
    """Along the last axis, marks the fewest entries whose sum reaches `level`."""
    order = np.argsort(-posterior, axis=-1, kind="stable")
    ranked = np.take_along_axis(posterior, order, axis=-1)
    before = np.cumsum(ranked, axis=-1) - ranked
    needed = ranked > 0 if level == 1 else (before < level) & (ranked > 0)
    members = np.empty(posterior.shape, dtype=bool)
    np.put_along_axis(members, order, needed, axis=-1)
    return members
