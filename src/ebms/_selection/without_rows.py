"""Select from a covariance matrix or its eigenvalues."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NoReturn, Unpack

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtr

from .._base import arguments as check
from .._base.table import epsilon_of
from .._base.typing import Floats, Ints
from .._stages.run import fit, run_one
from .._stages.settings import CovarianceOptions, EigenvalueOptions, settings_for
from .._stages.spectrum.cuts import weigh_cuts
from .._stages.spectrum.decomposition import Decomposition
from .._stages.spectrum.laws import completed, johns_statistic
from .._stages.step1_open.covariance import as_covariance, implied_squares
from .._stages.step1_open.source import Size, Source
from .._stages.step2_clean.clean import Draft
from .._stages.step2_clean.lost_rank import within_rank
from ..diagnostics import _warn
from .report import selection
from .result import Selection

FEW = 20  # a list this short may be all components


class _SpectrumOnly(Source):
    """Knows the size of the data and nothing more; its spectrum is given, not measured."""

    has_columns = False

    def _column_moments(self) -> NoReturn:
        raise TypeError("Eigenvalues say nothing about the columns.")

    def gram(self, weight: Floats) -> NoReturn:
        self._column_moments()

    def subset(self, rows: Ints | None, columns: Ints | None) -> NoReturn:
        self._column_moments()


def select_from_covariance(
    cov: Any,
    n_samples: int,
    **options: Unpack[CovarianceOptions],
) -> Selection:
    """Choose the number of components from a covariance or correlation matrix.

    The evidence needs the norms of the rows. Their distribution is taken as the spectrum implies
    it for Gaussian data. Outliers and serial dependence cannot be checked.

    Parameters
    ----------
    cov : array_like or data frame, shape (p, p)
        With divisor ``n_samples - 1`` if centred; it may be complex. One triangle is enough, with
        0 or NaN in the other. A matrix that rounding or pairwise deletion has left slightly
        indefinite is repaired, with a warning.
    n_samples : int
        The number of observations behind it.
    center : bool
        Whether the matrix was computed from centred data.
    rule, phi, scale, noise, noise_variance, min_components, max_components, prior
        As for :func:`select`.

    Returns
    -------
    Selection

    Examples
    --------
    >>> import ebms, numpy as np
    >>> X = ebms.simulate.spiked(200, 20, [30, 10, 5], seed=0)
    >>> ebms.select_from_covariance(np.cov(X.T), 200).n_components
    3
    """
    settings = settings_for(select_from_covariance, options)
    result = selection(run_one(as_covariance(cov, n_samples), settings), settings)
    _warn(result.diagnostics)
    return result


def select_from_eigenvalues(
    eigenvalues: ArrayLike,
    n_samples: int,
    n_features: int | None = None,
    *,
    total_variance: float | None = None,
    **options: Unpack[EigenvalueOptions],
) -> Selection:
    """Choose the number of components from the eigenvalues of a PCA already run.

    As :func:`select_from_covariance`, except that the noise must be taken as equal.

    Parameters
    ----------
    eigenvalues : array_like
        Of the covariance matrix, in any order: all ``min(n_samples - 1, n_features)`` of them, or
        the leading ones together with `n_features` and `total_variance`.
    n_samples : int
        The number of observations.
    n_features : int, optional
        The number of variables. By default it is the number of eigenvalues, and there is a
        warning if the list looks cut off. It is required for wide data.
    total_variance : float, optional
        The sum of all the eigenvalues, which is the sum of the variables' variances. The
        eigenvalues that are not given then follow a noise law fitted to the last that are. Give
        about ten more than there are components; a warning says when they are too few.
    noise_variance : float, optional
        The variance of the noise, if it is known.
    center : bool
        Whether the data were centred.
    rule, phi, min_components, max_components, prior
        As for :func:`select`.

    Returns
    -------
    Selection

    Examples
    --------
    >>> import ebms
    >>> ebms.select_from_eigenvalues([9.1, 4.2, 1.2, 1.1, 1.0, 0.9, 0.8], 200).n_components
    2
    """
    settings = settings_for(select_from_eigenvalues, options)
    if settings.noise_variance is None:
        settings = replace(settings, noise="equal")
    elif settings.noise_variance.size > 1:
        raise check.invalid("noise_variance", settings.noise_variance, "one number")
    n = check.whole("n_samples", n_samples, 2)
    epsilon = epsilon_of(getattr(eigenvalues, "dtype", None))
    values, p = _checked_eigenvalues(eigenvalues, n, n_features, settings.center)
    dof = n - settings.center
    rest = _rest(values, min(dof, p), n_features, total_variance)
    unit, measured, reached = values[0], None, True
    if rest:
        relative, total = values / unit, (values.sum() + rest) / unit
        values, reached = completed(relative, total, min(dof, p), max(dof, p))
        values, measured = values * unit, len(relative)
    values = np.pad(values, (0, min(dof, p) - len(values)))
    source, sums = _SpectrumOnly(n, p, settings.center, 0.0), values[None] / unit * dof
    squares = implied_squares(sums.sum(axis=1), (sums**2).sum(axis=1), n)
    weight = np.full((1, p), unit**-0.5)
    spectrum = Decomposition(source, source.size, weight, sums, squares, np.zeros(1), None)
    spectrum = spectrum._replace(measured=measured, reaches_noise=reached)
    draft = Draft(np.arange(1), source, np.zeros(1), spectrum=spectrum)
    if not rest and (rank := _rank(values, epsilon)) < len(values):
        (draft,) = within_rank(draft, rank, 2 * rank <= len(values))
        draft = draft.noted("zero_eigenvalues", count=len(values) - rank)
    elif n_features is None and total_variance is None and _looks_cut_off(values, source.size):
        draft = draft.noted("maybe_truncated")
    result = selection(fit(draft.clean((n, p)), settings), settings)
    _warn(result.diagnostics)
    return result


def _rank(values: Floats, epsilon: float) -> int:
    rank = int(np.count_nonzero(values > 10 * epsilon * values[0]))
    if rank < len(values) and values[rank - 1] < 100 * values[rank]:  # no drop: they are noise
        return int(np.count_nonzero(values > 1e-30 * values[0]))
    return rank


def _looks_cut_off(values: Floats, size: Size) -> bool:
    """A whole spectrum ends in a floor of noise, about as wide as John's statistic expects."""
    if np.isclose(values.sum(), [1, 100, len(values)], rtol=2e-3).any():  # shares, or correlations
        return False
    relative = values / values[0]
    d = int(weigh_cuts(relative[None], size).likeliest[0])
    left = len(values) - d
    if left <= 2 or (len(values) < FEW and (d == 0 or relative[-1] > 0.25)):
        return True
    statistic, freedom = johns_statistic(relative[d:], size.dof - d)
    below = chdtr(freedom, statistic)
    return bool(below < 1e-3 or (below > 1 - 1e-6 and left < FEW))


