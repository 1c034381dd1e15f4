"""The eigenvalues and row norms of a stack of matrices."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._stack import quantities
from .._typing import Floats, Ints
from .source import RowSource, Source

GRAM_TRUSTED = 1e-11  # an eigenvalue below this share of the largest has lost most of its digits


class Spectrum(NamedTuple):
    """Of Z = (X - mean) * weight. Each field starts with the stack's axis."""

    values: Floats  # the m squared singular values, descending and positive
    squares: Floats  # squared row norms
    weight: Floats
    lag: Floats  # of wide data: the sum of z[i] . z[i - 1]
    reflectors: Floats  # these two give the eigenvectors
    band: Floats

    def axes(self, counts: Ints) -> Floats:
        """The short side's leading singular vectors as rows, padded with zeros: (B, k, m)."""
        most = max(int(counts.max()), 1)
        return _core.leading_vectors(self.reflectors, self.band, self.values, counts, most)

    def take(self, items: Ints) -> Spectrum:
        return self if len(items) == len(self.values) else Spectrum(*(f[items] for f in self))

    def replaced(self, items: Ints, other: Spectrum) -> Spectrum:
        if len(items) == len(self.values):
            return other
        merged = Spectrum(*(field.copy() for field in self))
        for field, new in zip(merged, other, strict=True):
            field[items] = new
        return merged


def column_weights(source: Source, scale: bool) -> Floats:
    """To unit variances, or else by one factor that keeps squares from overflowing."""
    spread = source.moments.spread
    if scale:
        return np.asarray((source.dof / source.n) ** 0.5 / spread)
    return np.asarray(1 / spread.max(axis=1, keepdims=True)).repeat(source.p, axis=1)


def measure(source: Source, weight: Floats) -> Spectrum:
    gram, squares = source.gram(weight)
    lag = np.zeros(len(gram)) if source.tall else np.trace(gram, 1, 1, 2)
    values, band = _core.tridiagonalise(gram)
    if source.exacting:
        values = precise_values(source, weight)
    else:
        values = np.maximum(values[:, : source.size], 1e-17 * values[:, :1])
    return Spectrum(values, squares, weight, lag, gram, band)


def precise_values(source: Source, weight: Floats) -> Floats:
    """By QR and SVD, which resolve twice as many decades as the Gram matrix, at more cost."""
    values = np.linalg.svd(source.root(weight), compute_uv=False)[None, : source.size] ** 2
    return np.asarray(np.maximum(values, 1e-32 * values[0, 0]))


def column_shares(source: Source, spectrum: Spectrum, axes: Floats) -> Floats:
    """Each column's leverage on the given axes, and the sum of squares they explain: (B, 2, p)."""
    values = spectrum.values[:, : axes.shape[1]]
    if source.tall or not isinstance(source, RowSource):
        return _core.digest_vectors(axes, values)[0]
    parts = source.project(spectrum.weight, long_side_basis(axes, values), partial(_shares, values))
    return np.concatenate(parts, axis=2)


def long_side_basis(axes: Floats, values: Floats) -> Floats:
    """On this basis, the long side's coordinates are its unit singular vectors."""
    return np.asarray(axes / np.sqrt(values)[..., None])


def _shares(values: Floats, vectors: Floats, lag: Floats) -> Floats:
    return _core.digest_vectors(vectors, values)[0]


def nearly_singular(source: Source, spectrum: Spectrum) -> Any:
    """Whether rounding, of the input or of the Gram matrix, could explain the last eigenvalue."""
    rounding = quantities((source.epsilon * source.moments.peak * spectrum.weight).max(axis=1))
    first, last = quantities(spectrum.values[:, :: source.size - 1])
    trusted = max(GRAM_TRUSTED, source.resolution**2)
    return (last <= trusted * first) | (last <= 4 * max(source.n, source.p) * rounding**2)
