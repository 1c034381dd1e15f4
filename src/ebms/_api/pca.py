"""The components of one data set."""

from __future__ import annotations

from typing import Any

from .._base import parallel
from .._results.components import Components
from .._settings import settings_for, takes_settings
from ..diagnostics import _warn
from .components import checked_count, components_of, components_of_covariance, to_warn_of
from .without_rows import ABOUT_ROWS


@takes_settings()
def pca(
    X: Any, n_components: float | str | None = None, *, workers: int | None = None, **options: Any
) -> Components:
    """Count the principal components, and give their loadings and scores.

    They are those of ordinary PCA, unless the noise is plainly uneven or a model of it is named.

    Parameters
    ----------
    X : array_like, shape (n, p)
        Anything that :func:`select` takes.
    n_components : int, float, "major" or "detectable", optional
        How many to keep: a number, one of the two counts, or the fewest that hold this share of
        the variance. The default is "major", the number selected.
    workers, **options
        As for :func:`select`.

    Returns
    -------
    Components

    Warns
    -----
    EbmsWarning
        For each fault in the data; and for each doubt about the major count, if that is kept.

    Notes
    -----
    If the noise was whitened, the leading axes are found in the whitened data and taken back to
    the data's units. There they are turned, within their span, to be orthogonal and in order of
    variance. Scores are then weighted least squares estimates, in which noisy columns count less.

    Examples
    --------
    >>> import ebms
    >>> X = ebms.simulate.spiked(200, 20, [30, 10, 5], seed=0)
    >>> fit = ebms.pca(X)
    >>> fit.loadings.shape, fit.scores.shape
    ((20, 3), (200, 3))
    >>> fit.rotate("varimax").component_names
    ('RC1', 'RC2', 'RC3')
    """
    settings, asked = settings_for(pca, options), checked_count(n_components)
    count = 1 if workers is None else parallel.worker_count(workers)
    result = components_of(X, settings, asked, count)
    _warn(to_warn_of(result, asked))
    return result


@takes_settings(without=ABOUT_ROWS)
def pca_from_covariance(
    cov: Any, n_samples: int, n_components: float | str | None = None, **options: Any
) -> Components:
    """The loadings of a covariance or correlation matrix.

    Parameters
    ----------
    cov, n_samples, **options
        As for :func:`select_from_covariance`.
    n_components : int, float or str, optional
        As for :func:`pca`.

    Returns
    -------
    Components
        It has no scores. Its `transform` takes rows that are already centred and in the units
        of `cov`: for a correlation matrix, standardised rows.

    Examples
    --------
    >>> import ebms, numpy as np
    >>> X = ebms.simulate.spiked(200, 20, [30, 10, 5], seed=0)
    >>> ebms.pca_from_covariance(np.cov(X.T), 200).loadings.shape
    (20, 3)
    """
    settings, asked = settings_for(pca_from_covariance, options), checked_count(n_components)
    result = components_of_covariance(cov, n_samples, settings, asked)
    _warn(to_warn_of(result, asked))
    return result
