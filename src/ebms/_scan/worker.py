"""Select for one piece of a scan. This is what runs on a worker."""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._base import parallel
from .._base.typing import Floats, Ints
from .._inputs.convert import as_table, without_codes
from .._inputs.table import Table, epsilon_of
from .._pipeline.afterthoughts import afterthoughts
from .._pipeline.fit import Fit, fit, fit_prepared
from .._pipeline.prepare import prepare, screen_stack
from .._pipeline.report import in_units
from .._rules.rule import credible
from .._settings import Settings
from .._spectrum.decomposition import Decomposition
from ..diagnostics import CODES
from .items import CHUNK_CELLS, Pace, Skipped, Windows, stack_chunks

BITS = {code: np.uint64(1 << place) for place, code in enumerate(CODES)}
COUNTS = ("n_components", "lower", "upper", "n_detectable")
REALS = ("probability", "noise_variance")


class Request(NamedTuple):
    settings: Settings
    level: float
    eigenvalues: int  # how many to keep

    def blank(self, length: int) -> Any:
        """Records of items without an answer. Checkpoints hold their bytes."""
        fields = [(name, "<i8") for name in COUNTS] + [(name, "<f8") for name in REALS]
        dtype = np.dtype([*fields, ("flags", "<u8"), ("eigenvalues", "<f8", (self.eigenvalues,))])
        return np.full(length, np.array((-1, -1, -1, -1, np.nan, np.nan, 0, np.nan), dtype))


class Outcome(NamedTuple):
    records: Any
    errors: dict[int, str]


def scan_piece(request: Request, windows: Windows | None, block: Any) -> Outcome:
    # Never touched, so free. Having seen a block this large, glibc keeps the chunk's temporaries
    # instead of unmapping them and faulting them in again, which costs a fifth of the time.
    np.empty(4 * CHUNK_CELLS)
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
    """Ordinary items go through as a stack; the rest are prepared one by one, as in `select`."""
    records, errors = request.blank(len(chunk)), {}
    if isinstance(chunk, np.ndarray):
        epsilon = epsilon_of(chunk.dtype) if like is None else like.epsilon
        if like is None or not like.ordered:
            _scan_stack(request, chunk, epsilon, records, np.arange(len(chunk)))
    else:
        chunk = [_table_or_item(item) for item in chunk]
        for (*_, epsilon_bytes), places in _stackable(chunk).items():
            stack = np.array([chunk[i].values for i in places])
            _scan_stack(request, stack, np.frombuffer(epsilon_bytes), records, np.array(places))
    for place in np.flatnonzero(records["n_components"] < 0).tolist():
        parallel.checkpoint()
        if isinstance(item := chunk[place], Skipped):
            continue
        try:
            table = as_table(item) if like is None else like._replace(values=item)
            task = partial(_scan_alone, request)
            records[place] = parallel.interruptibly(task, table, min(table.values.shape))
        except ValueError as error:
            errors[place] = str(error)
    return Outcome(records, errors)


def _table_or_item(item: Any) -> Any:
    try:
        return as_table(item)
    except ValueError:
        return item  # it fails again, and is reported, when taken alone


def _stackable(chunk: list[Any]) -> dict[tuple[Any, bool, bytes], list[int]]:
    groups = defaultdict(list)
    for place, item in enumerate(chunk):
        if (
            isinstance(item, Table)
            and isinstance(item.values, np.ndarray)
            and item.values.size <= CHUNK_CELLS
            and not item.ordered
        ):
            kind = item.values.shape, item.values.dtype.kind == "c"
            groups[*kind, np.asarray(item.epsilon).tobytes()].append(place)
    return groups


def _scan_stack(
    request: Request, stack: Any, epsilon: float | Floats, records: Any, places: Ints
) -> None:
    settings = request.settings
    size = min(stack.shape[1] - settings.center, stack.shape[2])
    if len(stack) < 2 or size < 2:
        return
    screening = screen_stack(stack, epsilon, settings)
    if screening is None or len(plain := screening.ordinary) == 0:
        return
    raw = screening.spectrum.take(plain)
    try:
        fits = fit(raw, settings, size)
    except ValueError:
        return  # the options do not suit this shape, which each item then reports
    for found in fits:
        records[places[screening.items[plain[found.analysis.items]]]] = _records(
            request, found, raw
        )


def _scan_alone(request: Request, table: Table) -> Any:
    data = prepare(table, request.settings)
    record = _records(
        request, fit_prepared(data, request.settings), data.covariance, data.noise_free_rank
    )
    for note in data.notes:
        record["flags"] |= BITS[note.code]
    return record[0]


def _records(
    request: Request, found: Fit, raw: Decomposition, noise_free_rank: int | None = None
) -> Any:
    records = request.blank(len(found.answer))
    records["n_components"] = records["lower"] = records["upper"] = found.answer
    records["probability"] = top = found.posterior.max(axis=1)
    if len(unsure := np.flatnonzero(top <= request.level)):
        members = credible(found.posterior[unsure], request.level)
        records["lower"][unsure] = found.problem.first + members.argmax(axis=1)
        records["upper"][unsure] = found.problem.last - members[:, ::-1].argmax(axis=1)
    records["n_detectable"] = found.detectable
    eigenvalues, records["noise_variance"] = in_units(found, raw, request.settings, noise_free_rank)
    records["eigenvalues"][:, : eigenvalues.shape[1]] = eigenvalues[:, : request.eigenvalues]
    flags = np.zeros(len(records), np.uint64)
    for code, finding in afterthoughts(raw, found, request.settings).items():
        flags |= BITS[code] * np.asarray(finding.found, dtype=np.uint64)
    records["flags"] = flags
    return records
