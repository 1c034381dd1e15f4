"""The paper's rule, and what its evidence says of each count. The loops are in _kernel/rule.c."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base.typing import Bools, Floats, Ints
from .._inputs.source import Size
from .._spectrum.norms import Nodes

# A grid's largest step in log phi; and, for each peak, its fewest points and greatest length.
FINE, COARSE = (0.02, 1.0, np.inf), (0.5, 1.0, 6.0)


class Choice(NamedTuple):
    """The arrays of shape (B, m) cover all dimensions, inside the range or not."""

    variance: Floats  # the noise estimates, relative to that of d = 0
    support: Floats  # the sharpest curve, or each count's merit, as rule.c defines it
    best_phi: Floats  # were that dimension the answer
    status: Ints  # bits ONE_PHASE and PHI_EDGE of the core
    grid: Floats  # of the last data set: phi, width, criterion and peak


class Evidence(NamedTuple):
    """The paper estimates the noise by maximum likelihood; the default rule without bias."""

    values: Floats
    size: Size
    nodes: Nodes
    unbiased: bool = False
    phi: Floats | None = None  # the user's grid

    @property
    def log_rescaling(self) -> float:
        """Takes a mean square of 1 to a noise estimate of 1 at d = 0."""
        return math.log(self.size.dof / self.size.n) / 2 if self.unbiased else 0.0

    def sharpest(self, first: int, last: int) -> Choice:
        """The evidence at the phi whose peak is sharpest."""
        return self._choose(None, first, last, FINE)

    def for_each(self, wanted: Bools) -> Choice:
        """The sharpest curve that peaks at each of the wanted counts, or else comes closest."""
        return self._choose(wanted.view(np.uint8), 0, wanted.shape[1] - 1, COARSE)

    def _choose(
        self, wanted: Any, first: int, last: int, spacing: tuple[float, float, float]
    ) -> Choice:
        table, grid = self.nodes.table, None if self.phi is None else np.array([self.phi] * 2)
        if self.unbiased:
            table = table + np.array([[self.log_rescaling], [0]])
        result, status, points = _core.choose(
            self.values, self.size.dof, self.size.features, table, self.nodes.counts, wanted,
            not self.unbiased, first, last, grid, spacing,
        )  # fmt: skip
        return Choice(result[:, 0], result[:, 1], result[:, 2], status, points)
