"""The summary of a denoised array."""

from __future__ import annotations

import math

import numpy as np

from .._results.denoised import Denoised
from .blocks import Blocks, count, heading, lines, table
from .scan_summary import by


def summarise_denoised(result: Denoised) -> Blocks:
    counts = np.asarray(result.n_components)
    done = counts >= 0
    rows = [
        [name, *(f"{q:.4g}" for q in np.quantile(values, [0.05, 0.5, 0.95], method="nearest"))]
        for name, values in (
            ("noise level", np.asarray(result.noise_level)[done]),
            ("components", counts[done]),
        )
        if done.any()
    ]
    variables = count(math.prod(result.data.shape) // counts.size, "variable")
    left = f"; {(~done).sum():,} were left out" * (not done.all())
    return (
        heading("Denoising by principal components in windows"),
        lines(
            f"{by(counts.shape)} positions, {variables}; "
            f"windows of {by(result.window)} in steps of {by(result.step)}",
            f"Denoised: {count(int(done.sum()), 'position')}{left}",
        ),
        table(["", "5%", "median", "95%"], rows, left=1),
        ("list", tuple(f"Warning: {doubt}" for doubt in result._doubts)),
    )
