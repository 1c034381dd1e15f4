"""Common factors of a correlation matrix, and how well they fit."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._base import parallel
from .._base.typing import Floats
from .basis import signs

METHODS = ("minres", "ml")
LEAST_UNIQUENESS = 0.005


def freedom(p: int, count: int) -> int:
    """The correlations that so many factors leave unexplained; below 0 they are not identified."""
    return ((p - count) ** 2 - p - count) // 2


def is_singular(correlation: Floats) -> bool:
    return bool(np.linalg.eigvalsh(correlation)[0] < 1e-9)


def common_loadings(correlation: Floats, count: int, method: str) -> Floats:
    """Unrotated. Both criteria are minimised over the uniquenesses, which fix the loadings."""
    from scipy.optimize import minimize

    def solved(unique: Floats) -> tuple[Floats, float, Floats]:
        parallel.checkpoint()
        unit = np.sqrt(unique) if method == "ml" else np.ones(len(unique))
        values, vectors = np.linalg.eigh((correlation - np.diag(unique)) / unit / unit[:, None])
        kept = np.where(np.arange(len(values)) >= len(values) - count, values.clip(0), 0)
        left, loadings = values - kept, unit[:, None] * vectors * np.sqrt(kept.clip(1e-12))
        loss = (left - np.log1p(left)).sum() if method == "ml" else left @ left / 2
        return loadings[:, ::-1][:, :count], float(loss), -(vectors**2 @ left) / unit**2

    start = 1 / np.linalg.inv(correlation + 1e-8 * np.eye(len(correlation))).diagonal()
    bounds, options = [(LEAST_UNIQUENESS, 1)] * len(start), {"ftol": 1e-14, "gtol": 1e-8}
    found = minimize(
        lambda unique: solved(unique)[1:], start.clip(0.05, 1),
        jac=True, method="L-BFGS-B", bounds=bounds, options=options,
    )  # fmt: skip
    loadings = solved(found.x)[0]
    loadings = loadings[:, np.argsort(-(loadings**2).sum(axis=0), kind="stable")]
    return loadings * signs(loadings) if count else loadings


def implied(loadings: Floats) -> Floats:
    unique = (1 - (loadings**2).sum(axis=1)).clip(LEAST_UNIQUENESS)
    return np.asarray(loadings @ loadings.T + np.diag(unique))


def fit_indices(correlation: Floats, loadings: Floats, n: int) -> dict[str, Any]:
    """Those that need a determinant are NaN for a singular matrix."""
    (p, count), model = loadings.shape, implied(loadings)
    dof, rows = freedom(p, count), n - 1 - (2 * p + 5) / 6 - 2 * count / 3
    null = math.nan if is_singular(correlation) else -np.linalg.slogdet(correlation)[1]
    loss = np.trace(np.linalg.solve(model, correlation)) + np.linalg.slogdet(model)[1] + null - p
    chi_square, by_dof = float(np.maximum(rows * loss, 0)), 1 / dof if dof else math.nan
    base, residual = null / freedom(p, 0), np.triu(correlation - model, 1)
    keys = np.where(
        np.linalg.eigh(correlation)[1][:, -1] < 0, -1, 1
    )  # reversed items count as such
    return {
        "chi_square": chi_square,
        "dof": dof,
        "rmsea": float(np.sqrt(np.maximum(chi_square * by_dof / n - 1 / (n - 1), 0))),
        "tli": float((base - loss * by_dof) / (base - 1 / rows)),
        "bic": chi_square - dof * math.log(n),
        "rms_residual": float(np.sqrt((residual**2).sum() / freedom(p, 0))),
        "omega_total": float(
            1 - (1 - (loadings**2).sum(axis=1)).clip(0).sum() / (keys @ correlation @ keys)
        ),
    }


def adequacy(correlation: Floats) -> Floats:
    """Kaiser, Meyer and Olkin's measure for each item, and last for all."""
    if is_singular(correlation):
        return np.full(len(correlation) + 1, np.nan)
    inverse = np.linalg.inv(correlation)
    partial = inverse / np.sqrt(np.outer(inverse.diagonal(), inverse.diagonal()))
    plain, own = (
        np.r_[sums, sums.sum()] for sums in ((m**2).sum(axis=0) - 1 for m in (correlation, partial))
    )
    return np.asarray(plain / (plain + own + 1e-300))
