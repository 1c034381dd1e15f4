"""Gavish and Donoho's (2017) shrinkage of singular values, optimal for squared error.

`values` are the squared singular values of real or complex matrices with `dof` x `features`
degrees of freedom, along the last axis. Other arrays have one entry for each matrix.
"""

from __future__ import annotations

import numpy as np

from .._base.typing import Floats, Ints


def noise_variance(values: Floats, counts: Ints | int, dof: int, features: int) -> Floats:
    """Of one cell, from what is left after `counts` components. Needs the whole spectrum."""
    left = np.arange(values.shape[-1]) >= np.asarray(counts)[..., None]
    cells = np.maximum((dof - counts) * (features - counts), 1)
    return np.asarray((values * left).sum(axis=-1) / cells)


def shrinkage(
    values: Floats, variance: Floats | float, dof: Ints | int, features: Ints | int
) -> Floats:
    """The factor, from 0 to 1, by which to multiply each singular value.

    It is sqrt((1 - upper / value) (1 - lower / value)), with the edges of the noise's spectrum
    at variance (sqrt(dof) +- sqrt(features))^2, and 0 up to the upper edge.
    """
    noise = np.asarray(variance)[..., None]
    upper, lower = (noise * (dof**0.5 + sign * features**0.5) ** 2 for sign in (1, -1))
    clear = np.maximum(values, upper + 1e-300)
    return np.asarray((values > upper) * np.sqrt((1 - upper / clear) * (1 - lower / clear)))
