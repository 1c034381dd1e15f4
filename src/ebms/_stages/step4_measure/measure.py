"""Measure every data set in two views: as given, and equalised.

This is the last pass that counting makes over the data. Neither view depends on the order of the
rows or of the columns.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._base.typing import Bools, Floats, Ints
from ..settings import Settings
from ..spectrum.cuts import Cuts, weigh_cuts
from ..spectrum.decomposition import of_gram
from ..step1_open.source import Size
from ..step2_clean.clean import Clean
from ..step3_transform.equalise import equalised, refined_values
from ..step3_transform.ratings import Ratings, ratings_of
from ..step3_transform.whitening import Whitened, Whitening
from .digest import Digests, digests
from .floor import Floor, floor_of, free, without_lone_rows

FEWEST = 3  # eigenvalues of a floor; any two can pass for one
# Rows for each column, between which a step comes in by degrees: taking ratings as such, and
# refining the noise levels.
FOR_RATINGS, FOR_REFINING = (2, 4), (25, 100)


class View(NamedTuple):
    cuts: Cuts
    floor: Floor


class Views(NamedTuple):
    """Of a stack. An item that was not equalised has the same view twice."""

    whitened: Whitened  # after any noise model that was declared
    digests: Digests
    given: View
    equalised: View
    is_equalised: Bools
    unevenness: Floats  # (B, 2): the deviations of the columns' and the rows' log noise levels
    ratings: Floats  # from 0 for measurements to 1 for a table of ratings
    equalised_data: Whitened | None = None  # of a stack of one

    @property
    def size(self) -> Size:
        return self.whitened.spectrum.size


def measure(data: Clean, whitened: Whitened, settings: Settings) -> Views:
    spectrum, count = whitened.spectrum, len(whitened.spectrum.values)
    source, size = spectrum.source, spectrum.size
    weights = data.counted_shares
    found = digests(spectrum, weights, for_clusters=settings.rule == "guarded")
    can_equalise = source.has_columns and not source.truncated and data.noise_free_rank is None
    can_equalise &= settings.model in ("auto", "ordinal") and settings.rule != "paper"
    ratings = _ratings(data, weights) if can_equalise and settings.model == "auto" else None
    rated = np.zeros(count) if ratings is None else ratings.overall

    given = _view(spectrum.values, whitened, 1 if whitened.known_noise else FEWEST)
    ordinary = 1 if found.rows is None else without_lone_rows(found.rows, size)
    white = given.floor.white * ordinary

    def doubted(by: Floats) -> View:
        """Ratings of like difficulty make components of their own, until they are linearised."""
        return given._replace(floor=given.floor._replace(white=white * (1 - by[:, None])))

    first, no, even = doubted(rated), np.zeros(count, bool), np.zeros((count, 2))
    views = Views(whitened, found, first, first, is_equalised=no, unevenness=even, ratings=rated)
    if can_equalise and len(items := unsettled(first.floor.clear_with_spare)):
        views = _with_equalised(views, items, ratings and ratings.take(items), weights)
        # Ratings that do not correlate at all have no such components.
        return views._replace(given=doubted(rated * (1 - views.equalised.floor.cut[:, 0])))
    return views


def unsettled(shares: Floats) -> Ints:
    """The items that have probability left to share out."""
    return np.flatnonzero(free(shares) > 1e-12)


def _view(values: Floats, like: Whitened, fewest: int) -> View:
    spectrum = like.spectrum
    cuts = weigh_cuts(
        values, spectrum.size, spectrum.source.complex, like.known_noise, spectrum.measured
    )
    return View(cuts, floor_of(cuts, spectrum.size, fewest))


def _between(size: Size, ends: tuple[int, int]) -> float:
    """From 0 to 1 as the rows for each column go from one end to the other."""
    along = math.log(size.dof / size.features / ends[0]) / math.log(ends[1] / ends[0])
    return min(max(along, 0), 1)


def _ratings(data: Clean, weights: Floats | None) -> Ratings | None:
    share = _between(data.spectrum.size, FOR_RATINGS)
    if not share or data.observed is None or data.observed.complex or not data.observed.centred:
        return None
    ratings = ratings_of(data.observed, weights)
    return ratings and ratings._replace(degree=share * ratings.degree)


def _with_equalised(
    views: Views, items: Ints, ratings: Ratings | None, weights: Floats | None
) -> Views:
    part, size = views.whitened.spectrum.take(items), views.size
    source, weight, rows, gram, resolved = equalised(
        part, not part.source.complex, ratings, weights
    )
    refining = _between(size, FOR_REFINING) if size.features == source.p else 0
    spectrum = of_gram(source, size, weight, gram.copy() if refining else gram)
    whitened = Whitened(spectrum, Whitening(weight, rows))
    # The m levels that were fitted must leave a floor's q (q + 1) / 2 moments something to test.
    fewest = max(math.ceil(math.sqrt(2 * size.short + 6.25) - 0.5), FEWEST)
    view = _view(spectrum.values, whitened, fewest)
    if refining:  # with so many rows, the equaliser's own error would show as coloured noise
        view = view._replace(floor=_refined(view.floor, gram, whitened, fewest, refining))

    done, unevenness = np.zeros_like(views.is_equalised), views.unevenness.copy()
    done[items] = resolved
    unevenness[items, 0] = np.log(weight / part.weight).std(axis=1)
    unevenness[items, 1] = 0 if rows is None else np.log(rows).std(axis=1)

    def merged(given: Floats, own: Floats) -> Floats:
        if done.all():
            return own
        whole = given.copy()
        whole[done] = own[resolved]
        return whole

    cuts = Cuts(*map(merged, views.given.cuts, view.cuts))
    return views._replace(
        equalised=View(cuts, Floor(*map(merged, views.given.floor, view.floor))),
        is_equalised=done,
        unevenness=unevenness,
        equalised_data=whitened if len(done) == 1 else None,
    )


def _refined(floor: Floor, gram: Floats, like: Whitened, fewest: int, degree: float) -> Floor:
    """The levels are refined at each count that is at least half as likely as the likeliest, and
    that count has a say by how far it passes the mark."""
    say = np.maximum(floor.cut - floor.cut.max(axis=1, keepdims=True) / 2, 0)
    items, counts = np.nonzero(say)
    found = _view(refined_values(gram[items], counts), like, fewest).floor
    shares = (degree * say / say.sum(axis=1, keepdims=True))[items, counts, None]
    starts = items.searchsorted(np.arange(len(say)))
    return floor._replace(
        cut=(1 - degree) * floor.cut + np.add.reduceat(shares * found.cut, starts),
        white=(1 - degree) * floor.white + np.add.reduceat(shares * found.white, starts),
    )
