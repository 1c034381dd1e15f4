"""Files with a column for each observation, such as genes by samples."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from .._inputs.table import Labels, Table
from .layout import is_key
from .options import Options, split

ANNOTATION = re.compile(
    r"(?i)(gene|tx|chrom)?[ _.]?(start|end|length|chr|chrom|chromosome|pos|position|strand)|total"
)


def divided(options: Options, names: list[str]) -> tuple[Options, Options]:
    """Names of the file's columns apply before it is turned; other names and numbers after."""
    own = {name for name in names if not (name.isdecimal() and int(name) <= len(names))}
    columns, drop = split(options.columns, own), split(options.drop, own)
    before = [[item for item in items if item in own] for items in (columns, drop)]
    after = [[item for item in items if item not in own] for items in (columns, drop)]
    first = replace(options, columns=before[0], drop=before[1], weights=None)
    return first, replace(options, columns=after[0], drop=after[1])


def turned(table: Table, options: Options) -> Table:
    """A column that describes the variables must not become an observation."""
    values, rows, names = table.values, table.rows.names, table.columns.names
    if names and not (options.columns or options.drop or options.as_is):
        if suspects := list(filter(ANNOTATION.fullmatch, names)):
            raise ValueError(
                f"{', '.join(map(repr, suspects))} would count among the observations: use "
                f"drop={','.join(suspects)!r}, or list the observations with columns=."
            )
        # Identifiers stand out as the only sorted column, or the only one of distinct integers.
        is_sorted = abs(np.sign(np.diff(values[:, :5], axis=0)).sum(axis=0)) == len(values) - 1
        signs = is_sorted, list(map(is_key, values.T[:5]))
        if rows is None and len(values) >= 10 and any(s[0] and not any(s[1:]) for s in signs):
            if not options.header:
                raise ValueError(
                    f"column {names[0]!r} could be identifiers or an observation: use header=True "
                    "if it names the variables, and otherwise as_is=True."
                )
            values, rows, names = values[:, 1:], [f"{x:.15g}" for x in values[:, 0]], names[1:]
    columns = Labels("column", None if rows is None else list(map(str, rows)))
    return Table(values.T, np.max(table.epsilon), Labels("row", names), columns)
