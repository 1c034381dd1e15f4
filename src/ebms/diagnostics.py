"""What ebms noticed about the data and the answer.

Each finding is a :class:`Diagnostic`, stored in ``Selection.diagnostics`` and shown in the summary.
Those that put the answer in doubt are also raised as a subclass of :class:`EbmsWarning`; the others
are notes on how the data were handled. ``CODES`` lists every code.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ._stored import Stored

__all__ = [
    "CODES",
    "Diagnostic",
    "EbmsWarning",
    "GapWarning",
    "InfluenceWarning",
    "NoiseWarning",
    "RangeWarning",
    "SampleSizeWarning",
    "ScanWarning",
]


class EbmsWarning(UserWarning):
    """Something puts an answer in doubt."""


class RangeWarning(EbmsWarning):
    """The answer is limited by the candidates, the grid of phi or the prior."""


class GapWarning(EbmsWarning):
    """The spectrum does not mark where the signal ends."""


class NoiseWarning(EbmsWarning):
    """The noise is not independent with one variance, as the model assumes."""


class InfluenceWarning(EbmsWarning):
    """A few rows or columns shape the answer."""


class SampleSizeWarning(EbmsWarning):
    """There are too few data for the answer."""


class ScanWarning(EbmsWarning):
    """Some items of a scan failed or are in doubt."""


@dataclass(frozen=True)
class Diagnostic(Stored):
    """One finding.

    Attributes
    ----------
    code : str
        One of ``ebms.diagnostics.CODES``. Codes are stable; the wording is not.
    message : str
        What was found.
    remedy : str
        What to do about it.
    """

    code: str
    message: str
    remedy: str

    @property
    def category(self) -> type[EbmsWarning] | None:
        """The class of the warning, or None for a note."""
        return _CATALOGUE[self.code].category

    def __str__(self) -> str:
        return f"[{self.code}] {self.message} {self.remedy}"


class _Entry(NamedTuple):
    category: type[EbmsWarning] | None
    message: str
    remedy: str


_NO_ACTION = "No action is needed if you expected this."
_CATALOGUE = {
    "edge_of_range": _Entry(
        RangeWarning,
        "The answer, {d}, is bounded by an end of the candidates; the truth may lie beyond it.",
        "Widen min_components and max_components if you set them; otherwise the data have too "
        "few rows or columns to show their noise.",
    ),
    "edge_of_phi_grid": _Entry(
        RangeWarning,
        "The given phi does not cover the values at which the evidence has a plausible peak.",
        "Give a wider grid, or leave phi=None.",
    ),
    "prior_conflict": _Entry(
        RangeWarning,
        "The prior overrules the data, which give the answer a probability below 0.01.",
        "Compare with the result for prior=None.",
    ),
    "no_clear_gap": _Entry(
        GapWarning,
        "No clear gap in the eigenvalues separates the signal from the noise.",
        "Report the credible set rather than one number, and look at the scree plot.",
    ),
    "no_two_phase_curve": _Entry(
        GapWarning,
        "No evidence curve rises faster than it falls, so the paper's screen on phi was skipped.",
        "Use rule='guarded'.",
    ),
    "noise_not_white": _Entry(
        NoiseWarning,
        "What remains after {d} component(s) is not white noise (sphericity score {score:.0f}).",
        "Read the answer as the number of components that stand clear of the rest; weaker "
        "structure remains.",
    ),
    "unequal_noise": _Entry(
        NoiseWarning,
        "The columns' noise variances differ, by about {spread:.0%} of their mean.",
        "Compare with the result for noise='unequal'.",
    ),
    "different_scales": _Entry(
        NoiseWarning,
        "The columns' standard deviations differ by a factor of {ratio:.3g}, so a PCA of the "
        "unscaled data follows the largest.",
        "Use scale=True if the columns have different units.",
    ),
    "serial_dependence": _Entry(
        NoiseWarning,
        "The noise is correlated from one row to the next (lag-1 correlation {correlation:.2f}), "
        "which can mimic weak components.",
        "Thin or prewhiten the rows, and compare.",
    ),
    "influential_row": _Entry(
        InfluenceWarning,
        "A component rests on {which}, alone or with very few others (leverage {leverage:.2f}).",
        "Check that row for errors, and compare with the result without it.",
    ),
    "influential_column": _Entry(
        InfluenceWarning,
        "A component rests on {which} alone (leverage {leverage:.2f}).",
        "If that column is only noisier or in other units, use noise='unequal' or scale=True.",
    ),
    "near_dependence": _Entry(
        InfluenceWarning,
        "The last {count:.0f} eigenvalue(s) lie far below the rest and were taken for nearly exact "
        "dependence, not for the noise; if they are the noise, the dimension is {rank:.0f}.",
        "Remove near-copies, rounded totals and nearly constant columns.",
    ),
    "zero_eigenvalues": _Entry(
        InfluenceWarning,
        "{count} eigenvalue(s) are zero. Copies or totals behind them can count as components, "
        "and a list padded with zeros hides the noise.",
        "Use select or select_from_covariance, which can tell.",
    ),
    "maybe_truncated": _Entry(
        RangeWarning,
        "The last eigenvalues are closer together than noise leaves them, as in a truncated list.",
        "Pass all the eigenvalues, and n_features.",
    ),
    "ambiguous_rank": _Entry(
        GapWarning,
        "The data have exact rank {rank}. They could be free of noise, with that dimension, or "
        "noisy with redundant rows or columns; the numbers cannot tell.",
        "If some are copies or combinations of others, remove them; if none is, use the rank.",
    ),
    "few_rows": _Entry(
        SampleSizeWarning,
        "{n} rows are too few to tell {d} component(s) from noise reliably.",
        "Treat the answer as a lower bound, or collect more rows.",
    ),
    "mostly_missing": _Entry(
        SampleSizeWarning,
        "With {share:.0%} of the cells missing, components can be lost or mimicked.",
        "Leave out the emptiest rows and columns, and compare.",
    ),
    "columns_equalised": _Entry(
        None,
        "The columns were equalised: each was divided by an estimate of its noise level.",
        "Use noise='equal' to take them as they are.",
    ),
    "constant_columns": _Entry(None, "Set aside as constant: {which}.", _NO_ACTION),
    "dependent_columns": _Entry(
        None, "Set aside as copies or combinations of other columns: {which}.", _NO_ACTION
    ),
    "dependent_rows": _Entry(
        None, "Set aside as copies or combinations of other rows: {which}.", _NO_ACTION
    ),
    "constraints": _Entry(
        None,
        "The {side} obey {count} exact linear constraint(s), such as a constant sum; those "
        "directions were not counted.",
        _NO_ACTION,
    ),
    "repeated_rows": _Entry(None, "Set aside as copies of earlier rows: {which}.", _NO_ACTION),
    "repeated_columns": _Entry(
        None, "Set aside as copies of earlier columns: {which}.", _NO_ACTION
    ),
    "noise_free": _Entry(
        None,
        "The data have rank {rank} to within their own precision: there is no noise.",
        "If they were reconstructed from a fit, use the original data.",
    ),
    "empty_columns": _Entry(None, "Set aside as empty: {which}.", _NO_ACTION),
    "missing_dropped": _Entry(None, "Left out for missing values: {which}.", _NO_ACTION),
    "missing_imputed": _Entry(
        None,
        "{count:,} missing cell(s), {share:.1%} of all, were imputed.",
        "This assumes that they are missing at random.",
    ),
    "implied_norms": _Entry(
        None,
        "Without the rows, their norms were taken as the spectrum implies for Gaussian data, and "
        "outliers and serial dependence were not checked.",
        "Use ebms.select if you have the rows.",
    ),
}

CODES: tuple[str, ...] = tuple(_CATALOGUE)
_DOUBTS = tuple(code for code, entry in _CATALOGUE.items() if entry.category)


def _diagnose(code: str, **details: object) -> Diagnostic:
    entry = _CATALOGUE[code]
    return Diagnostic(code, entry.message.format(**details), entry.remedy)


def _warn(findings: Iterable[Diagnostic]) -> None:
    """To be called by a public function, so that the warning points at its caller."""
    for finding in findings:
        if finding.category:
            warnings.warn(str(finding), finding.category, stacklevel=3)
