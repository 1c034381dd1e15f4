"""From delimited text to cells, refusing what would shift or swallow some of them."""

from __future__ import annotations

import csv
import re
import warnings
from collections.abc import Callable
from functools import partial
from io import BytesIO
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from .._base.arguments import require_extra
from .cells import MAX_TOP, Cells, as_cells
from .numerals import CODE, GAPS, decimal_mark, is_numeral
from .options import SEPARATORS, Options
from .storage import check_size

# A table has too few letters for any detector to tell more encodings apart.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]
NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
NO_ROW = re.compile(rb"!|#(?:#|\s(?!of )|$)|% |\s*$")  # a comment, or a blank line
NUMBER = re.compile(rb'(?:^|[\s,;|"])[-+]?\.?\d')
UNCLOSED = "remove it, or use quote='none' if quotation marks in this file are plain text."


def read_text(
    content: bytes, options: Options, notes: list[str]
) -> tuple[Cells, Callable[[int], int], str]:
    """The cells, a way to count the fields in one of the first rows, and the kind of text."""
    text, encoding = _decoded(content, options.encoding)
    lines, skip = text.encode().splitlines(), options.skip_rows
    sample = [line for line in lines[skip:][:: len(lines) // 100 + 1] if not NO_ROW.match(line)]
    if not sample:
        raise ValueError("the file has no data: check it, and skip_rows=.")
    sep = SEPARATORS.get(options.sep or "", options.sep) or _separator(sample)
    mark = sep.encode()

    def width(line: bytes) -> int:
        """At most, since a separator may stand in quotation marks."""
        return len(line.split()) if sep == " " else line.count(mark) + 1

    lines[skip:] = _rows(lines[skip:], width, sep, notes)
    parse, most = partial(_parsed, sep, options.quote), max(map(width, lines)) + 1
    check_size(8 * most * len(lines))
    # The first rows stay text, for they hold the names. Each may take several lines.
    count = skip + int(np.clip(50_000 // most, 6, MAX_TOP))
    head = parse(lines, names=range(most), nrows=count, dtype=object, na_filter=False).to_numpy()
    starts = np.cumsum([0, *(1 + "".join(row).count("\n") for row in head)])[skip:]
    head = head[skip:]
    spread = [] if sep == "," else b"\n".join(sample).decode().split(sep)
    decimal = options.decimal or decimal_mark([*head[head != ""], *spread], sep)
    labels = [j for j, cells in enumerate(head[len(head) // 2 :].T) if any(map(_is_label, cells))]
    how = {"converters": dict.fromkeys(labels, str), "decimal": decimal or "."}
    body = parse(lines[starts[-1] :], names=range(most), **how)
    if skip + len(head) + len(body) < len(lines):
        _check_quotes(np.append(head, body.select_dtypes(exclude="number")), sep, most)
    cells = as_cells(head, body, options, decimal)
    if sep == " ":
        _check_spaces(cells, lines[skip:])
    kind = f"{encoding.upper()} text separated by {NAMES.get(sep, repr(sep))}"
    kind += ", with decimal commas" * (decimal == ",")
    return cells, lambda row: parse(lines[starts[row] : starts[row + 1]]).shape[1], kind


def _decoded(content: bytes, declared: str | None) -> tuple[str, str]:
    detect = partial(require_extra("chardet", "cli").detect, include_encodings=ENCODINGS)
    encoding = declared or detect(content, max_bytes=len(content) + 1)["encoding"]
    try:
        text = content.decode(encoding or "utf-8").strip("\ufeff\0\x1a")
    except (UnicodeError, LookupError):
        text = "\0"
    # No word of a Western language has four accents in a row: it is another script, garbled.
    is_garbled = encoding == "Windows-1252" and not declared and re.search(r"[^\0-~]{4}", text)
    if is_garbled or "\0" in text:
        raise ValueError(
            f"the file is not text in {declared or 'UTF-8, UTF-16 or Windows-1252'}: name its "
            "encoding, as in encoding='shift_jis', or give it the suffix of its format."
        )
    return text, encoding or "utf-8"


def _separator(sample: list[bytes]) -> str:
    """From the starts of some late lines, since CleverCSV is slow and titles mislead it."""
    text = "\n".join(line.decode()[:500] for line in sample[len(sample) // 2 :][:20])
    dialect = require_extra("clevercsv", "cli").Detector().detect(text, delimiters=list(NAMES))
    if dialect is None:
        raise ValueError("the separator is not clear: name it with sep=.")
    return str(dialect.delimiter or ",")


def _rows(lines: list[bytes], width: Any, sep: str, notes: list[str]) -> list[bytes]:
    """Without blank lines and comments, but for names after a #, as numpy.savetxt writes them."""
    rows = [line for line in lines if not NO_ROW.match(line)]
    above = b"\n".join(lines[: lines.index(rows[0])]).rstrip().rpartition(b"\n")[2]
    is_data = [2 * len(NUMBER.findall(row)) >= width(row) for row in rows[:MAX_TOP]]
    usual = max(map(width, compress(rows, is_data)), default=0)
    if is_data[0] and above.startswith(b"# ") and width(above[2:]) == usual:
        rows.insert(0, above[2:])
    elif sep == " " and usual:  # a title can have more words than the table has columns
        top = slice(is_data.index(True))
        rows[top] = [row for row in rows[top] if width(row) <= usual or b'"' in row]
    if comments := sum(map(bool, map(bytes.strip, lines))) - len(rows):
        notes.append(f"Skipped {comments} line(s) of comments.")
    return rows


def _parsed(sep: str, quote: str, lines: list[bytes], **how: Any) -> Any:
    data = b"\n".join(lines)
    if not sep.isascii():  # pandas splits on single bytes
        data, sep = data.replace(sep.encode(), b"\x1f"), "\x1f"
    how |= {"quoting": csv.QUOTE_NONE} if quote == "none" else {"quotechar": quote}
    how |= {"na_values": GAPS, "keep_default_na": False}
    how |= {"sep": r"\s+" if sep == " " else sep, "skipinitialspace": True}
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(BytesIO(data), header=None, skip_blank_lines=False, **how)
    except pd.errors.ParserError as error:
        raise ValueError(f"a quotation mark is never closed: {UNCLOSED}") from error


def _is_label(cell: str) -> bool:
    return bool(CODE.fullmatch(cell) or not (cell in GAPS or is_numeral(cell)))


def _check_quotes(texts: Any, sep: str, width: int) -> None:
    """A stray quotation mark, such as a ditto, swallows the rows down to the next one."""
    for text in (text for text in texts if "\n" in str(text)):
        pieces = re.split(f"[\n{re.escape(sep)}]", text)
        if len(pieces) >= width // 2 and sum(map(is_numeral, pieces)) >= max(2, width // 8):
            raise ValueError(f"a quotation mark before {text[:30]!r} joins rows: {UNCLOSED}")


def _check_spaces(cells: Cells, lines: list[bytes]) -> None:
    """Between spaces a blank cell leaves no trace, and those after it would move left."""
    filled = cells.is_filled.sum(axis=1)
    if set(np.diff(filled[-3:]).tolist()) in ({1}, {-1}):  # a triangle of correlations
        return
    usual = int(np.median(filled) + 0.5)
    is_short = (filled < usual) & (2 * cells.is_number.sum(axis=1) > max(2, usual - 1))
    for i in np.flatnonzero(is_short & np.maximum.accumulate(filled == usual)).tolist():
        if len(lines[i].split()) < usual:
            raise ValueError(
                f"the row {lines[i].decode()[:30]!r} has fewer than the table's {usual} cells: "
                "between spaces, write NA for a missing value, or name the separator with sep=."
            )
