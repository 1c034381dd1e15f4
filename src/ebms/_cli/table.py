"""The command on a table: read it, count its components, print the answer."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from dataclasses import fields
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._api.compare import compare
from .._api.pca import pca, pca_from_covariance
from .._api.select import select
from .._api.without_rows import select_from_covariance
from .._base.arguments import require_extra
from .._display.blocks import as_text
from .._display.comparison_summary import summarise_comparison
from .._files.options import Options
from .._results.components import Components
from .._settings import Settings
from .messages import as_flags, flag_for, show
from .options import parser
from .outputs import check_tables, save_like, save_plot, save_table

if TYPE_CHECKING:
    from .._files.reading import Contents

TABLES = ("loadings", "scores", "denoised")


def run_on_table(options: Namespace) -> None:
    asked = fields_of(Settings, options)
    if len(options.noise_variance or ()) == 1:
        asked["noise_variance"] = options.noise_variance[0]
    if options.weight_kind != "auto" and options.weights is None:
        raise ValueError("--weight-kind needs the column of weights: name it with --weights.")
    Settings(**asked)  # refuses before the file is read
    check_tables(options, TABLES)
    contents = read_table(options)
    asked |= {"sample_weight": contents.weights, "workers": options.workers}

    def call(function: Any, *arguments: Any) -> Any:
        """With those of the options that the function takes."""
        taken = asked.keys() & signature(function).parameters.keys()
        return function(contents.table, *arguments, **{name: asked[name] for name in taken})

    is_matrix, components = contents.is_matrix or options.n is not None, None
    if is_matrix:
        _check_matrix(contents, options)
    size = [options.n] * is_matrix
    if given(options, *TABLES, "rotate", "components"):
        components = call(pca_from_covariance if is_matrix else pca, *size, options.components)
        fit = components.selection
    else:
        fit = call(select_from_covariance if is_matrix else select, *size)
    comparison = call(compare) if options.compare else None

    printed, stored = [as_flags(str(fit.summary()))], fit.to_dict()
    if comparison is not None:
        printed.append(as_text(summarise_comparison(comparison, with_findings=False)))
        stored["comparison"] = comparison.n_components
    if components is not None:
        components = components.rotate(options.rotate) if options.rotate else components
        _save_components(components, contents, options)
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


def read_table(options: Namespace) -> Contents:
    # Before Python 3.13, argparse turns the value of --na=-- into an empty list.
    gaps = ["--" if gap == [] else gap for gap in options.na]
    asked = Options(**fields_of(Options, options), na_values=gaps)
    if options.file == "-" and sys.stdin.isatty():
        raise ValueError("name a FILE, or pipe a table in; see ebms --help.")
    require_extra("pandas", "cli")
    from .._files.reading import read_file

    contents = read_file(None if options.file == "-" else Path(options.file), asked)
    origin, *notes = contents.report
    show(" ".join([origin, *map(as_flags, notes)]), aside=options.json)
    return contents


def _check_matrix(contents: Contents, options: Namespace) -> None:
    rows, columns = contents.table.values.shape
    if options.n is None:
        raise ValueError(
            "the file holds a correlation or covariance matrix, not observations: give the number "
            "of observations behind it with --n, or use --as-is if its rows are observations."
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


def _save_components(components: Components, contents: Contents, options: Namespace) -> None:
    if options.loadings:
        save_table(components.to_frame(), options.loadings)
    if options.scores:
        save_like(contents, components.scores, options.scores, components.component_names)
    if options.denoised:
        save_like(contents, components.denoised(), options.denoised, transpose=options.transpose)
