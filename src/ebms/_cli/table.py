"""The command on a table: read it, count its components, print the answer."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._api.compare import METHODS, compare_prepared
from .._api.without_rows import prepare_covariance
from .._base.arguments import require_extra
from .._base.parallel import worker_count
from .._display.blocks import as_text
from .._display.comparison_summary import summarise_comparison
from .._files.options import Options
from .._pipeline.components import components_of, components_of_covariance
from .._pipeline.prepare import prepare
from .._pipeline.report import select_prepared
from .._results.components import Components
from .._settings import Settings
from .messages import as_flags, flag_for, show
from .options import parser
from .outputs import check_tables, save_like, save_plot, save_table

if TYPE_CHECKING:
    from .._files.reading import Reading

TABLES = ("loadings", "scores", "denoised")


def run_on_table(options: Namespace) -> None:
    """Reads like `select` and `pca`, but raises no warning: the summary lists the doubts."""
    asked = fields_of(Settings, options)
    if len(options.noise_variance or ()) == 1:
        asked["noise_variance"] = options.noise_variance[0]
    if options.weight_kind != "auto" and options.weights is None:
        raise ValueError("--weight-kind needs the column of weights: name it with --weights.")
    settings = Settings(**asked)
    workers = 1 if options.workers is None else worker_count(options.workers)
    check_tables(options, TABLES)
    reading = read_table(options)
    wants_components = bool(given(options, *TABLES, "rotate", "components"))
    components, comparison = None, None
    if reading.is_matrix or options.n is not None:
        _check_matrix(reading, options)
        data, matrix = prepare_covariance(reading.table, options.n, settings)
        if wants_components:
            components = components_of_covariance(
                reading.table, matrix, data, settings, options.components
            )
    else:
        settings = replace(settings, sample_weight=reading.weights)
        if wants_components:
            components = components_of(reading.table, settings, options.components, workers)
        if options.compare or not wants_components:
            data = prepare(reading.table, settings, workers)
    if options.compare:
        comparison = compare_prepared(data, METHODS, settings, 0)
    fit = select_prepared(data, settings) if components is None else components.selection

    printed, stored = [as_flags(str(fit.summary()))], fit.to_dict()
    if comparison is not None:
        printed.append(as_text(summarise_comparison(comparison, with_findings=False)))
        stored["comparison"] = comparison.n_components
    if components is not None:
        components = components.rotate(options.rotate) if options.rotate else components
        _save_components(components, reading, options)
        if options.json:
            stored["components"] = {
                k: v for k, v in components.to_dict().items() if k != "selection"
            }
        else:
            printed.append(str(components.summary()))
    if options.plot:
        save_plot(fit, options.plot)
    show(json.dumps(stored, allow_nan=False) if options.json else "\n" + "\n\n".join(printed))


def fields_of(record: Any, options: Namespace) -> dict[str, Any]:
    return {f.name: getattr(options, f.name) for f in fields(record) if f.name in options}


def given(options: Namespace, *names: str) -> list[str]:
    """The flags, among those named, that the user gave."""
    default = parser().get_default
    return [flag_for(name) for name in names if getattr(options, name) != default(name)]


def read_table(options: Namespace) -> Reading:
    # Before Python 3.13, argparse turns the value of --na=-- into an empty list.
    gaps = ["--" if gap == [] else gap for gap in options.na]
    asked = Options(**fields_of(Options, options), na_values=gaps)
    if options.file == "-" and sys.stdin.isatty():
        raise ValueError("name a FILE, or pipe a table in; see ebms --help.")
    require_extra("pandas", "cli")
    from .._files.reading import read_file

    reading = read_file(None if options.file == "-" else Path(options.file), asked)
    show(" ".join([reading.origin, *map(as_flags, reading.notes)]), aside=options.json)
    return reading


def _check_matrix(reading: Reading, options: Namespace) -> None:
    rows, columns = reading.table.values.shape
    if options.n is None:
        raise ValueError(
            "the file holds a correlation or covariance matrix, not observations: give the number "
            "of observations behind it with --n."
        )
    if rows != columns:
        raise ValueError(
            f"--n is for a correlation or covariance matrix, but the file has {rows:,} rows and "
            f"{columns:,} columns of numbers: leave it out if the rows are observations."
        )
    if refused := given(options, "compare", "scores", "denoised", "weights"):
        raise ValueError(
            f"{refused[0]} needs the observations, which a matrix lacks: leave it out."
        )


def _save_components(components: Components, reading: Reading, options: Namespace) -> None:
    if options.loadings:
        save_table(components.to_frame(), options.loadings)
    if options.scores:
        save_like(reading, components.scores, options.scores, components.component_names)
    if options.denoised:
        save_like(reading, components.denoised(), options.denoised, transpose=options.transpose)
