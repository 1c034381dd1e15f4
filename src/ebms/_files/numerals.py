"""The ways in which people write a number, or its absence."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from .._base.typing import Floats

TRUTH = {"TRUE": 1, "True": 1, "true": 1, "FALSE": 0, "False": 0, "false": 0}
# What R, pandas, databases, spreadsheets and C libraries write for a missing value.
GAPS = {"", "NA", "N/A", "n/a", "NaN", "nan", "-NaN", "-nan", "NULL", "null", "None", "<NA>"}
GAPS |= {"#N/A", "#NA", "#N/A N/A", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"}
# What may mean a missing value, or a zero, or a value too small to measure.
DOUBTFUL_GAP = re.compile(
    r"(?i)[.?*_–—-]+|\.[a-z]|#\w.*[!?]|n[./]?[ad]\.?|missing|b\.?d\.?l?\.?|<\s?lo[dq]|\\N"
)
# Meant as a number but not readable as one: 1,5 among points, $3, 12%, <0.1, 4 kg, .45**.
# Four numbers between points are a network address.
DRESSED = re.compile(
    r"""(?x) (?!\d+ (\.\d+){3} $) [^\w\s\#]? \s? [$€£¥]? \s? -?
    (\d+ ([.,'’\s]\d{3})*)? [.,．，]? \d+ ([eE][-+−]? \d+)?
    \)? -? (\s? [%$€£¥] | \*+ | \s [^\W\d]\S{0,4})? | -? \d+ [.,] \d+ \D{1,4}"""
)
CODE = re.compile(r"0\d+|\d{16,}")  # digits that a float would not give back
_GROUPING = " \u00a0\u202f\u2009'’"


def _numeral(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"\d++|[1-9]\d{{0,2}}(?:[{group}{_GROUPING}]\d{{3}})+"
    digits = rf"(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:(?:[eE][-+−]?|[dD][-+])\d+)?"
    signed = rf"[-+−–－＋]?(?:{digits}|(?i:inf|infinity))|\({digits}\)|{digits}-"
    return re.compile(rf"(?![A-HJ-Za-hj-z])(?:{signed})")  # most labels fail at their first letter


# By decimal mark. Under "", for a file that leaves it open, a number with a comma stays a word.
_NUMERALS = {".": _numeral(".．", ","), ",": _numeral(",", "."), "": _numeral(".．", "")}


def is_numeral(word: str) -> bool:
    return any(_NUMERALS[mark].fullmatch(word.strip()) for mark in ".,")


def mostly(words: Sequence[str], *patterns: re.Pattern[str]) -> bool:
    return 2 * sum(any(p.fullmatch(word) for p in patterns) for word in words) > len(words)


def to_numbers(words: Any, decimal: str, negative_brackets: bool = False) -> Floats:
    """NaN for each word that is not a number."""
    mark, other = ",." if decimal == "," else ".,"
    plain = str.maketrans("−–－＋．dD" + mark, "---+.ee.", "()" + other + _GROUPING)
    numbers = np.full(len(words), np.nan)
    for i in compress(range(len(words)), map(_NUMERALS[decimal].fullmatch, words)):
        if (word := words[i])[0] != "(" or negative_brackets:
            numbers[i] = float(word.rstrip("-").translate(plain)) * (-1 if word[-1] in ")-" else 1)
    return numbers


def decimal_mark(cells: Any, sep: str | None = None) -> str:
    """The mark under which more of the cells are numbers, or "" if they leave it open.

    1,234 is a number under either. So is 1.234, which raises a doubt only among semicolons and
    beside whole numbers.
    """
    some = cells[:: len(cells) // 3000 | 1]
    words = [cell.strip() for cell in some if cell.count(".") != 3]  # not network addresses
    point, comma = to_numbers(words, ".", True), to_numbers(words, ",", True)
    is_point, is_comma = ~np.isnan(point), ~np.isnan(comma)
    for_point, for_comma = (is_point & ~is_comma).sum(), (is_comma & ~is_point).sum()
    # Between commas, a few cells such as "1,3" are as likely to be lists of answers.
    if for_comma > for_point and (sep != "," or (not for_point and 4 * for_comma > is_comma.sum())):
        return ","
    doubtful, is_whole = np.flatnonzero(abs(point) < abs(comma)), point == comma
    if sep == ";" and not for_point and len(doubtful) and (abs(point[is_whole]) >= 100).any():
        raise ValueError(
            f"the mark in {words[doubtful[0]]!r} may stand before decimals or between thousands: "
            "name the file's decimal mark with decimal=',' or decimal='.'."
        )
    return "." if for_point else ""
