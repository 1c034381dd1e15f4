"""Select for one piece of a scan. This is what runs on a worker."""

from __future__ import annotations

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from .._base import parallel
from .._base.typing import Ints
from .._inputs.convert import as_table, without_codes
from .._inputs.table import Table, epsilon_of
from .._report import blank_records
from .._report import records as records_of
from .._run import run
from .._settings import Settings
from .items import CHUNK_CELLS, Pace, Skipped, Windows, stack_chunks


class Request(NamedTuple):
    settings: Settings
    level: float
    eigenvalues: int  # how many to keep

    def blank(self, length: int) -> Any:
        return blank_records(length, self.eigenvalues)


class Outcome(NamedTuple):
    records: Any
    errors: dict[int, str]


def scan_piece(request: Request, windows: Windows | None, block: Any) -> Outcome:
    if windows is not None:
        return _scan_windows(request, windows, block)
    if isinstance(block, list):
        return _scan_chunk(request, block)
    records, errors = [], {}  # the block of a Dask array can be of any size
    start = 0
    for chunk in stack_chunks(block, Pace()):
        outcome = _scan_chunk(request, chunk)
        errors.update({start + place: reason for place, reason in outcome.errors.items()})
        records.append(outcome.records)
        start += len(chunk)
    return Outcome(np.concatenate(records or [request.blank(0)]), errors)


def _scan_windows(request: Request, windows: Windows, block: Any) -> Outcome:
    """One record for each position that the tile owns."""
    tile, least, like = windows
    discrete = request.settings.noise in ("counts", "ordinal")
    block = without_codes(like._replace(values=block), request.settings.na_values).values
    rows, usable = tile.usable(block, zeros=discrete or not tile.is_spatial)
    owners = tile.owners(usable)[1].ravel()
    records, errors = request.blank(tile.size + 1), {}  # the last is for the owner -1
    for which, members in tile.stacks(owners, usable, least, CHUNK_CELLS // rows.shape[1] + 1):
        records[which], failures = _scan_chunk(request, rows[members], like)
        errors.update({int(which[place]): reason for place, reason in failures.items()})
    failed = np.flatnonzero(np.isin(owners, list(errors))).tolist()
    return Outcome(records[owners], {place: errors[owners[place]] for place in failed})


def _scan_chunk(request: Request, chunk: Any, like: Table | None = None) -> Outcome:
    outcome = Outcome(request.blank(len(chunk)), {})
    if isinstance(chunk, np.ndarray):
        table = (
            Table(chunk, epsilon_of(chunk.dtype)) if like is None else like._replace(values=chunk)
        )
        _scan_stack(request, outcome, table, np.arange(len(chunk)))
        return outcome
    tables, alike = {}, defaultdict(list)
    for place, item in enumerate(chunk):
        if isinstance(item, Skipped):
            continue
        try:
            table = tables[place] = as_table(item)
        except ValueError as error:
            outcome.errors[place] = str(error)
            continue
        values, epsilon = table.values, np.asarray(table.epsilon).tobytes()
        stacks = isinstance(values, np.ndarray) and values.size <= CHUNK_CELLS and not table.worded
        alike[(values.shape, values.dtype, epsilon) if stacks else place].append(place)
    for places in alike.values():
        if len(places) > 1:
            stack = Table(np.array([tables[i].values for i in places]), tables[places[0]].epsilon)
            _scan_stack(request, outcome, stack, np.array(places))
        # A refusal names rows and columns, and each of these items has its own names.
        for place in [i for i in places if len(places) == 1 or i in outcome.errors]:
            outcome.errors.pop(place, None)
            _scan_stack(request, outcome, tables[place], np.array([place]))
    return outcome


def _scan_stack(request: Request, outcome: Outcome, table: Table, places: Ints) -> None:
    def fill(table: Table) -> None:
        for items, found in run(table, request.settings):
            if not isinstance(found, ValueError):
                outcome.records[places[items]] = records_of(found, *request)
            elif len(items) == 1:
                outcome.errors[int(places[items[0]])] = str(found)
            else:  # one item may be to blame
                for item in items:
                    alone = table._replace(values=table.values[item])
                    _scan_stack(request, outcome, alone, places[[item]])

    try:
        parallel.interruptibly(fill, table, min(table.values.shape[-2:]))
    except ValueError as error:  # the options do not suit this shape
        outcome.errors.update(dict.fromkeys(places.tolist(), str(error)))
