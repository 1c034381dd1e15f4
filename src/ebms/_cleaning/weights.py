"""Sample weights: the covariance that they define, and its sampling error."""

from __future__ import annotations

import numpy as np

from .._base import arguments as check
from .._base.typing import Floats
from .._inputs.covariance import CovarianceSource
from .._inputs.source import RowSource, Source, column_weights
from .cleaned import Cleaned
from .redundancy import agree_by_chance

HEAVIEST = 0.7  # of the noise's own reach; beyond it, one row passes for a component


def _are_whole(weights: Floats) -> bool:
    return bool((weights == np.rint(weights)).all() and weights.max() < 2**53)


def weigh(data: Cleaned, weights: Floats, kind: str) -> tuple[Source, bool]:
    """The source of the weighted covariance, and whether components can be counted in it."""
    plain = data.source
    assert isinstance(plain, RowSource)
    if plain.complex:
        raise check.invalid("sample_weight", weights, "no weights with complex data")
    frequencies = kind == "frequency" or (kind == "auto" and _are_whole(weights))
    shares = weights / weights.max()
    shares /= shares.sum()
    kish = 1 / (shares @ shares)
    total = weights.sum() if frequencies else kish
    if total < 2 + plain.centred:
        raise check.invalid("sample_weight", weights, "weights that spread over several rows")
    # Measurements do not coincide by chance, so their repeats bring no new noise to average.
    tallied = frequencies and plain.tall and agree_by_chance(plain.fingerprints(), plain.n / total)
    size = round(total if tallied else kish)
    # A row of share s adds s p to one eigenvalue, and the noise reaches sqrt(p / size) by itself.
    heaviest = 1 / size if tallied else shares.max()
    countable = bool(plain.tall and heaviest * np.sqrt(plain.p * size) < HEAVIEST)
    dof = size - plain.centred if countable else plain.dof
    rows = np.sqrt(shares * (dof / (1 - plain.centred / total)))
    reweighted, centre = plain.reweighted(rows[None])
    source: Source = reweighted.having(dof=dof, divisor=dof)
    if tallied and countable:  # one row for each pattern: their order and leverage mean nothing
        unit = column_weights(source, True)
        covariance = source.gram(unit)[0] / dof / unit / unit.T
        source = CovarianceSource(covariance, size, plain.centred, float(np.max(plain.epsilon)))
        source.features = plain.features
    source.moments = source.moments._replace(mean=centre)
    described = "frequencies" if frequencies else "survey weights"
    data.note("weighted" if countable else "weights_not_counted", kind=described, size=size)
    return source.having(weights=weights, unweighted=plain), countable
