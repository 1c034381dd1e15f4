"""Send out the pieces of a scan, and put their records together."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np

from . import running
from .checkpoint import Checkpoint, NoCheckpoint
from .items import Work
from .worker import Outcome, Request, scan_piece


def collect(
    work: Work, request: Request, path: Any, workers: int, executor: Any, bar: Any
) -> Outcome:
    saved = NoCheckpoint() if path is None else Checkpoint(path, work, request)
    places: list[tuple[slice, ...] | None] = []
    outcomes: dict[int, Outcome] = {}

    def jobs() -> Iterator[running.Job]:
        for number, (block, where, windows) in enumerate(work.pieces(saved.lengths)):
            places.append(where)
            task = partial(scan_piece, request, windows)
            yield running.Job(saved.guarded(number, task, windows), block)

    def keep(number: int, result: Any) -> None:
        outcomes[number] = saved.outcome(number, result)
        bar.update(len(outcomes[number].records))

    with closing(saved):
        if work.lazy:
            numbered = list(enumerate(jobs()))
            for known in True, False:  # nothing new can be saved until the old is checked
                some = [pair for pair in numbered if (pair[0] in saved.numbers) == known]
                running.run_lazy(some, keep, workers, executor)
        else:
            running.run(jobs(), keep, workers, executor)
        saved.check_all_seen()

    total = sum(len(outcome.records) for outcome in outcomes.values())
    whole, start, positions = request.blank(total), 0, np.arange(total).reshape(work.shape or -1)
    for number, where in enumerate(places):
        part = outcomes.pop(number)
        following = np.arange(start, start := start + len(part.records))
        whole.put(following if where is None else positions[where].ravel(), part)
    return whole
