"""Find linear dependence along the short side.

A copy or a total repeats its noise, which would stand out as a component, so it must go itself.
A constraint, as when rows sum to 100, is the opposite: the noise is white in the directions that
are left, and would not be with a column removed.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy.linalg

from .._base.typing import Bools, Floats, Ints
from .._inputs.source import GRAM_TRUSTED, Source
from .._spectrum.decomposition import Decomposition
from .copies import ROOM_FOR_NOISE

ROUNDED = 1e-3  # a drop this steep among the last eigenvalues may be a rounded copy or total
STEP = 0.25  # and one this steep a coarser one; noise has no such step unless it is nearly square
NOTHING = np.arange(0)


class Dependence(NamedTuple):
    redundant: Ints = NOTHING  # short-side items, one for each relation
    plainly_derived: bool = True  # or else the relations may be constraints on all their members
    rank: int | None = None  # set if exact
    low: bool = False  # whether so much rank is lost that the rest may be all signal
    ambiguous_rank: int | None = None  # set where the opposite reading is plausible too


def nearly_singular(spectrum: Decomposition) -> Bools:
    """Whether rounding, of the input or of the Gram matrix, could explain the last eigenvalue."""
    source, first, last = spectrum.source, spectrum.values[:, 0], spectrum.values[:, -1]
    rounding = (source.moments.peak * spectrum.weight * source.epsilon).max(axis=1)
    trusted = max(GRAM_TRUSTED, source.resolution**2)
    return np.asarray(
        last <= np.maximum(trusted * first, 4 * max(source.n, source.p) * rounding**2)
    )


def ends_in_a_step(spectrum: Decomposition) -> Bools:
    """The tail of a nearly square matrix drops steeply by itself, so it says nothing."""
    size, last = spectrum.size, spectrum.values[:, -(spectrum.size.short // 3) - 1 :]
    tells = size.short >= 6 and size.long >= 1.5 * size.short
    return np.asarray(tells & (last[:, 1:] < STEP * last[:, :-1]).any(axis=1))


def dependence(source: Source, rounded: bool) -> Dependence:
    """Judged on standardised columns. With `rounded`, plain relations need not be exact."""
    root = source.root(1 / source.moments.spread)
    structural = source.centred and not source.tall
    if structural:  # the rows sum to zero by construction: fill in that direction
        root = np.vstack([root, np.full(source.n, np.sqrt(source.p / source.n))])
    _, singular, axes = np.linalg.svd(root)
    kept = _exact_rank(source, singular, axes)
    is_exact = 0 < kept - structural < source.size.short
    if not is_exact:
        last = singular[-(source.size.short // 10) - 1 :] ** 2
        drops = np.flatnonzero(last[1:] < ROUNDED * last[:-1])
        if not (rounded and len(drops)):
            return Dependence()
        kept = len(singular) - len(last) + 1 + drops[0]

    rank, error = int(kept) - structural, singular[kept] / singular[kept - 1]
    relations, redundant = _relations(
        axes[kept:].conj(), 1e-5 + 10 * error / np.sqrt(max(source.n, source.p))
    )
    lengths = np.count_nonzero(relations, axis=1)
    if 2 * rank <= source.size.short and (
        rank < ROOM_FOR_NOISE or 2 * lengths.max() > max(rank, 4)
    ):
        all_copies = rank > 1 and lengths.max() <= 2
        return Dependence(rank=rank, low=True, ambiguous_rank=rank if all_copies else None)
    if (
        len(singular) > source.size.dof + 1
    ):  # a covariance matrix of too few rows to tell which column
        return Dependence(rank=rank if is_exact else None)
    # A copy has two members; a total, mean or difference has one of the opposite sign.
    plain = lengths <= 2
    if not source.complex:
        plain |= np.minimum((relations > 0).sum(axis=1), (relations < 0).sum(axis=1)) == 1
    if not is_exact and (source.complex or not plain.any()):
        return Dependence()

    sizes = source.moments.spread[0] if source.tall else np.linalg.norm(root, axis=0) + 1e-300
    derived = _most_derived(root, relations, redundant, sizes)
    low_rank = 4 * rank <= 3 * source.size.short and lengths.min() > rank
    # Interpolation also gives many short relations, but leaves no column as it was measured.
    if is_exact and np.count_nonzero(lengths > 2) > max(8, source.size.short / 5):
        plain[:] = False
    chosen = np.sort(derived[plain] if plain.any() else derived)
    ambiguous = rank if low_rank else None
    return Dependence(chosen, bool(plain.any()), rank if is_exact else None, False, ambiguous)


def _exact_rank(source: Source, singular: Floats, axes: Floats) -> int:
    """The singular values that the input's own precision cannot explain."""
    rounding = (source.epsilon * source.moments.peak / source.moments.spread)[0]
    if source.tall:
        tolerance = 2 * np.sqrt(source.n * (np.abs(axes) ** 2 @ rounding**2))
    else:
        tolerance = 2 * np.linalg.norm(rounding)
    above = np.flatnonzero(singular > tolerance + source.resolution * singular[0])
    kept = int(above[-1]) + 1 if len(above) else len(singular)
    # Without a drop into the tolerance, the rounding is just the noise.
    return (
        kept
        if kept < len(singular) and singular[kept - 1] >= 10 * singular[kept]
        else len(singular)
    )


