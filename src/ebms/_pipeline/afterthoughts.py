"""Findings that set the answers for a stack against what the user gave."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._base.stack import quantities
from .._base.typing import Floats, Ints
from .._inputs.source import Source
from .._noise.values import could_be, observations
from .._settings import Settings
from .._spectrum.decomposition import Decomposition
from .checks import Findings
from .fit import Fit
from .noise_choice import GENERAL

FEWEST_JOINT = 3  # below this, many pairs of items have an empty cell


def afterthoughts(raw: Decomposition, found: Fit, settings: Settings) -> Findings:
    """The fit's findings, with these added, for the items `found.analysis.items` of `raw`."""
    findings, analysis = found.findings, found.analysis
    if measured := analysis.spectrum.measured:
        too_few = (
            not analysis.spectrum.reaches_noise
            or max(found.answer[0], found.detectable[0]) >= measured - 1
        )
        findings.add("tail_completed", True, count=measured)
        findings.add("too_few_eigenvalues", too_few, count=measured)
    if analysis.noise == "ordinal":
        findings.add(
            "rare_answers", quantities(_joint_count(raw.source)[analysis.items]) < FEWEST_JOINT
        )
    if analysis.spectrum.source.known_noise is not None:
        _against_known_noise(findings, analysis.spectrum, found.detectable)
    elif settings.noise == "auto" and analysis.noise in GENERAL:
        doubt: Any = findings["no_clear_gap"].found
        if doubt is not False:
            counts, ratings = (quantities(kind[analysis.items]) for kind in could_be(raw.source))
            kind, model = ("ratings", "ordinal") if np.any(ratings) else ("counts", "counts")
            findings.add("other_model", doubt & (counts | ratings), kind=kind, model=model)
    return findings


def _joint_count(source: Source) -> Floats:
    """About how many rows would leave the commonest level of two typical items, by chance."""
    rows = observations(source) or source
    mean, _, _, _, low, high = rows.moments
    share = (np.minimum(mean - low, high - mean) / np.minimum(high - low, 1)).clip(max=0.5)
    return np.asarray(
        rows.n * np.median(share, axis=1) ** 2 if rows.centred else np.inf + mean[:, 0]
    )


def _against_known_noise(findings: Findings, spectrum: Decomposition, d: Ints) -> None:
    source, values, items = spectrum.source, spectrum.values, np.arange(len(d))
    cells = (source.dof - d) * (source.features - d)
    left = (values * (np.arange(source.size) >= d[:, None])).sum(axis=1) / cells
    chance = 0.1 + 4 * np.sqrt(2 / cells)
    # Too low a variance turns the top of the noise into components, with no step below them.
    crowded = (3 * d > max(source.size, 12)) & (values[items, d - 2] < 1.5 * values[items, d])
    higher = (left > 1 + chance) | (crowded & (left > 1 - chance))
    direction, effect = ("higher", "adds") if higher[0] else ("lower", "hides")
    conflict = quantities(higher | (left < 1 - chance))
    findings.add("noise_variance_conflict", conflict, direction=direction, effect=effect)
