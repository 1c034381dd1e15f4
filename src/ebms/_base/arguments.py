"""Checks of plain arguments, and the limits on size."""

import importlib
import reprlib
from collections.abc import Collection
from numbers import Real
from types import ModuleType
from typing import Any

import numpy as np

from .typing import Floats, Seed

MAX_SHORT_SIDE = 20_000
MAX_SPARSE_SHORT_SIDE = 100_000
MAX_PHI_VALUES = 1_000_000
MAX_CELLS = 500_000_000
MAX_SUMMARISED_CELLS = 10**14  # past it, rounding moves the laws' log densities by whole units


def invalid(name: str, value: object, requirement: str) -> ValueError:
    return ValueError(f"{name}={reprlib.repr(value)} is not valid: use {requirement}.")


def one_of(name: str, value: object, options: Collection[str]) -> None:
    if not (isinstance(value, str) and value in options):
        raise invalid(name, value, "one of " + ", ".join(map(repr, options)))


def switch(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise invalid(name, value, "True or False")
    return bool(value)


def whole(name: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise invalid(name, value, f"a whole number of at least {least}")
    return int(value)


def probability(name: str, value: object) -> float:
    if not (isinstance(value, Real) and 0 < float(value) <= 1):
        raise invalid(name, value, "a probability above 0 and at most 1, such as 0.95")
    return float(value)


def generator(seed: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise invalid("seed", seed, "a whole number >= 0 or a numpy.random.Generator") from None


def reals(name: str, value: Any) -> Floats:
    try:
        array = np.asarray(value)
    except ValueError:
        raise invalid(name, value, "an array of real numbers") from None
    if array.dtype.kind not in "biuf":
        raise invalid(name, value, "real numbers")
    return np.asarray(array, float)  # astype would keep a long double of 8 bytes as it is


def positive(name: str, value: Any) -> Floats:
    array = reals(name, value)
    if array.size == 0 or not (array.min() > 0 and array.max() < np.inf):
        raise invalid(name, value, "finite numbers above 0")
    return array


def phi_values(phi: Any) -> Floats:
    """Values of phi for data rescaled to unit variance."""
    check_grid(np.size(phi) if hasattr(phi, "size") else 1, 4)
    values = np.atleast_1d(positive("phi", phi))
    check_grid(values.size, 4)
    if values.ndim > 1 or values.min() < 1e-50 or values.max() > 1e12:
        raise invalid("phi", phi, "a number or a list of numbers from 1e-50 to 1e12")
    return values


def _too_large(what: str, limit: int, numbers: float, fix: str) -> ValueError:
    return ValueError(
        f"{what}, past the limit of {limit:,}; it would need about "
        f"{8 * numbers / 1e9:,.2f} GB of memory. {fix}"
    )


def check_shape(n: int, p: int) -> None:
    if min(n, p) > MAX_SHORT_SIDE:
        what = f"The smaller side of a {n:,} x {p:,} matrix is {min(n, p):,}"
        raise _too_large(what, MAX_SHORT_SIDE, 3 * min(n, p) ** 2, "Use fewer rows or columns.")


def check_sparse_shape(n: int, p: int) -> None:
    """For a matrix of which the leading eigenvalues will do."""
    if min(n, p) > MAX_SPARSE_SHORT_SIDE:
        raise ValueError(
            f"The smaller side of a {n:,} x {p:,} matrix is {min(n, p):,}, past the limit of "
            f"{MAX_SPARSE_SHORT_SIDE:,} for leading eigenvalues. Use fewer rows or columns."
        )


def check_cells(n: int, p: int) -> None:
    """For a matrix that ebms itself would make."""
    check_shape(n, p)
    if n * p > MAX_CELLS:
        what = f"A {n:,} x {p:,} matrix has {n * p:,} cells"
        raise _too_large(what, MAX_CELLS, n * p, "Use fewer rows or columns.")


def check_grid(phi_values: int, per_phi: int) -> None:
    cells, fix = phi_values * per_phi, "Use a coarser grid, or split it."
    if phi_values > MAX_PHI_VALUES:
        raise _too_large(f"phi has {phi_values:,} values", MAX_PHI_VALUES, cells, fix)
    if cells > MAX_CELLS:
        raise _too_large(f"The grid over phi has {cells:,} cells", MAX_CELLS, cells, fix)


def too_little(n: int, p: int, centred: bool) -> str | None:
    """Why data of this shape have no answer, if they have none."""
    if p >= 2 and n >= 2 + centred:
        return None
    return (
        f"The data have {n} usable row(s) and {p} usable column(s): counting components "
        f"needs at least {2 + centred} rows and 2 columns."
    )


def check_enough(n: int, p: int, centred: bool) -> None:
    if why := too_little(n, p, centred):
        raise ValueError(why)


def check_summarised(n: int, p: int) -> None:
    """For a covariance matrix or eigenvalues, whose rows are only a number."""
    if (most := MAX_SUMMARISED_CELLS // int(p)) < n:
        raise invalid("n_samples", n, f"at most {most:,} for {p:,} variables")


def require_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs {module}, which comes with the extra ebms[{extra}]: "
            f'run pip install ".[{extra}]" in the ebms source folder.'
        ) from error