def _rest(values: Floats, size: int, n_features: int | None, total_variance: Any) -> float:
    """The sum of the eigenvalues that were not given."""
    if total_variance is None:
        if len(values) < size:
            raise ValueError(
                f"eigenvalues is truncated: it has {len(values)} of {size} values. The small ones "
                "measure the noise, so pass total_variance, the sum of the variables' variances."
            )
        return 0.0
    total = check.positive("total_variance", total_variance)
    if total.ndim:
        raise check.invalid("total_variance", total_variance, "one number")
    rest, slack = float(total - values.sum()), 0.01 * float(total)
    if len(values) == size and rest > slack and n_features is None:
        raise ValueError("The eigenvalues add up to less than total_variance: pass n_features too.")
    most = (size - len(values)) * values[-1]
    if not -slack <= rest <= most + slack:
        least = values.sum()
        fix = f"the sum of all the eigenvalues, from {least:.6g} to {least + most:.6g}"
        raise check.invalid("total_variance", total_variance, fix)
    return min(rest, most) if rest > 1e-12 * total else 0.0


def _checked_eigenvalues(
    given: Any, n: int, n_features: int | None, centred: bool
) -> tuple[Floats, int]:
    values = check.reals("eigenvalues", given)
    slack = max(1e-9, 10 * epsilon_of(getattr(given, "dtype", None)))
    if values.ndim != 1 or len(values) < 2 or not np.isfinite(values).all():
        raise check.invalid("eigenvalues", given, "a list of at least two finite numbers")
    values = np.sort(values)[::-1]
    if values[0] <= 0 or values[-1] < -slack * values[0]:
        raise check.invalid("eigenvalues", given, "variances: none negative, and one above 0")
    dof = n - centred
    if n_features is None and dof <= len(values) <= n:
        raise ValueError(
            f"{len(values)} eigenvalues are all that {n} rows can give, whatever the number of "
            "variables: pass n_features."
        )
    p = len(values) if n_features is None else check.whole("n_features", n_features, len(values))
    check.check_enough(n, p, centred)
    check.check_summarised(n, p)
    check.check_sparse_shape(n, p)
    size = min(dof, p)
    if values[size:].sum() > slack * values.sum():
        fix = f"the true count: {n} rows give at most {dof} eigenvalues above 0"
        raise check.invalid("n_samples", n, fix)
    return np.maximum(values[:size], 0), p
