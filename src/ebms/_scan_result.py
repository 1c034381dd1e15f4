"""The result of a scan."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _arguments as check
from ._display.summary import Summary, count, heading, lines, table
from ._stored import Stored
from ._typing import Bools, Floats, Ints
from .diagnostics import _DOUBTS, CODES

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Scan(Stored):
    """The dimensions of many data sets; made by :func:`scan`.

    Every array has the leading shape of the input, so image patches give a map.

    Attributes
    ----------
    n_components : ndarray of int
        The answers; -1 where an item failed.
    probability : ndarray
        The posterior probability of each answer; NaN where an item failed.
    lower, upper : ndarray of int
        The least and greatest member of each credible set.
    flags : dict of str to ndarray of bool
        For each diagnostic code that occurred, where it did. See also :meth:`flagged`.
    errors : dict
        The reason for each failure, by index or key.
    keys : tuple or None
        The keys of a mapping or groupby.
    level : float
        The probability of the credible sets.
    settings : dict
        The options used.
    """

    n_components: Ints
    probability: Floats
    lower: Ints
    upper: Ints
    flags: dict[str, Bools]
    errors: dict[Any, str]
    keys: tuple[Any, ...] | None
    level: float
    settings: dict[str, Any]
    _key_names: tuple[Any, ...]

    def __repr__(self) -> str:
        return (
            f"Scan(shape={self.n_components.shape}, failed={len(self.errors)}, "
            f"doubtful={self.doubtful.sum()})"
        )

    def flagged(self, code: str) -> Bools:
        """Which items have the diagnostic `code`, whether or not any has."""
        check.one_of("code", code, CODES)
        return self.flags.get(code, np.zeros(self.n_components.shape, dtype=bool))

    @property
    def doubtful(self) -> Bools:
        """The items for which `select` would have warned."""
        doubts = [flag for code, flag in self.flags.items() if code in _DOUBTS]
        return np.asarray(np.any([np.zeros(self.n_components.shape, dtype=bool), *doubts], axis=0))

    def summary(self) -> Summary:
        """How often each dimension was chosen, and each diagnostic raised."""
        total = self.n_components.size
        dims, counts = np.unique(self.n_components[self.n_components >= 0], return_counts=True)
        shown = np.sort(np.argsort(-counts, kind="stable")[:12])
        answers = [
            [
                str(d),
                f"{k:,}",
                f"{k / total:.1%}",
                f"{self.probability[self.n_components == d].mean():.2f}",
            ]
            for d, k in zip(dims[shown], counts[shown], strict=True)
        ]
        if len(dims) > len(shown):
            rest = counts.sum() - counts[shown].sum()
            answers.append(["other", f"{rest:,}", f"{rest / total:.1%}", ""])
        verdict = f"{len(self.errors):,} failed; {self.doubtful.sum():,} in doubt."
        blocks = [
            heading("Number of principal components in many data sets"),
            lines(f"{count(total, 'data set')}; {self.settings['rule']} rule"),
            table(["d", "items", "share", "mean probability"], answers),
            lines(f"{verdict} See help(ebms.diagnostics)."),
        ]
        if self.flags:
            kinds = (
                [code, "warning" if code in _DOUBTS else "note", f"{flag.sum():,}"]
                for code, flag in self.flags.items()
            )
            blocks.append(table(["diagnostic", "kind", "items"], kinds, left=2))
        failures = tuple(f"Item {key!r}: {reason}" for key, reason in list(self.errors.items())[:3])
        return Summary((*blocks, ("list", failures)))

    def plot(self, what: str | None = None, ax: Axes | None = None) -> Axes:
        """Draw the answers.

        Parameters
        ----------
        what : {"series", "map", "histogram"}, optional
            By default a series for one leading axis, a map for two, and otherwise a histogram.
        ax : matplotlib Axes, optional
        """
        from ._display.scan_plots import plot_scan

        return plot_scan(self, what, ax)

    def to_frame(self) -> Any:
        """A pandas frame with one row for each item, indexed by position or key."""
        pandas = check.require_extra("pandas", "cli")
        shape = self.n_components.shape
        if self.keys is not None:
            index = pandas.Index(list(self.keys))
            if len(self._key_names) == index.nlevels:
                index = index.set_names(list(self._key_names))
        elif len(shape) > 1:
            index = pandas.MultiIndex.from_product([range(size) for size in shape])
        else:
            index = pandas.RangeIndex(shape[0])
        errors = np.full(self.n_components.size, None)
        errors[self.n_components.ravel() < 0] = list(self.errors.values())
        names = ("n_components", "probability", "lower", "upper", "doubtful")
        columns = {name: getattr(self, name) for name in names} | self.flags | {"error": errors}
        return pandas.DataFrame({name: a.ravel() for name, a in columns.items()}, index=index)
