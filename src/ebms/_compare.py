"""Run ebms and its rivals from one spectrum."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from . import _arguments as check
from ._data.prepare import Prepared, prepare
from ._data.table import as_table
from ._display.comparison_summary import summarise_comparison
from ._display.summary import Summary
from ._select import select_prepared
from ._selection import Selection
from ._settings import Settings
from ._stored import Stored
from ._typing import Missing, Noise, Seed
from .diagnostics import Diagnostic, _warn
from .rivals import _likelihood, _thresholds
from .rivals._criterion import Criterion, Eigenvalues

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RIVALS: dict[str, Callable[..., Criterion]] = {
    "minka": _likelihood.minka,
    "isotropic_ml": _likelihood.isotropic_ml,
    "gcv": _likelihood.gcv,
    "profile_likelihood": _likelihood.profile_likelihood,
    "pesel": _likelihood.pesel,
    "gavish_donoho": _thresholds.gavish_donoho,
    "kritchman_nadler": _thresholds.kritchman_nadler,
    "onatski": _thresholds.onatski,
    "parallel": _thresholds.parallel,
}
METHODS = ("ebms", "ebms_paper", *RIVALS)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Stored):
    """The answers of several criteria; made by :func:`compare`.

    Attributes
    ----------
    criteria : dict of str to ebms.rivals.Criterion
        Each method's answer and curve.
    selection : Selection
        The full result of ebms, whose diagnostics explain the disagreements.
    """

    criteria: dict[str, Criterion]
    selection: Selection

    @property
    def n_components(self) -> dict[str, int]:
        """Each method's answer, by name."""
        return {name: criterion.n_components for name, criterion in self.criteria.items()}

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """Those of `selection`."""
        return self.selection.diagnostics

    def __repr__(self) -> str:
        return f"Comparison({self.n_components})"

    def summary(self) -> Summary:
        """The answers, and in words where and why they disagree."""
        return summarise_comparison(self)

    def plot(self, what: str | None = None, ax: Axes | None = None) -> Any:
        """Draw the answers, one method's curve, or every curve.

        Parameters
        ----------
        what : str, optional
            "answers" (the default), a method's name, or "curves" for a panel each.
        ax : matplotlib Axes, optional
            Where to draw a single view.

        Returns
        -------
        Axes, or an array of them for "curves"
        """
        from ._display.comparison_plots import plot_comparison

        return plot_comparison(self, what, ax)


def compare(
    X: Any,
    methods: Iterable[str] | None = None,
    *,
    center: bool = True,
    scale: bool = False,
    noise: Noise = "auto",
    missing: Missing = "raise",
    seed: Seed = 0,
) -> Comparison:
    """Run ebms and the rival criteria on the same data.

    Parameters
    ----------
    X, center, scale, missing
        As for :func:`select`. Every method sees the same cleaned data.
    methods : list of str, optional
        By default all: "ebms", "ebms_paper", and the functions of :mod:`ebms.rivals` by name.
    noise : {"auto", "equal", "unequal"}
        For "ebms" and "ebms_paper" only.
    seed : int or numpy.random.Generator
        For "parallel".

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import ebms
    >>> X = ebms.simulate.spiked(200, 25, [50, 3, 2], seed=0)
    >>> ebms.compare(X, ["ebms", "minka", "profile_likelihood"]).n_components
    {'ebms': 3, 'minka': 3, 'profile_likelihood': 1}
    """
    names, settings = (
        method_names(methods),
        Settings(center=center, scale=scale, noise=noise, missing=missing),
    )
    result = compare_prepared(
        prepare(as_table(X), settings), names, settings, check.generator(seed)
    )
    _warn(result.diagnostics)
    return result


def method_names(methods: Iterable[str] | None) -> tuple[str, ...]:
    if methods is None:
        return METHODS
    names = (
        tuple(methods)
        if isinstance(methods, Iterable) and not isinstance(methods, str)
        else (methods,)
    )
    for name in names or (None,):
        check.one_of("methods", name, METHODS)
    return tuple(dict.fromkeys(names))


def compare_prepared(
    data: Prepared, names: Iterable[str], settings: Settings, seed: Seed
) -> Comparison:
    selection = select_prepared(data, replace(settings, rule="guarded"))
    spectrum, criteria = Eigenvalues.of(data, settings.scale), {}
    for name in names:
        if name == "ebms":
            criteria[name] = Criterion(
                selection.n_components, selection.dims, selection.posterior, "posterior"
            )
        elif name == "ebms_paper":
            paper = select_prepared(data, replace(settings, rule="paper"))
            criteria[name] = Criterion(
                paper.n_components, paper.dims, paper.log_evidence, "log-evidence"
            )
        else:
            criteria[name] = RIVALS[name](
                spectrum, **({"seed": seed} if name == "parallel" else {})
            )
    return Comparison(criteria, selection)
