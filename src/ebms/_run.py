"""The one path from data to answer: open, clean, transform, measure, decide, check."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ._base import parallel
from ._base.typing import Ints
from ._checks import Findings, check
from ._cleaning.clean import Clean
from ._cleaning.stacks import cleaned
from ._inputs.table import Table
from ._measure import Views, measure
from ._noise.transform import transform
from ._opening import opened
from ._rules.decide import Answer, decide
from ._settings import Settings


class Fit(NamedTuple):
    """Of a stack, or of some of its matrices."""

    data: Clean
    views: Views
    answer: Answer
    findings: Findings


def run(
    table: Table, settings: Settings, workers: int = 1
) -> Iterator[tuple[Ints, Fit | ValueError]]:
    """Each group of matrices that went through together, with their fit or their refusal."""
    source, settings = opened(table, settings, workers)
    for items, clean in cleaned(source, table, settings):
        parallel.checkpoint()
        try:
            found: Fit | ValueError = fit(clean(), settings)
        except ValueError as error:
            found = error
        yield items, found


def fit(data: Clean, settings: Settings) -> Fit:
    """Covariance matrices and eigenvalues join here."""
    views = measure(data, transform(data, settings), settings)
    answer = decide(data, views, settings)
    return Fit(data, views, answer, check(data, views, answer, settings))


def run_one(table: Table, settings: Settings, workers: int = 1) -> Fit:
    ((_, found),) = run(table, settings, workers)
    if isinstance(found, ValueError):
        raise found
    return found


def clean_one(table: Table, settings: Settings) -> Clean:
    """For the rival criteria, which start from the same clean data."""
    source, settings = opened(table, settings, 1)
    ((_, clean),) = cleaned(source, table, settings)
    return clean()
