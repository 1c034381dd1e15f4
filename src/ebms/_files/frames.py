"""Formats that store named, typed columns. Each reader gives a data frame."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._base.arguments import require_extra
from .._inputs.frames import arrow_to_pandas, ranks
from .._inputs.table import epsilon_of
from .cells import Grid, as_cells
from .options import Options, split
from .storage import File, check_size, opening

NUMBERS = ("integer", "floating", "decimal", "boolean", "empty")  # as pandas infers them


def _parquet(file: File, options: Options) -> Any:
    parquet = require_extra("pyarrow.parquet", "arrow")
    with opening("Parquet"):
        stored = parquet.read_metadata(file)
        check_size(8 * stored.num_rows * stored.num_columns)
        check_size(sum(stored.row_group(i).total_byte_size for i in range(stored.num_row_groups)))
        return arrow_to_pandas(parquet.ParquetFile(file).read())


def _arrow(file: File, options: Options) -> Any:
    """Feather, or Arrow's streaming format."""
    arrow, whole, size = require_extra("pyarrow", "arrow"), [], 0
    with opening("Arrow"):
        if file.peek().startswith(b"FEA1"):  # version 1, which is never compressed
            return pd.read_feather(file)
        if file.peek().startswith(b"ARROW1"):
            stored = arrow.ipc.open_file(file)
            batches = map(stored.get_batch, range(stored.num_record_batches))
        else:
            batches = arrow.ipc.open_stream(file)
        for batch in batches:
            check_size(size := size + batch.nbytes)
            whole.append(batch)
        return arrow_to_pandas(arrow.Table.from_batches(whole))


def _stata(file: File, options: Options) -> Any:
    with opening("Stata"):
        return pd.read_stata(file, convert_categoricals=False)


def _readstat(function: str, kind: str, file: File, options: Options) -> Any:
    """Declared missing values become NaN, and labelled values stay numbers."""
    read = getattr(require_extra("pyreadstat", "spss"), function)
    encoding = {"encoding": options.encoding} if options.encoding else {}
    with opening(kind):
        stored = read(file, metadataonly=True, **encoding)[1]
        check_size(8 * (stored.number_rows or 0) * stored.number_columns)
        file.seek(0)
        frame = read(file, **encoding)[0]
    frame.attrs["titles"] = {
        name: text for name, text in stored.column_names_to_labels.items() if text
    }
    return frame


FRAMES: dict[str, tuple[str, Callable[[File, Options], Any]]] = {
    **dict.fromkeys([".parquet", ".pq"], ("Parquet", _parquet)),
    **dict.fromkeys([".feather", ".arrow", ".arrows", ".ftr"], ("Arrow", _arrow)),
    **dict.fromkeys([".sav", ".zsav"], ("SPSS", partial(_readstat, "read_sav", "SPSS"))),
    ".dta": ("Stata", _stata),
    ".sas7bdat": ("SAS", partial(_readstat, "read_sas7bdat", "SAS")),
    ".xpt": ("SAS", partial(_readstat, "read_xport", "SAS")),
}


def frame_grid(frame: Any, options: Options) -> Grid:
    """The declared types tell labels from numbers. A stored index comes first among the columns."""
    is_indexed = any(frame.index.names) or not frame.index.equals(pd.RangeIndex(len(frame)))
    frame = frame.iloc[options.skip_rows :]
    rows = frame.index if is_indexed else pd.RangeIndex(1, len(frame) + 1)
    if is_indexed:
        frame = frame.reset_index(names=[name or "" for name in rows.names], allow_duplicates=True)
    names = [" ".join(map(str, n)).strip() if isinstance(n, tuple) else str(n) for n in frame]
    frame, epsilon = frame.set_axis(range(len(names)), axis=1), list(map(epsilon_of, frame.dtypes))
    labels, worded = set(range(levels := rows.nlevels * is_indexed)), []
    for j, dtype in enumerate(frame.dtypes):
        if getattr(dtype, "ordered", False):
            column = frame[j].mask(frame[j].isin([*options.na_values, *split(options.na_values)]))
            frame[j], is_worded = ranks(column, first=1)
            worded += [j] * is_worded
        elif dtype.kind in "OMm" and pd.api.types.infer_dtype(frame[j]) not in NUMBERS:
            labels.add(j)
    body = as_cells(np.empty((0, len(names)), object), [frame], len(frame), options)
    return Grid(names, body, rows, levels, labels, epsilon, worded)
