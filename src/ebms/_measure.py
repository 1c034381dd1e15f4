"""Measure every data set in the same two views: as given, and equalised.

This is the last pass that counting makes over the data. Neither view depends on the order of the
rows or of the columns.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ._base.typing import Bools, Floats, Ints
from ._cleaning.clean import Clean
from ._inputs.source import Levels, Size
from ._noise.equalise import equalised
from ._noise.whitening import Whitened, Whitening
from ._settings import Settings
from ._spectrum.cuts import Cuts, weigh_cuts
from ._spectrum.decomposition import Decomposition, of_gram
from ._spectrum.digest import TOP, Digest, digests
from ._spectrum.norms import Nodes

STANDARDISED = 1e-3  # the greatest deviation of the columns' log spreads
ONE_PLACE, WHITE_ENOUGH = 0.8, 0.3  # probabilities: of that place, and of the plain white law
LONE = 0.7  # the leverage of a row or a column that is a component by itself


class View(NamedTuple):
    whitened: Whitened
    cuts: Cuts
    rows: Digest | None
    columns: Digest | None
    column_axes: Floats | None


class Views(NamedTuple):
    given: View  # after any noise model that was declared
    white: Bools  # the items whose noise is plainly white
    closer: Ints  # the items that get a closer look: at their clusters, and in the second view
    equalised: View | None  # of those items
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
        unevenness[:, 0] = (np.log(source.moments.spread) + np.log(spectrum.weight)).std(axis=1)
        standardised = unevenness[:, 0] < STANDARDISED
    else:  # the eigenvalues of correlations have a mean of 1
        mean = np.log(spectrum.values.sum(axis=1) / size.divisor / source.p) - 2 * np.log(
            spectrum.weight[:, 0]
        )
        standardised = np.abs(mean) < 2 * STANDARDISED + 1 / size.dof
    weighted = data.weights is not None and data.weights.counted
    given, closer, second = _view(whitened), np.arange(count), None
    resolved, ratings = np.zeros((2, count), bool)
    white = plainly_white(given)
    auto = settings.model == "auto"
    can_equalise = source.has_columns and not source.truncated and data.noise_free_rank is None
    if auto and can_equalise:
        ratings = ratings if data.levels is None else data.levels.ratings
        closer = np.flatnonzero(ratings | ~white)
    elif settings.model == "equal":  # no direction is special to the model
        closer = closer[:0]
    if can_equalise and len(closer) and (auto or settings.noise == "ordinal"):
        part = spectrum.take(closer)
        levels = data.levels.take(closer) if data.levels and ratings.any() else None
        second, resolved[closer] = _equalised(part, levels, ratings[closer] | weighted)
        columns, rows = second.whitened.whitening.columns, second.whitened.whitening.rows
        unevenness[closer, 1] = (np.log(columns) - np.log(part.weight)).std(axis=1)
        unevenness[closer, 2] = 0 if rows is None else np.log(rows).std(axis=1)
    return Views(
        given, white & ~ratings, closer, second, resolved, nodes, settings.model, weighted, ratings,
        standardised, unevenness,
    )  # fmt: skip


def plainly_white(view: View) -> Bools:
    """Whether white noise begins at one clear place, with no lone row or column above it."""
    cuts, chances = view.cuts.likeliest, view.cuts.weights.sum(axis=1)
    plain = (chances.max(axis=1) > ONE_PLACE) & (view.cuts.white_after(cuts) > WHITE_ENOUGH)
    plain &= 2 * cuts < view.whitened.spectrum.size.short
    for side in view.rows, view.columns:
        if side is not None:
            last = np.minimum(cuts, side.sums.shape[1] - 1)
            plain &= side.sums[np.arange(len(cuts)), last, TOP] < LONE
    return np.asarray(plain)


def _equalised(spectrum: Decomposition, levels: Levels | None, fixed: Bools) -> tuple[View, Bools]:
    """Rows stay `fixed` under sample weights, and in ratings, where an extreme one seems quiet."""
    source, weight, rows, gram, resolved = equalised(
        spectrum, ~(fixed | spectrum.source.complex), levels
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
