"""What spoke for each of the likeliest counts."""

from __future__ import annotations

import numpy as np

from ..._base.typing import Floats
from .features import KINDS, Part, dense
from .scorer import scores

REASONS = ("gap", "noise edge", "clusters", "exact evidence", "size of the count")
SHOWN = 4


def reasons(parts: list[Part], log_posterior: Floats) -> Floats:
    """The likeliest counts, ascending; then a row for each reason.

    A reason's entry is what the count's score loses, beside the others', when the features of
    that kind are made the same for all of them.
    """
    features = dense(parts)[0]
    counts = np.sort(np.argsort(-log_posterior[: len(features)])[:SHOWN])
    own, levelled = features[counts], np.array([*REASONS, ""])[:, None, None] == KINDS
    table = np.moveaxis(np.where(levelled, own.mean(axis=0), own), 2, 0).copy()
    found = scores([Part(slice(0, len(KINDS)), slice(None), table)])[0]
    lost = found[-1] - found[:-1]
    return np.vstack([counts, lost - lost.mean(axis=1, keepdims=True)])
