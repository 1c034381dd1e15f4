"""The flags."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from typing import NoReturn

from .. import __version__


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"ebms: error: {message}; see ebms --help\n")


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a list of numbers such as 0.1,1,10") from None


def _separator(text: str) -> str:
    named = {"tab": "\t", r"\t": "\t", "space": r"\s+", " ": r"\s+"}
    if len(text) != 1 and text not in named:
        raise ArgumentTypeError(f"{text!r} is not one character, 'tab' or 'space'")
    return named.get(text, text)


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number of at least 0")
    return int(text)


def _picture(path: str) -> str:
    if not path.lower().endswith((".png", ".pdf", ".svg")):
        raise ArgumentTypeError(f"{path!r} does not end in .png, .pdf or .svg")
    return path


def parser() -> ArgumentParser:
    main = _Parser(
        prog="ebms",
        usage="ebms [options] [FILE]",
        description="Choose the number of principal components of a table.",
        allow_abbrev=False,
    )
    main.add_argument(
        "file",
        metavar="FILE",
        nargs="?",
        default="-",
        help="CSV, TSV, xlsx or .npy; - or nothing reads standard input",
    )
    main.add_argument("--version", action="version", version=f"ebms {__version__}")

    add = main.add_argument_group("selection").add_argument
    add("--scale", action="store_true", help="divide the columns by their standard deviations")
    add("--no-center", dest="center", action="store_false", help="keep the column means")
    add("--rule", choices=["guarded", "paper"], default="guarded", help="default: guarded")
    add("--noise", choices=["auto", "equal", "unequal"], default="auto", help="default: auto")
    add("--missing", choices=["raise", "drop", "impute"], default="raise", help="default: raise")
    add("--min-components", type=_count, default=0, metavar="D", help="smallest candidate")
    add("--max-components", type=_count, metavar="D", help="largest candidate")
    add("--phi", type=_numbers, metavar="X[,X...]", help="one value of phi, or a grid")
    add("--prior", type=_numbers, metavar="W,W...", help="one prior weight for each candidate")
    add("--workers", type=int, metavar="N", help="threads for a large matrix")

    add = main.add_argument_group("output").add_argument
    add("--compare", action="store_true", help="also run the rival criteria")
    add("--json", action="store_true", help="print Selection.to_dict() as JSON")
    add("--plot", type=_picture, metavar="OUT", help="save the overview as .png, .pdf or .svg")

    add = main.add_argument_group("reading").add_argument
    add(
        "--columns",
        action="append",
        metavar="A,B...",
        help="use only these, by name or number from 1",
    )
    add("--drop", action="append", metavar="A,B...", help="leave these columns out")
    add("--transpose", action="store_true", help="the file has one column per observation")
    add("--header", action=BooleanOptionalAction, help="whether the first row holds names")
    add(
        "--sep",
        type=_separator,
        help="a character, tab or space; default: tab for .tsv, else comma",
    )
    add("--decimal", choices=[".", ","], default=".", metavar="MARK", help="'.' (default) or ','")
    add("--encoding", default="utf-8", help="default: utf-8")
    add("--sheet", help="name, or number from 1; default: the first")
    add("--skip-rows", type=_count, default=0, metavar="N", help="lines to skip at the top")
    return main
