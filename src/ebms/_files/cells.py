"""A grid of cells, each a number, a word or a gap, whatever format it came from."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import repeat
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._base.typing import Bools, Floats, Ints
from .._inputs.table import DOUBLE_EPSILON
from .numerals import GAPS, TRUTH, decimal_mark, to_numbers
from .options import Options, split

MAX_TOP = 500


@dataclass(frozen=True)
class Cells:
    """Indexed like an array. Texts are kept apart, so that a grid of numbers costs no objects."""

    numbers: Floats  # NaN where the cell is no number
    is_word: Bools  # neither a number nor a gap
    codes: Ints  # places in `texts`; 0 where the cell is empty or came as a number
    texts: Any

    def __getitem__(self, key: Any) -> Cells:
        return Cells(self.numbers[key], self.is_word[key], self.codes[key], self.texts)

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def is_number(self) -> Any:
        return ~np.isnan(self.numbers)

    @property
    def is_filled(self) -> Any:
        return self.is_number | (self.codes != 0)

    @property
    def top(self) -> Cells:
        """Enough rows to hold whatever stands above a table, and its start."""
        return self[: int(np.clip(2_000_000 // max(1, self.numbers.shape[1]), 100, MAX_TOP))]

    def text(self) -> list[str]:
        """Of one row or column."""
        texts, bare = self.texts[self.codes], self.is_number & (self.codes == 0)
        texts[bare] = [repr(number).removesuffix(".0") for number in self.numbers[bare].tolist()]
        return list(texts)


class Grid(NamedTuple):
    """A table once it is found. The last fields are for formats that store types."""

    names: list[str]  # empty where the file gives none
    body: Cells
    rows: Any  # their numbers in the file, or their stored index
    levels: int = 0  # of the stored index, which are the first columns
    labels: Collection[int] = ()
    epsilon: Any = DOUBLE_EPSILON
    worded: Sequence[int] = ()


def as_index(places: Any) -> Any:
    """A slice, which spares a copy, if the rising places are one block, as they mostly are."""
    is_block = len(places) and places[-1] - places[0] + 1 == len(places)
    return slice(places[0], places[-1] + 1) if is_block else places


def as_cells(head: Any, body: Any, length: int, options: Options, mark: str | None = None) -> Cells:
    """An array of texts and numbers, above frames that come in turn, with at most `length` rows."""
    shape = ((end := len(head)) + length, head.shape[1])
    grid = [np.zeros(shape, kind, order="F") for kind in (float, bool, np.int32)]
    # The blocks that are not plain numbers yet, each with its place in the grid.
    mixed: list[tuple[Any, Any]] = [(np.s_[:end], head)]
    for piece in body:
        rows, kinds = slice(end, end := end + len(piece)), np.array([t.kind for t in piece.dtypes])
        plain = as_index(np.flatnonzero(is_plain := np.isin(kinds, ["i", "u", "f"])))
        grid[0][rows, plain] = piece.iloc[:, plain].to_numpy(float, na_value=np.nan)
        is_long = (grid[0][rows] > 2**53).any(axis=0) & (kinds != "f")  # a float would lose digits
        for j in np.flatnonzero(~is_plain | is_long):
            column = piece.iloc[:, j].astype("string" if is_long[j] else object)
            if pd.api.types.infer_dtype(column) != "string":
                column = column.map(number_or_text, na_action="ignore")
            mixed.append(((rows, j), column.to_numpy(object)))
    found, distinct = pd.factorize(np.concatenate([block.ravel() for _, block in mixed]))
    meaning = _meaning(distinct, options, options.decimal or mark)
    for place, block in mixed:
        part, found = meaning[found[: block.size].reshape(block.shape)], found[block.size :]
        for array, values in zip(grid, (part.numbers, part.is_word, part.codes), strict=True):
            array[place] = values
    return Cells(grid[0], grid[1], grid[2], meaning.texts)[:end]


def number_or_text(value: Any) -> Any:
    """Dates become text, and so do truth values, which pandas would confuse with 0 and 1."""
    is_number = isinstance(value, Real | Decimal) and not isinstance(value, bool)
    return value if is_number else str(value)


def _meaning(distinct: Any, options: Options, decimal: str | None) -> Cells:
    """One cell for each distinct value, and a last, empty one for pandas' code -1."""
    values = np.concatenate([[""], distinct, [""]], dtype=object)
    is_bare = ~np.fromiter(map(isinstance, values, repeat(str)), bool)
    texts = np.fromiter(map(str.strip, np.where(is_bare, "", values)), object, len(values))
    decimal = decimal_mark(texts) if decimal is None else decimal
    numbers = to_numbers(texts, decimal, options.negative_brackets)
    # A lone 1,234 or two among decimal points, or the reverse, is more likely a slip.
    other = "." if decimal == "," else ","
    grouped = [i for i in np.flatnonzero(~np.isnan(numbers)) if other in texts[i]]
    if options.decimal is None and len(grouped) <= 2:
        numbers[[i for i in grouped if re.fullmatch(r"\D?\d+\D\d{3}", texts[i])]] = np.nan
    numbers[is_bare] = values[is_bare]
    known = TRUTH | dict.fromkeys([*GAPS, *split(options.na_values), *options.na_values], np.nan)
    is_known = np.fromiter(map(known.__contains__, texts), bool) & np.isnan(numbers)
    numbers[is_known] = [known[text] for text in texts[is_known]]
    codes = np.arange(len(texts)) * (texts != "")
    return Cells(numbers, np.isnan(numbers) & ~is_known, codes, texts)[1:]
