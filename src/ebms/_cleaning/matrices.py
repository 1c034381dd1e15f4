"""Clean covariance matrices: the ordinary ones together, and each of the others apart."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from .._base.typing import Ints
from .._inputs.covariance import CovarianceSource
from .._inputs.published import valid_covariance
from .._inputs.source import column_weights
from .._inputs.table import Labels
from .._settings import Settings
from .._spectrum.decomposition import decompose
from .._spectrum.laws import quantiles
from ..diagnostics import _diagnose
from .clean import Clean
from .draft import Draft
from .repair import without_redundancy
from .screen import screen


def cleaned_matrices(
    source: CovarianceSource, columns: Labels, settings: Settings
) -> Iterator[tuple[Ints, Callable[[], Clean]]]:
    matrices, shape = source.covariance, (source.n, source.p)
    left = np.ones(len(matrices), bool)
    if len(matrices) > 1 and source.size.dof >= source.p:
        sd = np.sqrt(abs(matrices.diagonal(0, 1, 2)))
        with np.errstate(all="ignore"):
            scaled = matrices / sd[:, None] / sd[..., None]
            sound = np.flatnonzero((abs(scaled - scaled.conj().swapaxes(1, 2)) < 1e-12).all((1, 2)))
        sound = sound[np.linalg.eigvalsh(scaled[sound])[:, 0] > 0]
        signs = screen(source.take(sound), settings.scale) if len(sound) else None
        if signs and len(which := np.flatnonzero(~(signs.singular | signs.step))):
            spectrum, items = signs.spectrum.take(which), sound[signs.items[which]]
            left[items], notes = False, (_diagnose("implied_norms"),)
            yield items, partial(Clean, spectrum, spectrum, shape, columns=columns, notes=notes)
    for item in np.flatnonzero(left)[:, None]:
        yield item, partial(_repaired, source.take(item), columns, settings)


def _repaired(given: CovarianceSource, columns: Labels, settings: Settings) -> Clean:
    about = given.n, given.centred, given.precision
    matrix, countable, notes = valid_covariance(given.covariance[0], *about)
    source = CovarianceSource((matrix if countable is None else countable)[None], *about)
    draft = Draft(source, Labels("row"), columns, [*notes, _diagnose("implied_norms")])
    data = without_redundancy(draft, settings)._replace(matrix=matrix)
    if countable is None:
        return data
    described = CovarianceSource(matrix[None], *about).subset(None, data.columns.positions)
    return _described_unshrunk(data, described, settings.scale)


def _described_unshrunk(data: Clean, given: CovarianceSource, scale: bool) -> Clean:
    """Shrinking narrows the noise's spectrum, as more rows would: count as if from those."""
    counted, size, values = data.spectrum, data.spectrum.size, data.spectrum.values[0]
    if size.dof >= size.features >= 6:
        tail, places = slice(len(values) // 6, None), np.arange(0.5, len(values), dtype=np.float64)
        white = quantiles(len(values), size.dof, 0, places)[tail]
        narrowing = white.var() / white.mean() ** 2 * values[tail].mean() ** 2 / values[tail].var()
        counted = counted._replace(
            size=size._replace(dof=int(size.dof * np.clip(1.3 * narrowing, 1, 10)))
        )
    return data._replace(
        spectrum=counted, described=decompose(given, size, column_weights(given, size, scale))
    )
