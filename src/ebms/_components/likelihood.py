"""The Gaussian density of rows under probabilistic PCA, over the columns that were counted."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._base.typing import Floats
from .basis import Basis, lengths
from .rows import row_blocks, row_chunks

LEAST_SHARE = 1e-12  # of a column's variance that is noise, so that the density stays finite


def noise_levels(basis: Basis, equal: bool) -> Floats:
    """Standard deviations in the data's units, for an unrotated basis."""
    counted = basis.counted
    left = np.maximum(1 - (abs(basis.standardised[counted]) ** 2).sum(axis=1), LEAST_SHARE)
    residual, scale = basis.spread[counted] * np.sqrt(left), basis.scale[counted]
    if equal:
        pooled = lengths(residual / scale) / max(len(left) - basis.count, 1) ** 0.5
        return np.asarray(pooled * scale)
    leverage = (basis.weights[:, : basis.count] * basis.covariances).real[counted].sum(axis=1)
    return np.asarray(residual / np.sqrt(np.maximum(1 - leverage, left)))


def log_densities(basis: Basis, noise: Floats, values: Any) -> Floats:
    """Of each row's observed cells. The covariance is P E P' + diag(noise^2)."""
    shares, axes = np.linalg.eigh(basis.expectation / 2 + basis.expectation.T / 2)
    factors = (
        basis.covariances[basis.counted] @ axes * np.sqrt(np.maximum(shares, 0)) / noise[:, None]
    )
    found, identity = np.empty(values.shape[0]), np.eye(len(shares))
    for span, block in row_blocks(values, basis.counted):
        whitened = (block - basis.centre[basis.counted]) / noise
        complete = not np.isnan(whitened).any()
        for chunk in row_chunks(len(block), 1 if complete else factors.size // 8):
            seen = ~np.isnan(whitened[chunk])
            z = np.where(seen, whitened[chunk], 0)
            precision = identity + (seen[: 1 if complete else None, None] * factors.T) @ factors
            latent = ((z @ factors)[:, None] @ np.linalg.inv(precision))[:, 0]
            distance = ((z - latent @ factors.T) ** 2 * seen).sum(axis=1) + (latent**2).sum(axis=1)
            volume = np.linalg.slogdet(precision)[1] + seen @ (
                np.log(2 * np.pi) + 2 * np.log(noise)
            )
            found[span][chunk] = -(distance + volume) / 2
    return found
