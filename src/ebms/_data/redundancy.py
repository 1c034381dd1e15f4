"""Find what adds no information: constants, copies and exact linear dependence.

For a copy or a total, dropping the zero eigenvalue would not do: it repeats its noise, which then
stands out as a component. It must go itself. A constraint, as when rows sum to 100, is the opposite:
the noise is white in the directions left, and would not be with a column removed.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy.linalg

from .._typing import Bools, Floats, Ints
from .source import RowSource, Source
from .spectrum import Spectrum

ROOM_FOR_NOISE = 10  # fewer distinct rows or columns than this are taken as the signal itself


def constant_columns(source: Source) -> Bools:
    moments = source.moments
    return np.asarray(moments.span <= 2 * source.epsilon * moments.peak + 1e-300)


def may_repeat(source: Source, spectrum: Spectrum) -> Bools:
    """A cheap necessary sign of copies along the long side: tied summaries."""
    _, spread, span, _ = moments = source.moments
    keys = spectrum.squares if source.tall else moments.mean + np.pi * spread + np.e * span
    keys = np.sort(keys, axis=1)
    return np.asarray((keys[:, 1:] == keys[:, :-1]).any(axis=1))


def copies(source: RowSource) -> Ints:
    """Long-side items that repeat an earlier one, unless that is chance, as in discrete data."""
    halves = source.fingerprints()
    first = np.unique(halves[0] + halves[1], return_index=True)[1]
    total, distinct = halves.shape[1], len(first)
    if distinct == total or distinct < min(ROOM_FOR_NOISE, total / 2):
        return np.arange(0)
    # Items that agree everywhere by chance would far more often agree in half of their places.
    half_shared = 1 - min(len(np.unique(half[first])) for half in halves) / distinct
    if half_shared > 0.1 * (1 - distinct / total):
        return np.arange(0)
    repeated = np.ones(total, dtype=bool)
    repeated[first] = False
    return np.flatnonzero(repeated)


class Dependence(NamedTuple):
    redundant: Ints  # short-side items to set aside
    noise_free_rank: int | None = None
    plainly_derived: bool = True  # or else the relations may be constraints on all their members


def dependence(source: Source) -> Dependence:
    """Judged on standardised columns, against the input's own precision."""
    weight = 1 / source.moments.spread
    root = source.root(weight)
    if source.centred and not source.tall:
        # The rows sum to zero by construction: fill in that direction.
        root = np.vstack([root, np.full(source.n, np.sqrt(source.p / source.n))])
    _, singular, axes = np.linalg.svd(root)
    rounding = (source.epsilon * source.moments.peak * weight)[0]
    if source.tall:
        tolerance = 2 * np.sqrt(source.n * (axes**2 @ rounding**2))
    else:
        tolerance = 2 * np.linalg.norm(rounding)
    above = np.flatnonzero(singular > tolerance + source.resolution * singular[0])
    kept = above[-1] + 1 if len(above) else 0
    # Without a drop into the tolerance, the rounding is just the noise.
    if kept in (0, len(singular)) or singular[kept - 1] < 10 * singular[kept]:
        return Dependence(np.arange(0))
    rank = int(kept) - (source.centred and not source.tall)
    if not 0 < rank < source.size:
        return Dependence(np.arange(0))
    relations, redundant = _relations(axes[kept:])
    longest = np.count_nonzero(relations, axis=1).max()
    if 2 * rank <= source.size and (rank < ROOM_FOR_NOISE or 2 * longest > rank):
        return Dependence(np.arange(0), rank)
    if len(singular) > source.dof + 1:  # a covariance matrix of too few rows to tell which
        return Dependence(np.arange(0))
    # A copy has two members; a total, mean or difference has one of the opposite sign.
    plain = np.minimum((relations > 0).sum(axis=1), (relations < 0).sum(axis=1)) == 1
    plain |= np.count_nonzero(relations, axis=1) <= 2
    sizes = source.moments.spread[0] if source.tall else np.linalg.norm(root, axis=0)
    oddness = np.abs(np.log(sizes / np.median(sizes)))
    derived = _most_derived(root, relations, redundant, oddness)
    return Dependence(np.sort(derived[plain] if plain.any() else derived), None, bool(plain.any()))


def _relations(null_space: Floats) -> tuple[Floats, Ints]:
    """A basis in which relation i alone involves item pivots[i]."""
    pivots = scipy.linalg.qr(null_space, mode="r", pivoting=True)[1][: len(null_space)]
    relations = np.asarray(np.linalg.solve(null_space[:, pivots], null_space))
    relations[np.abs(relations) < 1e-5] = 0
    return relations, pivots.astype(np.intp)


def _most_derived(root: Floats, relations: Floats, redundant: Ints, oddness: Floats) -> Ints:
    """From each relation, drop the item that leaves the others' noise most nearly independent.

    That minimises sum_j log P_jj - log det P, with P the inverse Gram matrix of what is kept.
    Dropping t instead, from a relation c, turns P into A P A' with A = I - c e_t' / c_t.
    """
    kept = np.setdiff1d(np.arange(root.shape[1]), redundant)
    inverse_root = np.zeros((root.shape[1], len(kept)))
    inverse_root[kept] = np.linalg.inv(np.linalg.qr(root[:, kept], mode="r"))
    for i, relation in enumerate(relations):
        members = np.flatnonzero(np.abs(relation) > 1e-5)
        c, precision = relation[members], inverse_root[members] @ inverse_root[members].T
        ratio, diagonal = c / c[:, None], np.diag(precision)
        after = diagonal - 2 * ratio * precision + ratio**2 * diagonal[:, None]
        np.fill_diagonal(after, 1)
        cost = np.log(np.maximum(after, 1e-300)).sum(axis=1) + np.log(c**2)
        # Proportional items tie: keep the one of the most ordinary size, and then the earliest.
        tied = np.flatnonzero(cost < cost.min() + 1e-3)[::-1]
        best = tied[np.argmax(oddness[members[tied]].round(6))]
        redundant[i] = t = members[best]
        inverse_root[members] -= np.outer(c / c[best], inverse_root[t])
        later = relations[i + 1 :]
        later[:, members] -= np.outer(later[:, t], c / c[best])
    return redundant
