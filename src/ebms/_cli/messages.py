"""Messages name Python arguments; on the command line the user has flags."""

from __future__ import annotations

import ast
import re
import shlex
import sys

from .options import parser

RENAMED = {"na_values": "--na", "n_samples": "--n", "sample_weight": "--weights"}
RENAMED |= {"n_components": "--components"}
# Calls and objects of the Python interface, and what stands for them here.
PHRASES = {
    "leave phi=None": "leave out --phi",
    "ebms.select_from_covariance": "--n",
    "ebms.select": "the observations",
    "cov": "the matrix",
    "X": "the file",
}
# Users' own text is always quoted, and is matched as a whole so that nothing inside it changes.
QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
PHRASE = rf"({'|'.join(map(re.escape, PHRASES))})(?:\(X[^)]*\)|(?![\w\[]))"
ARGUMENT = rf"([a-z_]+)(?:(=)({QUOTED}|True|False|None|-[\d.]+e\+\d+|(?=[-\w(\[]))?|\b)"
PIECE = re.compile(rf"(?<!\w)(?:{QUOTED})|(?<![\w./-])(?:{PHRASE}|{ARGUMENT})")


def flag_for(name: str) -> str:
    return RENAMED.get(name, "--" + name.replace("_", "-"))


def as_flags(text: str) -> str:
    flags = set(re.findall(r"--[a-z-]+", parser().format_help()))

    def rewrite(piece: re.Match[str]) -> str:
        phrase, name, equals, value = piece.groups()
        flag = flag_for(name or "")
        negated = "--no-" + flag[2:]
        if not (flag in flags or negated in flags) or not (equals or "_" in name):
            return PHRASES.get(phrase, piece[0])
        if value in ("True", "False", "None"):
            wanted, opposite = (flag, negated) if value == "True" else (negated, flag)
            return wanted if wanted in flags else f"no {opposite}"
        if not value:  # None if nothing follows, and empty before a number or a list
            return flag if value is None else flag + " "
        if value[0] == "-":  # argparse would take -1e+30 for a flag
            return f"{flag}={value}"
        argument = str(ast.literal_eval(re.sub(r"\n\s*", " ", value)))
        return flag + ("=" if re.match(r"-\D", argument) else " ") + shlex.quote(argument)

    return PIECE.sub(rewrite, text)


def show(text: str, aside: bool = False) -> None:
    """A column name may hold characters that the terminal lacks."""
    stream = sys.stderr if aside else sys.stdout
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
