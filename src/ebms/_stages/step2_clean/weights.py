"""Sample weights: the covariance that they define, and its sampling error."""

import numpy as np

from ..._base import arguments as check
from ..._base.typing import Floats
from ...diagnostics import _diagnose
from ..settings import Settings
from ..spectrum.decomposition import Decomposition, decompose
from ..step1_open.covariance import CovarianceSource
from ..step1_open.source import RowSource, column_weights
from .clean import Clean, Weights
from .copies import alike

HEAVIEST = 0.5  # of the noise's own reach; beyond it, one row passes for a component
COVERED = 0.05  # the least share of the likely patterns that a table of patterns lists


def weighted(data: Clean, weights: Floats, settings: Settings) -> Clean:
    plain, size, kind = data.cells, data.spectrum.size, settings.weight_kind
    assert plain is not None
    assert data.observed is not None
    frequencies = kind == "frequency" or (kind == "auto" and not np.any(weights % 1))
    shares = weights / weights.max()
    shares /= shares.sum()
    kish = 1 / (shares @ shares)
    total = weights.sum() if frequencies else kish
    if total < 2 + plain.centred:
        raise check.invalid("sample_weight", weights, "weights that spread over several rows")
    if np.ptp(weights) == 0 and round(total) == len(weights):
        return data
    tallied = frequencies and _are_patterns(data.observed, shares, kind)
    worth = round(total if tallied else kish)
    pooled = tallied and plain.p < HEAVIEST**2 * worth  # then each person is a row of equal weight
    cap = 1 if pooled else _cap(shares, plain.p)
    meaning = "frequencies" if frequencies else "survey weights"
    code = "weighted" if (whole := cap >= shares.max()) else "weights_not_counted"
    data = data._replace(notes=(*data.notes, _diagnose(code, kind=meaning, size=worth)))

    def with_shares(of_rows: Floats, dof: int) -> tuple[Decomposition, Floats]:
        roots = np.sqrt(of_rows * (dof / (1 - plain.centred / total)))
        (source, centre), own = plain.reweighted(roots[None]), size._replace(dof=dof, divisor=dof)
        return decompose(source, own, column_weights(source, own, settings.scale)), centre[0]

    counted: Floats | None = None
    if whole and data.noise_free_rank is None:
        counted, (spectrum, centre) = shares, with_shares(shares, worth - plain.centred)
        data = data._replace(spectrum=_pooled(spectrum, worth) if pooled else spectrum)
    else:
        if cap > shares.min() and data.noise_free_rank is None:
            counted = shares.clip(max=cap) / shares.clip(max=cap).sum()
            dof = round(1 / (counted @ counted)) - plain.centred
            data = data._replace(spectrum=with_shares(counted, dof)[0])
        described, centre = with_shares(shares, data.spectrum.size.dof)
        data = data._replace(uncounted=described)
    return data._replace(weights=Weights(shares, centre, float(total), tallied, counted))


def _cap(shares: Floats, p: int) -> float:
    """The share to which the heaviest rows must be cut, so that none passes for a component.

    A row of share c adds c p to one eigenvalue, and the noise reaches sqrt(p sum(share^2)) by
    itself. With j rows at the cap, that sum is j c^2 and the squares of the others.
    """
    others = np.r_[0, np.cumsum(np.sort(shares) ** 2)][::-1]
    room = p / HEAVIEST**2 - np.arange(len(others))
    return float(np.sqrt(others[room > 0] / room[room > 0]).min())


def _pooled(spectrum: Decomposition, people: int) -> Decomposition:
    """With one row for each pattern, the rows' order and leverage mean nothing."""
    source, size = spectrum.source, spectrum.size
    unit = column_weights(source, size, True)
    covariance = spectrum.gram_with(unit) / size.dof / unit / unit.T
    pooled = CovarianceSource(covariance, people, source.centred, float(np.max(source.epsilon)))
    return decompose(pooled, size._replace(n=people), spectrum.weight)


def _are_patterns(source: RowSource, shares: Floats, kind: str) -> bool:
    """Only answers that many people can share by chance bring new noise with each repeat."""
    if not source.tall or not (levels := source.levels(shares)).few.all():
        return False
    agreement = np.prod((levels.counts**2).sum(axis=2) / levels.counts.sum(axis=2) ** 2)
    covers = source.n * agreement >= COVERED
    return bool(covers and (kind == "frequency" or (alike(source) == np.arange(source.n)).all()))
