"""Which columns are measurements, and which are labels or identifiers."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._base.typing import Floats
from .._cleaning.mistakes import LONG_TABLE, MOST_LONG_COLUMNS, crossed_keys
from .._inputs.table import Labels, Table
from .cells import Cells, Grid, as_index
from .layout import is_key
from .numerals import CODE, DOUBTFUL_GAP, DRESSED, TRUTH, is_numeral, mostly
from .options import Options, chosen_columns, places

INDEX_NAME = re.compile(
    r"(?i)|unnamed: \d+|index|row|rownames?|subject|participant|case|day|"
    r"(.*[ _.])?(id|date|timestamp)"
)
# These mark an index only if no value repeats.
KEY_NAME = re.compile(
    r".*[a-z]I[Dd]|(?i:(gene|probe|user|case|subj|subject|sample|resp|patient|p)id|id[ _.].*|"
    r"entrez.*|gene|probe|chr|respondent|patient|sample|seqn|"
    r"(sample|case|serial)[ _.]?(no|nr|number)\.?)"
)
# And these only if the steps are even. A unit may follow.
AXIS_NAME = re.compile(r"(?i)|(t|time|year|month|week|day|frame|wave(length|number))([\W_].*)?")
SEVERAL_NUMBERS = re.compile(r"(?!\d+ \d+ \d+$)[-+]?[\d.]++(?:[;\t| ,]++[-+]?[\d.]*+)++")
MANY_ITEMS = 5


def measurements(grid: Grid, options: Options, notes: list[str]) -> tuple[Table, Any]:
    """Their table, and the weights if a column holds them."""
    body, names, turn = grid.body, with_defaults(grid.names), options.transpose
    chosen, weights = chosen_columns(names, options)
    has_words: Any = body.is_word.any(axis=0)
    has_numbers = body.is_number.any(axis=0)
    known = grid.names[:1] + names[1:] if any(grid.names) else names  # the corner may be empty

    def is_label(j: int) -> bool:
        return j in grid.labels or has_words[j] or _is_index(known[j], body.numbers[:, j])

    aside = [] if options.columns else list(filter(is_label, chosen))
    for j in [*chosen, *([] if weights is None else [weights])]:
        is_needed = bool(options.columns) or j == weights
        is_named = j < grid.levels or INDEX_NAME.fullmatch(known[j]) or KEY_NAME.fullmatch(known[j])
        if has_words[j] and (is_needed or not (j in grid.labels or is_named)):
            _check_is_label(names[j], body[:, j], is_needed)
        elif j in grid.labels and not (is_needed or is_named) and any(body.numbers[:, j] % 1 > 0):
            raise ValueError(
                f"column {names[j]!r} has fractions, but is stored as text or categories: list it "
                "in columns= if it is a measurement, or in drop=."
            )
    kept = sorted({j for j in chosen if has_numbers[j]} - set(aside))
    if not options.columns:
        flags = [j for j in kept if body.texts[body.codes[:20, j].max()] in TRUTH]
        if len(flags) < min(MANY_ITEMS, len(kept) - len(flags) + 1):
            kept, aside = sorted(set(kept) - set(flags)), sorted(aside + flags)
        _check_nothing_is_lost(names, body, kept, aside, options)
    empty, named = sorted(set(chosen) - {*kept, *aside}), Labels("column", names)
    for kind, which in ("labels or an index (columns= keeps numbers)", aside), ("empty", empty):
        notes += [f"Set aside as {kind}: {named.describe(which, 20)}."] * bool(which)
    if len(kept) < 2:
        raise ValueError(
            f"the file has {len(kept)} column(s) of numbers, and two are needed: check sep=, "
            f"decimal=, quote=, skip_rows= and sheet=. {' '.join(notes)}"
        )
    # Labels name the rows even when `columns` leaves them out. Names of variables may repeat.
    others = set(range(len(names))) - {*kept, weights} - places("drop", options.drop, names)
    keys = sorted(filter(is_label, others), key=lambda j: (not has_words[j], j))
    found = (_row_names(body[:, j], j in grid.labels).rename(grid.names[j] or None) for j in keys)
    rows = grid.rows[: len(body)] if grid.levels or not turn else None
    rows = next((r for r in found if (r.is_unique or turn) and not grid.levels), rows)
    table = Table(
        body.numbers[:, as_index(kept)],
        np.broadcast_to(grid.epsilon, len(names))[kept],
        Labels("row", rows),
        Labels("column", [names[j] for j in kept] if any(grid.names) or not turn else None),
        worded=np.flatnonzero(np.isin(kept, grid.worded)).tolist(),
    )
    return table, None if weights is None else body.numbers[:, weights].copy()


def with_defaults(given: Sequence[str]) -> list[str]:
    return [name or f"V{j + 1}" for j, name in enumerate(given)]


def _is_index(name: str, values: Floats) -> bool:
    """By its name, or as the rows' numbers. Sorted or evenly spaced values may be measurements."""
    if len(values) < 4:
        return False
    return bool(
        (values[0] in (0, 1) and (np.diff(values) == 1).all())
        or (AXIS_NAME.fullmatch(name) and np.ptp(s := np.diff(values)) < abs(s[0]) / 100)
        or (INDEX_NAME.fullmatch(name) and not (values[np.isfinite(values)] % 1).any())
        or (KEY_NAME.fullmatch(name) and is_key(values))
    )


