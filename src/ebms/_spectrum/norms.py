"""The norms of the rows, which are all that the paper's evidence needs of them."""

from __future__ import annotations

from typing import NamedTuple

from .. import _core
from .._base.typing import Floats, Ints


class Nodes(NamedTuple):
    """Compressed row norms, for data rescaled to a mean square of 1."""

    table: Floats  # (B, 2, room): log radii and weights
    counts: Ints

    @classmethod
    def of(cls, squares: Floats, n: int, p: int, rough: bool = False) -> Nodes:
        return cls(*_core.pool_norms(squares, p, n, rough))

    def first(self) -> Floats:
        return self.table[0, :, : self.counts[0]].copy()
