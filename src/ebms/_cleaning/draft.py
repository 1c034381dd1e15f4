"""One data set while it is being repaired. Nothing outside cleaning sees it."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from .._base.typing import Ints
from .._inputs.source import RowSource, Source
from .._inputs.table import Labels
from ..diagnostics import Diagnostic, _diagnose
from .clean import check_enough


@dataclass
class Draft:
    source: Source
    rows: Labels
    columns: Labels
    notes: list[Diagnostic] = field(default_factory=list)
    observed: RowSource | None = None  # once gaps are filled: the same cells with NaN in them

    def note(self, code: str, **details: object) -> None:
        self.notes.append(_diagnose(code, **details))

    def set_aside(self, side: str, which: Ints, code: str) -> None:
        source, of_rows = self.source, side == "rows"
        self.note(code, which=getattr(self, side).describe(which))
        kept = np.delete(np.arange(source.n if of_rows else source.p), which)
        shape = (len(kept), source.p) if of_rows else (source.n, len(kept))
        check_enough(*shape, source.centred, f" {self.notes[-1].message}")
        part = (kept, None) if of_rows else (None, kept)
        self.source = source.subset(*part)
        self.observed = self.observed and self.observed.subset(*part)
        setattr(self, side, getattr(self, side).keep(kept))
