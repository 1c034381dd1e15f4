"""Rows set against a fitted model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .._base.stored import FORMAT_VERSION, Stored, to_plain
from .._base.typing import Axes, Floats
from .labelled import frame, labelled, plain_names
from .summary import Summary
from .views import view


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Stored):
    """T² and Q of some rows, with their limits; made by :meth:`Components.diagnose`.

    Arrays carry the labels of a frame. An empty row has NaN, and is not flagged.

    Attributes
    ----------
    t2_limit, q_limit : float
    level : float
        The share of ordinary rows under each limit.
    """

    t2_limit: float
    q_limit: float
    level: float
    _parts: Floats  # (2, rows, columns)
    _library: str | None
    _rows: Any
    _columns: Any

    def __repr__(self) -> str:
        return f"Diagnosis(rows={self._parts.shape[1]}, flagged={self._table['flagged'].sum()})"

    @property
    def _table(self) -> dict[str, Any]:
        t2, q = self._parts.sum(axis=2)
        return {"t2": t2, "q": q, "flagged": (t2 > self.t2_limit) | (q > self.q_limit)}

    def _by_row(self, name: str) -> Any:
        values = self._table[name]
        return (
            labelled(values[:, None], self._library, self._rows, [name])[name]
            if self._library
            else values
        )

    @property
    def t2(self) -> Any:
        """Shape (m,): the sum of the squared unrotated scores."""
        return self._by_row("t2")

    @property
    def q(self) -> Any:
        """Shape (m,): the sum of the squared residuals, in the units that the fit worked in."""
        return self._by_row("q")

    @property
    def flagged(self) -> Any:
        """Shape (m,): whether a row is over either limit."""
        return self._by_row("flagged")

    @property
    def contributions(self) -> Any:
        """Shape (m, p): each variable's part of `q`."""
        return labelled(self._parts[1], self._library, self._rows, self._columns)

    @property
    def t2_contributions(self) -> Any:
        """Shape (m, p): each variable's part of `t2`, which can be negative."""
        return labelled(self._parts[0], self._library, self._rows, self._columns)

    def summary(self) -> Summary:
        """The limits, and the rows that are furthest over them with their main variables."""
        return Summary(view("diagnosis").summarise(self))

    def plot(self, what: str = "influence", ax: Axes | None = None) -> Any:
        """Draw Q against T², or both in the order of the rows.

        Parameters
        ----------
        what : {"influence", "chart"}
        ax : matplotlib Axes, optional
        """
        return view("diagnosis").plot(self, what, ax)

    def to_frame(self) -> Any:
        """A pandas frame of `t2`, `q` and `flagged`."""
        return frame(self._table, self._rows)

    def to_dict(self) -> dict[str, Any]:
        """The statistics and their limits, ready for `json.dump`."""
        limits = {"t2_limit": self.t2_limit, "q_limit": self.q_limit, "level": self.level}
        names = {"format_version": FORMAT_VERSION, "row_names": plain_names(self._rows)}
        return dict(to_plain(names | self._table | limits))
