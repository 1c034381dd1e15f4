"""The components of one data set."""

from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Unpack

import numpy as np

from .._base import arguments as check
from .._base import parallel
from .._base.frames import library_of
from .._base.table import Table
from .._base.typing import Floats
from .._selection.report import selection
from .._stages.run import Fit, run_one
from .._stages.settings import CovarianceOptions, Options, Settings, settings_for
from .._stages.spectrum.cuts import COLOURED
from .._stages.spectrum.decomposition import Decomposition, decompose
from .._stages.spectrum.laws import quantiles
from .._stages.step1_open.convert import table_of, without_codes
from .._stages.step1_open.covariance import as_covariance
from .._stages.step1_open.frames import levels_of
from .._stages.step1_open.opening import open_source
from .._stages.step1_open.source import GRAM_TRUSTED, column_weights
from .._stages.step2_clean.clean import Clean
from .._stages.step2_clean.repair import cleaned
from .._stages.step3_transform.whitening import Whitened, Whitening, unmodelled
from ..diagnostics import Diagnostic, _warn
from ..diagnostics._catalogue import ABOUT_COUNT
from .basis import Basis
from .extraction import (
    Shares,
    aside_from_covariance,
    aside_from_rows,
    blank_basis,
    extract,
    over_plain_rows,
    principal,
)
from .result import Components

Count = int | float | str


