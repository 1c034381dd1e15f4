"""Many gaps: grow a low-rank fit until only noise is left, and draw the gaps from it.

Each matrix follows its own plan, which yields the step that it needs next and is sent the result.
Matrices of one rank that wait for the same step take it together.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Generator
from typing import Any

import numpy as np

from ..._base.typing import Floats
from .factors import Factors, means_alone, swept
from .filling import drawn, exact
from .growth import grown
from .observed import Observed

EXACT = 1e-7  # a residual this small, relative to the data, means that there is no noise
FAINTEST = 1e-18
LONG_STRIDE = 1.35  # the best over-relaxation where a plain sweep leaves 3/4 of the error
SETTLED = 0.2  # change of the residual sum of squares, in mean eigenvalues of the noise
STEADY = 0.03  # relative change of each component's size
EARLY_SWEEPS = 2  # before a first look for more components
MOST_SWEEPS = 30
UNREVEALING = 0.05  # settling by so little uncovers no further component
MOST_UNMARKED = 2  # rounds of growth into a tail with no step, which is coloured noise

Step = Callable[..., list[Any] | None]
Request = tuple[Any, ...]  # a step, a fit, and the step's other arguments


def completed(data: Observed) -> Floats:
    plans = [_plan(data, item, fit) for item, fit in enumerate(means_alone(data))]
    waiting: dict[tuple[Step, int], dict[int, Request]] = defaultdict(dict)
    results: dict[int, Any] = dict.fromkeys(range(len(plans)))
    while True:
        for item, result in results.items():
            step, fit, *others = plans[item].send(result)
            waiting[step, fit.rank][item] = (*fit, *others)
        if not waiting:
            return data.residual
        step, _ = key = max(waiting, key=lambda key: len(waiting[key]))
        results = _together(step, data, waiting.pop(key))


def _together(step: Step, data: Observed, requests: dict[int, Request]) -> dict[int, Any]:
    """A plan's last step has no result: it leaves the filled matrix in the residual's place."""
    items, fields = sorted(requests), len(Factors._fields)
    part = data if len(items) == len(data.cells) else data.take(items)
    arguments = [np.array(each) for each in zip(*(requests[i] for i in items), strict=True)]
    results = step(part, Factors(*arguments[:fields]), *arguments[fields:])
    if part is not data:
        data.residual[items] = part.residual
    return dict(zip(items, results, strict=True)) if results else {}


def _plan(data: Observed, item: int, fit: Factors) -> Generator[Request, Any, None]:
    floor = EXACT**2 * fit.squares
    fit = yield from _fitted(data, fit, floor)
    # Surplus components drain away only while the ridges, and so the noise, are above rounding.
    faint = fit.squares < data.least_variance[item] * data.in_column[item]
    if faint.any() and not (fit.squares <= floor).all():
        data.least_variance[item] = FAINTEST
        fit, _ = yield from _settle(data, fit, floor)
        fit = yield from _fitted(data, fit, floor)
    yield exact if (fit.squares <= floor).all() else drawn, fit


def _fitted(data: Observed, fit: Factors, floor: Floats) -> Generator[Request, Any, Factors]:
    """Grows while the new components hold, then settles, then looks for more."""
    settled, reached, unmarked = True, 0, 0
    while not (fit.squares <= floor).all() and unmarked <= MOST_UNMARKED:
        if growth := (yield grown, fit):
            trial, done = yield from _settle(data, growth.fit, floor, EARLY_SWEEPS, fit.rank)
            if trial.rank > fit.rank:
                fit, settled, unmarked = trial, done, unmarked + (not growth.marked)
                continue
        if settled:
            return fit
        early, fit, settled = fit, (yield from _settle(data, fit, floor))[0], True
        if fit.rank <= reached or _change(early, fit, floor) < UNREVEALING:
            return fit
        reached = fit.rank
    return fit if settled else (yield from _settle(data, fit, floor))[0]


def _settle(
    data: Observed, fit: Factors, floor: Floats, most: int = MOST_SWEEPS, least_rank: int = -1
) -> Generator[Request, Any, tuple[Factors, bool]]:
    """Sweeps while the rank is above `least_rank`. Also says whether the fit stopped moving."""
    stride, last = 1.0, np.inf
    for _ in range(most):
        old, fit = fit, (yield swept, fit, stride)
        if fit.rank <= least_rank:
            break
        change = _change(old, fit, floor)
        close = change < SETTLED / min(data.n, data.p) or (fit.squares <= floor).all()
        if (
            close
            and fit.rank == old.rank
            and (abs(fit.sizes - old.sizes) < STEADY * old.sizes).all()
        ):
            return fit, True
        stride, last = LONG_STRIDE if change > last / 4 else stride, change
    return fit, False


def _change(old: Factors, new: Factors, floor: Floats) -> float:
    """In the log of the columns' residual sums of squares."""
    return float(abs(np.log((old.squares + floor) / (new.squares + floor)).sum()) / len(floor))
