"""From the fit of one data set to its components."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from .._base import arguments as check
from .._base.typing import Floats
from .._cleaning.preprocessing import Preprocessing
from .._cleaning.whitening import Whitening
from .._components import supplementary
from .._components.basis import Basis
from .._components.extraction import extract, over_plain_rows, principal
from .._inputs.convert import without_codes
from .._inputs.frames import levels_of
from .._inputs.table import Table
from .._results.components import Components
from .._results.labelled import library_of, table_of
from .._settings import Settings
from .._spectrum.decomposition import decompose
from .fit import Fit, fit_prepared
from .prepare import Prepared, prepare
from .report import report


def components_of(
    X: Any, settings: Settings, asked: int | None, workers: int = 1, for_estimator: bool = False
) -> Components:
    """An estimator needs at least one component, but neither the minor ones nor the scores."""
    table = without_codes(table_of(X), settings.na_values)
    decoded = replace(settings, na_values=None) if settings.na_values else settings
    data = prepare(table, decoded, workers)
    found = fit_prepared(data, settings)
    if for_estimator:
        asked = max(int(found.answer[0]) if asked is None else asked, 1)
    basis, coordinates = fit_basis(table, data, found, settings, asked, not for_estimator)
    return _record(data, found, settings, basis, coordinates, X)


def components_of_covariance(
    cov: Any, matrix: Floats, data: Prepared, settings: Settings, asked: int | None
) -> Components:
    found = fit_prepared(data, settings)
    basis = principal(_extracted(data, found, settings, asked)[0], True)
    basis = supplementary.from_covariance(basis, matrix, settings.scale)
    return _record(data, found, settings, basis, None, cov)


def fit_basis(
    table: Table, data: Prepared, found: Fit, settings: Settings, asked: int | None, scored: bool
) -> tuple[Basis, Floats | None]:
    """The basis, and if `scored` the coordinates of every row of the input."""
    basis, steps = _extracted(data, found, settings, asked)
    if (steps.whitening.whiten_rows(np.ones((len(steps.rows), 1))) != 1).any():
        basis = over_plain_rows(basis, table.values, *_row_shares(data, steps, settings))
    basis, whole = principal(basis, found.analysis.noise != "equal"), basis.counted.all()
    if whole and not scored:
        return basis, None
    coordinates = basis.coordinates(table.values)
    if not whole:
        shares, unbiased = _row_shares(data, steps, settings)
        basis = supplementary.from_rows(
            basis, table, coordinates, shares, unbiased, settings.center, settings.scale
        )
    return basis, coordinates


def _row_shares(data: Prepared, steps: Preprocessing, settings: Settings) -> tuple[Floats, float]:
    """Each input row's share in a mean; and the factor from a mean square to a variance."""
    weights, shares = data.weights, np.zeros(steps.shape[0])
    shares[steps.rows] = 1 if weights is None else weights / weights.max()
    shares /= shares.sum()
    if weights is None:
        return shares, data.source.n / data.source.divisor
    kind = settings.weight_kind
    frequencies = kind == "frequency" or (kind == "auto" and not np.any(weights % 1))
    total = weights.sum() if frequencies else 1 / (shares @ shares)
    return shares, float(total / (total - settings.center))


def _extracted(
    data: Prepared, found: Fit, settings: Settings, asked: int | None
) -> tuple[Basis, Preprocessing]:
    spectrum, whitening = found.analysis.spectrum, found.analysis.whitening
    source = data.covariance.source
    if data.covariance is not data.spectrum:  # counted without the weights, described with them
        equal = found.analysis.noise == "equal"
        spectrum = data.covariance if equal else decompose(source, spectrum.weight)
        whitening = Whitening(source.moments.mean, spectrum.weight)
    if asked is None:
        count = int(found.answer[0])
        kept = max(count, min(int(found.detectable[0]), found.problem.last))
    else:
        count = kept = asked
    most = data.noise_free_rank or spectrum.measured or spectrum.source.size
    if count > most:
        name = "min_components" if asked is None else "n_components"
        raise check.invalid(name, count, f"at most {most}, all that can be had from these data")
    rows, columns = (
        np.arange(size) if places is None else places
        for size, places in zip(data.shape, (data.kept_rows, data.kept_columns), strict=True)
    )
    spread = source.moments.spread[0] * (source.n / source.divisor) ** 0.5
    scale = spread if settings.scale else np.ones(len(spread))
    steps = Preprocessing(
        data.shape, rows, columns, source.moments.mean[0], spread, scale, whitening
    )
    return extract(spectrum, steps, count, min(kept, most)), steps


def _record(
    data: Prepared, found: Fit, settings: Settings, basis: Basis, coordinates: Floats | None, X: Any
) -> Components:
    selection = report(data, found, settings)
    options, prior = settings.given(), selection.settings["prior"]
    if prior is not None:  # by dimension, since fewer rows may leave fewer candidates
        options["prior"] = dict(zip(selection.dims.tolist(), prior, strict=True))
    return Components(
        selection=selection,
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
    )
