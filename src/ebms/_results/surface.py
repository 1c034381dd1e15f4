"""What a selection keeps in place of the data."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .._base.typing import Floats, Ints
from .._inputs.source import Size
from .._rules.evidence import surface
from .._rules.paper import Evidence
from .._spectrum.norms import Nodes


@dataclass(frozen=True, kw_only=True)
class Surface:
    """Enough to recompute any part of the evidence. Fields after format 1 default to None."""

    n: int  # n, dof and p are of the data that were used
    dof: int
    p: int
    nodes: Floats  # compressed norms of the rescaled rows
    variance: Floats  # for each candidate; a = variance / phi
    log_jacobian: float  # back to the data's units
    log_support: Floats  # an end of a limited range includes what lies beyond it
    raw_values: Floats  # before whitening, for the elbow
    raw_nodes: Floats
    log_factors: Floats | None = None  # under a limited range, the support without those limits
    measured: int | None = None  # if only so many leading eigenvalues are real
    counted_values: Floats | None = None  # the spectrum that the rule read, if it was whitened
    reasons: Floats | None = None  # of the default rule, as `_rules.default.reasons` gives them

    def plain(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def curves(
        self, dims: Ints, phi: Floats, multiplier: float = 1.0, workers: int | None = 1
    ) -> Floats:
        """The log-evidence over phi and the candidates, with the shape a multiplied as asked."""
        a = multiplier * self.variance / phi[:, None]
        return (
            surface(self.nodes, 0, self.p, phi, a, dims.astype(float), workers) + self.log_jacobian
        )

    def elbow(self, first: int, last: int) -> int:
        last = max(first, min(last, self.measured or last))
        nodes = Nodes(np.array([self.raw_nodes]), np.array([self.raw_nodes.shape[1]]))
        size = Size(self.n, self.dof, self.p, self.dof)
        return int(
            Evidence(np.array([self.raw_values]), size, nodes)
            .sharpest(first, last)
            .support.argmax()
        )