def _row_names(column: Cells, is_text: bool) -> Any:
    """As written, unless they are numbers that lose no digit."""
    numbers, written = column.numbers, column.texts[column.codes[column.codes > 0]]
    if is_text or not (abs(numbers) < 2**53).all() or any(map(CODE.fullmatch, written)):
        return pd.Index(column.text(), dtype=object)
    return pd.Index(numbers if (numbers % 1).any() else numbers.astype(np.int64))


def _check_nothing_is_lost(
    names: list[str], body: Cells, kept: list[int], aside: list[int], options: Options
) -> None:
    """What is set aside may hold the answers, or say which variable each row is about."""
    if len(every := kept + aside) <= MOST_LONG_COLUMNS and kept and aside and not options.as_is:
        codes = [pd.factorize(np.array(body[:100_000, j].text(), object))[0] for j in every]
        keys = [every[k] for k in np.flatnonzero(crossed_keys(np.transpose(codes)[None])[0])]
        if keys and set(kept) - set(keys):
            raise ValueError(LONG_TABLE.format(which=Labels("column", names).describe(keys)))
    levels = {j: set(body.top[:, j].text()) for j in aside}
    few = {j: words - {"", "NA"} for j, words in levels.items() if len(words) <= 12}
    for word, count in Counter(word for j in few for word in sorted(few[j])).most_common(1):
        if count >= min(MANY_ITEMS, max(len(kept) + 1, 3)):
            which = Labels("column", names).describe([j for j in few if word in few[j]])
            raise ValueError(
                f"{which} hold answers as text, such as {word!r}: recode them as numbers or "
                "ordered categories, or list the measurements with columns= or the rest with drop=."
            )


def _check_is_label(name: str, column: Cells, is_needed: bool) -> None:
    rows, numbers = np.flatnonzero(column.is_word), int(column.is_number.sum())
    words, leave = column[rows[:50]].text(), f"leave the column out with drop={name!r}"
    if all(word[0] == "(" and is_numeral(word) for word in words) and (numbers or is_needed):
        problem = f"in brackets: use negative_brackets=True if they mean a minus sign, or {leave}"
    elif numbers and mostly(words, DOUBTFUL_GAP):
        problem = f"which is not a number: use na_values={words[0]!r} if it marks a missing value"
    elif mostly(words, DRESSED, SEVERAL_NUMBERS):
        problem = (
            "which is not one plain number: name the file's decimal mark with decimal='.' or "
            f"decimal=',' and its separator with sep=, remove units and signs like %, or {leave}"
        )
    elif is_needed or 10 * numbers >= len(rows):
        problem = (
            f"which is not a number: correct it, use na_values={words[0]!r} if it marks a "
            f"missing value, {leave}, or use skip_rows= if the table starts lower"
        )
    else:
        return
    raise ValueError(f"column {name!r} has {words[0]!r} in data row {rows[0] + 1}, {problem}.")
