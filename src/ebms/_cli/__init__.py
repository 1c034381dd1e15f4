"""The command line."""

from __future__ import annotations

import warnings
from collections.abc import Sequence

from ..diagnostics import EbmsWarning
from .messages import as_flags, show
from .options import parser
from .outputs import check_outputs
from .table import run_on_table
from .windows import needs_windows, run_in_windows


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    try:
        check_outputs(options)
        with warnings.catch_warnings(action="ignore", category=EbmsWarning):  # the summary has them
            (run_in_windows if needs_windows(options) else run_on_table)(options)
    except BrokenPipeError:
        return 1
    except (ValueError, OSError, ImportError, MemoryError) as error:
        cause = as_flags(str(error)) or "there is not enough memory."
        show("ebms: error: " + " ".join(cause.splitlines()), aside=True)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
