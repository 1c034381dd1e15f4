"""The result of selecting a dimension."""

from __future__ import annotations

from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arguments as check
from . import _evidence, _rule
from ._display.selection_summary import summarise_selection
from ._display.summary import Summary
from ._sensitivity import Sensitivity, sensitivity
from ._stored import FORMAT_VERSION, Stored, to_plain, upgrade
from ._typing import Floats, Ints
from .diagnostics import Diagnostic

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Stored):
    """How many components the data hold, and how sure that is.

    Made by :func:`select` and its relatives. It keeps no copy of the data.

    Attributes
    ----------
    n_components : int
        The mode of `posterior`.
    dims : ndarray of int
        The candidates.
    posterior : ndarray
        The probability of each of `dims`. Under the guarded rule it averages over phi.
    log_evidence : ndarray
        The exact log-evidence of each of `dims` at `phi`, in the units of the data.
    phi : float
        The chosen prior precision, for data rescaled to a noise estimate of 1 at d = 0.
    phi_grid, phi_criterion : ndarray
        The values of phi that were tried, ascending, and the sharpness of each one's peak;
        NaN where the rule discarded it.
    eigenvalues, explained_variance_ratio : ndarray
        Of the covariance matrix (the correlation matrix with ``scale=True``), without what was
        set aside, and before any equalising.
    noise_variance : float
        The variance per column that remains after `n_components`, in the same units.
    n_samples, n_features : int
        The size of the input.
    equalised : bool
        Whether the columns' noise was equalised before selecting.
    settings : dict
        The options used.
    diagnostics : tuple of Diagnostic
        Doubts about the answer, and notes on how the data were handled.
    """

    n_components: int
    dims: Ints
    posterior: Floats
    log_evidence: Floats
    phi: float
    phi_grid: Floats
    phi_criterion: Floats
    eigenvalues: Floats
    explained_variance_ratio: Floats
    noise_variance: float
    n_samples: int
    n_features: int
    equalised: bool
    settings: dict[str, Any]
    diagnostics: tuple[Diagnostic, ...]
    # Enough to recompute any part of the evidence surface; _select.py says what each entry is.
    _model: dict[str, Any]

    def __repr__(self) -> str:
        return (
            f"Selection(n_components={self.n_components}, probability={self.posterior.max():.2f}, "
            f"diagnostics={[finding.code for finding in self.diagnostics]})"
        )

    @cached_property
    def elbow(self) -> int:
        """The sharpest elbow: what the paper's rule finds in the unequalised data."""
        model, values = self._model, np.array([self._model["raw_values"]])
        table = np.array([model["raw_nodes"]])
        nodes = _rule.Nodes(table, np.array([table.shape[2]]))
        problem = _rule.Problem(values, nodes, model["n"], model["dof"], model["p"])
        choice = _rule.choose(
            problem, np.zeros_like(values), "paper", self.dims[0], self.dims[-1], None
        )
        return int(choice.log_support.argmax())

    def credible_set(self, level: float = 0.95) -> Ints:
        """The fewest dimensions whose probabilities add up to `level`, ascending.

        They need not be consecutive.
        """
        return self.dims[_rule.credible(self.posterior, check.probability("level", level))]

    def bayes_factor(self, d1: int, d2: int) -> float:
        """How many times better the data support `d1` components than `d2`.

        This is the posterior odds over the prior odds. Under the paper's rule, or for one phi,
        it is the ratio of the evidences; under the guarded rule it includes the window and the
        doubt about phi. It is ``inf`` or 0 beyond the range of a float.
        """
        for name, d in (("d1", d1), ("d2", d2)):
            if not self.dims[0] <= check.whole(name, d, 0) <= self.dims[-1]:
                raise check.invalid(name, d, f"a candidate from {self.dims[0]} to {self.dims[-1]}")
        support = self._model["log_support"]
        with np.errstate(over="ignore"):
            return float(np.exp(support[d1 - self.dims[0]] - support[d2 - self.dims[0]]))

    def _curves(self, phi: Floats, multiplier: float = 1.0, workers: int | None = 1) -> Floats:
        """The log-evidence over phi and `dims`, with the shape a multiplied as asked."""
        return curves(self._model, self.dims, phi, multiplier, workers)

    def sensitivity(
        self,
        phi: ArrayLike | None = None,
        multipliers: ArrayLike | None = None,
        *,
        workers: int | None = None,
    ) -> Sensitivity:
        """Where the bare evidence peaks, over phi and over multiples of the shape a.

        Parameters
        ----------
        phi : array_like, optional
            By default, 81 values from a hundredth to a hundred times the chosen one.
        multipliers : array_like, optional
            By default, 21 values from 0.1 to 10.
        workers : int, optional
            Threads; by default every core.
        """
        return sensitivity(self, phi, multipliers, workers)

    def summary(self) -> Summary:
        """The answer, its rivals and whether to trust it, for a terminal or a notebook."""
        return summarise_selection(self)

    def plot(self, what: str | None = None, ax: Axes | None = None) -> Any:
        """Draw one view, or an overview of the first four.

        Parameters
        ----------
        what : {"scree", "posterior", "evidence", "phi", "sensitivity"}, optional
            "phi" shows the evidence curves for several values of phi, as in the paper's Figure 1.
        ax : matplotlib Axes, optional
            Where to draw one view.

        Returns
        -------
        Axes, or a 2 x 2 array of them for the overview
        """
        from ._display.selection_plots import plot_selection

        return plot_selection(self, what, ax)

    def to_dict(self) -> dict[str, Any]:
        """Everything in the result, ready for `json.dump`. Values that are not finite are None."""
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        state["diagnostics"] = [
            {**asdict(finding), "warning": finding.category is not None}
            for finding in self.diagnostics
        ]
        derived = {"credible_set": self.credible_set(), "elbow": self.elbow}
        return dict(to_plain({"format_version": FORMAT_VERSION, **state, **derived}))

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Selection:
        """Rebuild a result from what :meth:`to_dict` gave, in this or an earlier release."""
        state = upgrade(stored)
        kept = {field.name: _arrays(state[field.name]) for field in fields(cls)}
        kept["eigenvalues"][np.isnan(kept["eigenvalues"])] = np.inf
        if kept["noise_variance"] is None:
            kept["noise_variance"] = np.inf
        kept["dims"] = np.array(state["dims"], dtype=np.intp)
        kept["settings"] = dict(state["settings"])
        kept["diagnostics"] = tuple(
            Diagnostic(found["code"], found["message"], found["remedy"])
            for found in state["diagnostics"]
        )
        result = cls(**kept)
        vars(result)["elbow"] = state["elbow"]
        return result


def _arrays(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _arrays(item) for key, item in value.items()}
    is_numeric = isinstance(value, list) and not any(isinstance(item, dict) for item in value)
    return np.array(value, dtype=float) if is_numeric else value


def curves(
    model: dict[str, Any], dims: Ints, phi: Floats, multiplier: float, workers: int | None
) -> Floats:
    a = multiplier * model["variance"] / phi[:, None]
    rescaled = _evidence.surface(model["nodes"], 0, model["p"], phi, a, dims.astype(float), workers)
    return np.asarray(rescaled + model["log_jacobian"])
