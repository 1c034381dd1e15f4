"""What every criterion takes and gives."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._base.typing import Floats, Ints
from .._cleaning.clean import Clean
from .._inputs.source import column_weights
from .._results.criterion import Criterion
from .._spectrum.decomposition import Decomposition, decompose, precise_values


class Eigenvalues(NamedTuple):
    """The covariance matrix's spectrum, divided by exp(log_unit) so that no formula overflows."""

    values: Floats  # the min(dof, p) that are not zero by construction
    log_unit: float
    n: int
    dof: int
    p: int
    column_variances: Floats
    of_correlations: Callable[[], Decomposition]

    @classmethod
    def of(cls, data: Clean, scaled: bool) -> Eigenvalues:
        spectrum = data.spectrum
        source, size, weight, values = spectrum[:4]
        if source.truncated:
            raise ValueError("The rivals need every eigenvalue: for data this large, use select.")
        if values[0, -1] < 1e-6 * values[0, 0] and not spectrum.precise:
            values = precise_values(spectrum)  # the curves reach the tail

        def of_correlations() -> Decomposition:
            return (
                spectrum if scaled else decompose(source, size, column_weights(source, size, True))
            )

        variances = (source.moments.spread[0] * weight[0]) ** 2 * source.n / size.divisor
        log_unit = 0.0 if scaled else -2 * float(np.log(weight[0, 0]))
        return cls(values[0] / size.divisor, log_unit, *size[:3], variances, of_correlations)

    @property
    def rest(self) -> Floats:
        """Entry k is the sum of all but the first k."""
        return np.cumsum(self.values[::-1])[::-1]


def maximum(dims: Ints, values: Floats, label: str) -> Criterion:
    return Criterion(int(dims[values.argmax()]), dims, values, label)


def leading_run(values: Floats, threshold: float, label: str) -> Criterion:
    """Counts components until the first one fails."""
    passed = int(np.append(values > threshold, False).argmin())
    return Criterion(passed, np.arange(1, len(values) + 1), values, label, threshold)
