"""The options of `select`, checked once."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _arguments as check
from ._typing import Floats

Prior: TypeAlias = "ArrayLike | Mapping[int, float] | Callable[[int], float] | None"


@dataclass
class Settings:
    rule: str = "guarded"
    phi: Any = None
    center: bool = True
    scale: bool = False
    noise: str = "auto"
    missing: str = "raise"
    min_components: int = 0
    max_components: int | None = None
    prior: Any = None

    def __post_init__(self) -> None:
        check.one_of("rule", self.rule, ("guarded", "paper"))
        check.one_of("noise", self.noise, ("auto", "equal", "unequal"))
        check.one_of("missing", self.missing, ("raise", "drop", "impute"))
        self.center = check.switch("center", self.center)
        self.scale = check.switch("scale", self.scale)
        self.min_components = check.whole("min_components", self.min_components, 0)
        if self.max_components is not None:
            self.max_components = check.whole(
                "max_components", self.max_components, self.min_components
            )
        if self.phi is not None:
            self.phi = np.unique(phi_values(self.phi))
        if self.prior is not None and not callable(self.prior):
            is_mapping = isinstance(self.prior, Mapping)
            for dimension in self.prior if is_mapping else ():
                check.whole("prior's key", dimension, 0)
            self._weights(list(self.prior.values()) if is_mapping else self.prior)

    def candidates(self, size: int) -> tuple[int, int]:
        """The first and last candidate, for a spectrum of `size` eigenvalues."""
        if self.min_components >= size:
            fix = f"at most {size - 1}, the largest dimension these data can show"
            raise check.invalid("min_components", self.min_components, fix)
        last = size - 1 if self.max_components is None else min(self.max_components, size - 1)
        return self.min_components, last

    def prior_weights(self, size: int, nominal_size: int) -> Floats:
        """The prior over the candidates. An array may be sized for the data before cleaning."""
        first, last = self.candidates(size)
        dims = range(first, last + 1)
        if isinstance(self.prior, Mapping):
            return self._weights([self.prior.get(d, 0.0) for d in dims])
        if callable(self.prior):
            return self._weights([self.prior(d) for d in dims])
        nominal_last = self.candidates(nominal_size)[1]
        if len(self.prior) not in (len(dims), nominal_last - first + 1):
            fix = f"{len(dims)} weights, one for each dimension from {first} to {last}"
            raise check.invalid("prior", self.prior, fix)
        return self._weights(np.asarray(self.prior)[: len(dims)])

    def _weights(self, values: Any) -> Floats:
        weights = check.reals("prior", values)
        if weights.ndim != 1 or not ((weights >= 0) & (weights < np.inf)).all():
            raise check.invalid("prior", self.prior, "one finite weight >= 0 for each dimension")
        if not weights.any():
            raise check.invalid("prior", self.prior, "a weight above 0 for some candidate")
        return np.asarray(weights / weights.max())


def phi_values(phi: Any) -> Floats:
    """Values of phi for data rescaled to unit variance."""
    check.check_grid(np.size(phi) if hasattr(phi, "size") else 1, 4)
    values = np.atleast_1d(check.positive("phi", phi))
    check.check_grid(values.size, 4)
    if values.ndim > 1 or values.min() < 1e-50 or values.max() > 1e12:
        raise check.invalid("phi", phi, "a number or a list of numbers from 1e-50 to 1e12")
    return values
