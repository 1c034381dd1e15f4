"""How the peak of the evidence depends on the two hyperparameters."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from . import _arguments as check
from ._settings import phi_values
from ._stored import Stored
from ._typing import Floats, Ints

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ._selection import Selection


@dataclass(frozen=True, eq=False)
class Sensitivity(Stored):
    """The dimension of greatest evidence over a grid; made by :meth:`Selection.sensitivity`.

    Attributes
    ----------
    phi, multipliers : ndarray
        The grid, ascending. The shape of the noise prior is ``multiplier * a``.
    n_components : ndarray of int, shape (len(multipliers), len(phi))
        Where the evidence peaks, with no window and no prior.
    selected : int
        The selection's own answer.
    selected_phi : float
        The selection's own phi.
    """

    phi: Floats
    multipliers: Floats
    n_components: Ints
    selected: int
    selected_phi: float

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the heat map, with the region that gives the selected answer outlined."""
        from ._display.selection_plots import plot_sensitivity

        return plot_sensitivity(self, ax)


def sensitivity(
    fit: Selection, phi: ArrayLike | None, multipliers: ArrayLike | None, workers: int | None
) -> Sensitivity:
    grid = fit.phi * np.logspace(-2, 2, 81) if phi is None else np.unique(phi_values(phi))
    factors = np.logspace(-1, 1, 21)
    if multipliers is not None:
        factors = np.unique(check.positive("multipliers", multipliers))
    check.check_grid(len(grid), max(len(fit.dims), len(factors)))
    peaks = [fit.dims[fit._curves(grid, factor, workers).argmax(axis=1)] for factor in factors]
    return Sensitivity(grid, factors, np.array(peaks), fit.n_components, fit.phi)
