"""Measure every data set in the same two views: as given, and equalised.

This is the last pass that counting makes over the data. Neither view depends on the order of the
rows or of the columns.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ._base.typing import Bools, Floats
from ._cleaning.clean import Clean
from ._inputs.source import Size
from ._noise.equalise import equalised
from ._noise.whitening import Whitened, Whitening
from ._settings import Settings
from ._spectrum.cuts import Cuts, weigh_cuts
from ._spectrum.decomposition import of_gram
from ._spectrum.digest import Digest, digests
from ._spectrum.norms import Nodes

STANDARDISED = 1e-3  # the greatest deviation of the columns' log spreads


class View(NamedTuple):
    whitened: Whitened
    cuts: Cuts
    rows: Digest | None
    columns: Digest | None
    column_axes: Floats | None


class Views(NamedTuple):
    given: View  # after any noise model that was declared
    equalised: View | None
    resolved: Bools  # the items for which `equalised` means something
    nodes: Nodes  # the norms of the rows, as given
    noise: str  # the option, which says whether a model has whitened what is given
    weighted: bool  # by sample weights, which hide how the rows themselves lie
    ratings: Bools
    standardised: Bools
    unevenness: Floats  # (B, 3): of the columns' log spreads, and the columns' and rows' log noise

    @property
    def size(self) -> Size:
        return self.given.whitened.spectrum.size


def measure(data: Clean, whitened: Whitened, settings: Settings) -> Views:
    spectrum = whitened.spectrum
    source, size, count = spectrum.source, spectrum.size, len(spectrum.values)
    nodes, unevenness = Nodes.of(spectrum.squares, size.n, size.features), np.zeros((count, 3))
    if source.has_columns:
        unevenness[:, 0] = np.log(source.moments.spread * spectrum.weight).std(axis=1)
        standardised = unevenness[:, 0] < STANDARDISED
    else:  # the eigenvalues of correlations have a mean of 1
        mean = np.log(spectrum.values.sum(axis=1) / size.divisor / source.p) - 2 * np.log(
            spectrum.weight[:, 0]
        )
        standardised = np.abs(mean) < 2 * STANDARDISED + 1 / size.dof
    weighted = data.weights is not None and data.weights.counted
    second, resolved, ratings = None, np.zeros(count, bool), np.zeros(count, bool)
    wanted = settings.noise == "ordinal" or (settings.noise == "auto" and settings.rule != "paper")
    if wanted and source.has_columns and not source.truncated and data.noise_free_rank is None:
        if data.levels is not None and settings.noise == "auto":
            ratings = data.levels.ratings
        second, resolved = _equalised(data, whitened, ratings, weighted)
        columns, rows = second.whitened.whitening.columns, second.whitened.whitening.rows
        unevenness[:, 1] = (np.log(columns) - np.log(spectrum.weight)).std(axis=1)
        unevenness[:, 2] = 0 if rows is None else np.log(rows).std(axis=1)
    return Views(
        _view(whitened),
        second,
        resolved,
        nodes,
        settings.noise,
        weighted,
        ratings,
        standardised,
        unevenness,
    )


def _equalised(data: Clean, given: Whitened, ratings: Bools, weighted: bool) -> tuple[View, Bools]:
    """A row at the end of a rating scale only seems quiet, and sample weights must stay as they are."""
    spectrum, levels = given.spectrum, data.levels
    by_row = ~ratings & (not (weighted or spectrum.source.complex))
    source, weight, rows, gram, resolved = equalised(
        spectrum, by_row, levels if ratings.any() else None
    )
    found = of_gram(source, spectrum.size, weight, gram)
    return _view(Whitened(found, Whitening(weight, rows)), of_rows=False), resolved


def _view(whitened: Whitened, of_rows: bool = True) -> View:
    spectrum = whitened.spectrum
    cuts = weigh_cuts(
        spectrum.values,
        spectrum.size,
        spectrum.source.complex,
        whitened.known_noise,
        spectrum.measured,
    )
    return View(whitened, cuts, *digests(spectrum, of_rows))