def _relations(null_space: Floats, negligible: float) -> tuple[Floats, Ints]:
    """A basis in which relation i alone involves item pivots[i]."""
    pivots = scipy.linalg.qr(null_space, mode="r", pivoting=True)[1][: len(null_space)]
    relations = np.asarray(np.linalg.solve(null_space[:, pivots], null_space))
    relations[np.abs(relations) < negligible] = 0
    return relations, pivots.astype(np.intp)


def _most_derived(root: Floats, relations: Floats, redundant: Ints, sizes: Floats) -> Ints:
    """From each relation, drop the item that leaves the others' noise most nearly independent.

    That minimises sum_j log P_jj - log det P, with P the inverse Gram matrix of what is kept.
    Dropping t instead, from a relation c, turns P into A P A' with A = I - c e_t' / c_t.
    """
    kept = np.setdiff1d(np.arange(root.shape[1]), redundant)
    inverse_root = np.zeros((root.shape[1], len(kept)), root.dtype)
    inverse_root[kept] = np.linalg.inv(np.linalg.qr(root[:, kept], mode="r"))
    # An item's noise, the part that the others leave, is its size over |root_j| sqrt(P_jj).
    norms = np.linalg.norm(root, axis=0)
    inflation = norms * np.linalg.norm(inverse_root, axis=1)
    ordinary = np.median(np.log(sizes[kept] / inflation[kept]))
    for i, relation in enumerate(relations):
        members = np.flatnonzero(np.abs(relation) > 1e-5)
        c, precision = relation[members], inverse_root[members] @ inverse_root[members].conj().T
        ratio, diagonal = c / c[:, None], np.diag(precision).real
        after = diagonal - 2 * (ratio * precision).real + np.abs(ratio) ** 2 * diagonal[:, None]
        np.fill_diagonal(after, 1)
        cost = np.log(np.maximum(after, 1e-300)).sum(axis=1) + np.log(np.abs(c) ** 2)
        # Proportional items tie: keep the one with the most ordinary noise, then the earliest.
        tied = np.flatnonzero(cost < cost.min() + 1e-3)[::-1]
        noise = sizes[members[tied]] / (norms[members] * np.sqrt(diagonal)).max()
        best = tied[np.argmax(np.abs(np.log(noise) - ordinary).round(6))]
        redundant[i] = t = members[best]
        inverse_root[members] -= np.outer(c / c[best], inverse_root[t])
        later = relations[i + 1 :]
        later[:, members] -= np.outer(later[:, t], c / c[best])
    return redundant