def pca(
    X: Any,
    n_components: float | str | None = None,
    *,
    workers: int | None = None,
    **options: Unpack[Options],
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


def pca_from_covariance(
    cov: Any,
    n_samples: int,
    n_components: float | str | None = None,
    **options: Unpack[CovarianceOptions],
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
    table = as_covariance(cov, n_samples)
    found = run_one(table, settings)
    assert found.data.matrix is not None
    basis = principal(_extracted(table, found, settings, asked, True)[0], True)
    basis = aside_from_covariance(basis, found.data.matrix, settings.scale)
    result = Components(**fields_of(found, settings, basis, None, cov))
    _warn(to_warn_of(result, asked))
    return result


def checked_count(n_components: Any, default: str = "major") -> Count:
    if isinstance(n_components, str | None) and n_components in (None, "major", "detectable"):
        return str(n_components or default)
    if isinstance(n_components, Integral) and not isinstance(n_components, bool):
        return check.whole("n_components", n_components, 0)
    if isinstance(n_components, Real) and 0 < float(n_components) < 1:
        return float(n_components)
    fix = "a whole number, 'major', 'detectable', or a share of the variance between 0 and 1"
    raise check.invalid("n_components", n_components, fix)


def to_warn_of(result: Components, asked: Count) -> list[Diagnostic]:
    """Doubts about the major count are beside the point if another was asked for. So is uneven
    noise, where ordinary PCA was asked for with a given count."""
    spared = ABOUT_COUNT if isinstance(asked, str) else ABOUT_COUNT | {"unequal_noise"}
    return [d for d in result.diagnostics if asked == "major" or d.code not in spared]


def components_of(
    X: Any, settings: Settings, asked: Count, workers: int = 1, for_estimator: bool = False
) -> Components:
    """An estimator needs at least one component, but neither the minor ones nor the scores."""
    table = without_codes(table_of(X), settings.na_values)
    found = run_one(table, replace(settings, na_values=None), workers)
    basis, coordinates = fit_basis(table, found, settings, asked, not for_estimator)
    return Components(**fields_of(found, settings, basis, coordinates, X))


def fit_basis(
    table: Table, found: Fit, settings: Settings, asked: Count, scored: bool
) -> tuple[Basis, Floats | None]:
    """The basis, and if `scored` the coordinates of every row of the input."""
    basis, data, whitened = _extracted(table, found, settings, asked, scored)
    if whitened.whitening.rows is not None or whitened.whitening.row_filter is not None:
        basis = over_plain_rows(basis, table.values, row_shares(data, settings))
    basis, whole = principal(basis, whitened.modelled), basis.counted.all()
    if whole and not scored:
        return basis, None
    coordinates = basis.coordinates(table.values)
    if not whole:
        basis = aside_from_rows(basis, table, coordinates, row_shares(data, settings), settings)
    return basis, coordinates


def row_shares(data: Clean, settings: Settings) -> Shares:
    """Of the input's rows."""
    weights, size, shares = data.weights, data.spectrum.size, np.zeros(data.shape[0])
    kept = slice(None) if data.rows.positions is None else data.rows.positions
    shares[kept] = 1 / size.n if weights is None else weights.shares
    if weights is None:
        return Shares(shares, size.n / size.divisor)
    return Shares(shares, weights.total / (weights.total - settings.center))


def _analysed(data: Clean, whitened: Whitened) -> Whitened:
    """What the axes come from."""
    if not whitened.modelled:
        return unmodelled(data.described)
    if data.uncounted is None:
        return whitened
    weight = whitened.spectrum.weight  # counted with the weights cut, and described with them whole
    described = decompose(data.uncounted.source, data.uncounted.size, weight)
    return Whitened(described, Whitening(weight))


def _as_given(table: Table, counted: Clean, settings: Settings) -> Clean:
    """With the copies and the sums that counting set aside. Constants add nothing to a PCA."""
    if counted.matrix is None:
        plain = replace(settings, scale=False, na_values=None)
        ((_, clean),) = cleaned(open_source(table, settings.center), table, plain, unaltered=True)
        source, size = (data := clean()).described.source, data.described.size
    else:
        source = open_source(table._replace(values=counted.matrix), settings.center)
        data, size = counted._replace(columns=table.columns), source.size
    varying = np.flatnonzero(~(data.cells or source).constant[0])
    source, size = source.subset(None, varying), size._replace(features=len(varying))
    weight = column_weights(source, size, settings.scale)
    spectrum = decompose(source, size, weight, counted.described.precise)
    # The noise has only the freedom that counting left it.
    dof, features = counted.described.size.dof, counted.described.size.features
    return data._replace(
        uncounted=spectrum._replace(size=size._replace(dof=dof, features=features)),
        columns=data.columns.keep(varying),
        weights=data.weights and data.weights._replace(centre=data.weights.centre[varying]),
        noise_free_rank=counted.noise_free_rank,
    )


def _extracted(
    table: Table, found: Fit, settings: Settings, asked: Count, scored: bool
) -> tuple[Basis, Clean, Whitened]:
    """The unturned basis, and the data that it was taken from."""
    data, views, answer, _ = found
    # A share of the variance is kept by ordinary PCA, which needs the fewest components for it.
    is_equalised = answer.equalised[0] and not isinstance(asked, float)
    whitened = (views.equalised_data if is_equalised else None) or views.whitened
    is_ordinary = settings.model == "equal" and not whitened.modelled
    if restored := is_ordinary and any(note.code == "set_aside" for note in data.notes):
        data = _as_given(table, data, settings)
    spectrum = (whitened := _analysed(data, whitened)).spectrum
    most = data.noise_free_rank or spectrum.measured or spectrum.size.short
    if restored:  # a rounded sum has a small component of its own
        values = spectrum.values[0, : spectrum.measured]
        most = max(most, int(np.sum(values > GRAM_TRUSTED * values[0])))
    major, detectable = int(answer.major[0]), min(int(answer.detectable[0]), answer.last)
    if isinstance(asked, float):
        shares = data.described.values[0].cumsum()
        count = min(int(shares.searchsorted(asked * shares[-1])) + 1, most)
    else:
        useful = max(detectable, min(_above_white_noise(spectrum), answer.last, most))
        named = {"major": major, "detectable": detectable, "useful": useful}
        count = asked if isinstance(asked, int) else named[asked]
    if not (scored or isinstance(asked, int)):
        count = max(count, 1)
    if count > most:
        name = "min_components" if isinstance(asked, str) else "n_components"
        raise check.invalid(name, count, f"at most {most}, all that can be had from these data")
    kept = count
    if scored and asked == "major":  # for `denoised`, which removes only white noise if it can
        view = views.equalised if answer.equalised[0] else views.given
        white = int(view.cuts.posterior(slice(COLOURED)).argmax())
        is_floor = 3 * white < most or view.cuts.ends_in_white(answer.major)[0] > 0.5
        kept = min(max(count, detectable, white * is_floor), answer.last, most)
    return extract(whitened, blank_of(data, count, kept, settings.scale)), data, whitened


def blank_of(data: Clean, count: int, kept: int, scaled: bool) -> Basis:
    counted = np.zeros(data.shape[1], bool)
    counted[slice(None) if data.columns.positions is None else data.columns.positions] = True
    mean = data.described.source.moments.mean[0] if data.weights is None else data.weights.centre
    return blank_basis(data.described, mean, counted, count, kept, scaled)


def _above_white_noise(spectrum: Decomposition) -> int:
    """Horn's count: the eigenvalues above those that independent columns would have."""
    values, size = spectrum.values[0, : spectrum.size.short], spectrum.size
    variances = (spectrum.source.moments.spread * spectrum.weight) ** 2
    # In wide data, columns of unlike variance act as fewer alike ones.
    alike = variances.sum() ** 2 / (variances**2).sum()
    longer = size.long if spectrum.source.tall else max(alike, size.short)
    noise = values.mean() * quantiles(size.short, longer, 0, np.arange(float(size.short)))
    return int((values > noise).argmin())


def fields_of(
    found: Fit, settings: Settings, basis: Basis, coordinates: Floats | None, X: Any
) -> dict[str, Any]:
    data, chosen = found.data, selection(found, settings)
    options, prior = settings.given(), chosen.settings["prior"]
    if prior is not None:  # by dimension, since fewer rows may leave fewer candidates
        options["prior"] = dict(zip(chosen.dims.tolist(), prior, strict=True))
    return dict(  # noqa: C408
        selection=chosen,
        rotation=None,
        _basis=basis,
        _coordinates=coordinates,
        _turn=np.eye(basis.count),
        _normalize=False,
        _options=options,
        _library=library_of(X),
        _rows=data.rows.names,
        _columns=data.columns.names,
        _levels=levels_of(X),
        _data=None if coordinates is None else X,
        _used=data.rows.positions,
        _limits=None,
    )
