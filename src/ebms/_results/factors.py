"""Common factors, and their fit."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import chdtrc

from .._base.stored import to_plain
from .._base.typing import Floats
from .._components import common
from ..diagnostics import Diagnostic
from .components import Components
from .labelled import frame, labelled


def _index(name: str, meaning: str) -> Any:
    return property(lambda self: self._fits[self.n_factors][name], doc=meaning)


@dataclass(frozen=True, eq=False, repr=False)
class Factors(Components):
    """Common factors of the standardised columns; made by :func:`factors`.

    It has the rotations, plots, tables and bootstrap of :class:`Components`. The scores are the
    factors' expectations given each row, so their variance is below 1.

    Attributes
    ----------
    method : str
    """

    method: str
    _correlation: Floats  # of the columns that were counted
    _fits: dict[int, dict[str, Any]]  # by the number of factors
    _notes: tuple[Diagnostic, ...]

    chi_square = _index("chi_square", "The likelihood-ratio statistic, with Bartlett's correction.")
    dof = _index("dof", "Its degrees of freedom.")
    rmsea = _index("rmsea", "The root mean square error of approximation.")
    tli = _index("tli", "Tucker and Lewis's index.")
    bic = _index("bic", "``chi_square - dof * log(n)``: lower is better.")
    rms_residual = _index("rms_residual", "The root mean square of the residual correlations.")
    omega_total = _index("omega_total", "The share of common variance in the sum of the items.")

    @property
    def n_factors(self) -> int:
        """The same as `n_components`."""
        return self.n_components

    @property
    def component_names(self) -> tuple[str, ...]:
        """F1, F2, ..."""
        return tuple(f"F{k + 1}" for k in range(self.n_components))

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """Any Heywood case, and those of `selection`."""
        return self._notes + self.selection.diagnostics

    @property
    def kmo(self) -> float:
        """Kaiser, Meyer and Olkin's measure of sampling adequacy."""
        return float(common.adequacy(self._correlation)[-1])

    @property
    def kmo_items(self) -> Any:
        """Shape (p,): the same for each item."""
        return self._by_variable(self._kmo_items, "kmo")

    @property
    def _kmo_items(self) -> Floats:
        values = np.full(len(self._basis.counted), np.nan)
        values[self._basis.counted] = common.adequacy(self._correlation)[:-1]
        return values

    @property
    def bartlett(self) -> tuple[float, int, float]:
        """Bartlett's test that nothing is correlated: chi-square, degrees of freedom and p."""
        none = np.zeros((len(self._correlation), 0))
        null = common.fit_indices(self._correlation, none, self.selection._model.dof + 1)
        return null["chi_square"], null["dof"], float(chdtrc(null["dof"], null["chi_square"]))

    @property
    def residual_correlations(self) -> Any:
        """Shape (p, p): observed less implied, and NaN for columns that were set aside."""
        counted = self._basis.counted
        loadings = self._basis.standardised[counted] @ np.linalg.inv(self._turn)
        values = np.full((len(counted),) * 2, math.nan)
        values[np.ix_(counted, counted)] = (self._correlation - common.implied(loadings)) * (
            1 - np.eye(len(loadings))
        )
        return labelled(values, self._library, self._columns, self._columns)

    def fit_table(self) -> Any:
        """A pandas frame of the fit, for this count and the likeliest others in the 95% set."""
        return frame(list(self._fits.values()), list(self._fits)).rename_axis("factors")

    def to_dict(self) -> dict[str, Any]:
        """As for :class:`Components`, with the fit of each count."""
        fits = [{"factors": count, **indices} for count, indices in self._fits.items()]
        more = {
            "method": self.method,
            "kmo": self.kmo,
            "kmo_items": self._kmo_items,
            "bartlett": self.bartlett,
            "fits": fits,
        }
        return super().to_dict() | dict(to_plain(more | {"warnings": list(map(str, self._notes))}))

    def _as_pca(self, purpose: str) -> None:
        raise ValueError(f"{purpose} is for principal components: use ebms.pca.")
