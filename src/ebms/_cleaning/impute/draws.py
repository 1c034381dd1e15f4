"""Normal draws that the data themselves seed, so that their order and units change nothing."""

from __future__ import annotations

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from ..._base.typing import Floats

BITS = 14
Hashes = NDArray[np.uint64]


def seeds(summaries: Floats, stream: int) -> Hashes:
    """Rounding to single precision hides the order in which a summary was added up."""
    rounded = np.frexp(summaries + 1e-300)[0].astype(np.float32).astype(float)
    bits = (rounded + stream).view(np.uint64)
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(29))) * np.uint64(2 * stream + 1)
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
    return np.asarray(bits | np.uint64(1))


def normals(first: Hashes, second: Hashes) -> Floats:
    """One for each pair of seeds, from the top bits of their product."""
    return _quantiles()[(first * second >> np.uint64(64 - BITS)).view(np.int64)]


@cache
def _quantiles() -> Floats:
    shuffled = np.random.default_rng(0).permutation(2**BITS)
    return np.asarray(ndtri((shuffled + 0.5) / 2**BITS))
