"""The compiled linear algebra against NumPy's."""

import numpy as np
import pytest

from ebms import _core


@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
@pytest.mark.parametrize("shape", [(1, 3), (7, 1), (43, 21)])
def test_moments(variant, rng, shape, unit):
    x = 1e6 + rng.standard_normal((2, *shape))
    expected = [x.mean(axis=1), x.std(axis=1), x.min(axis=1), x.max(axis=1)]
    np.testing.assert_allclose(_core.moments(x * unit) / unit, expected, rtol=1e-9)


@pytest.mark.parametrize("tall", [True, False])
def test_gram_and_projection_of_a_strided_block(variant, rng, tall):
    x = rng.standard_normal((3, 40, 30))[:, ::-2, 4:23]
    mean, weight = rng.random((2, 3, 19))
    z = (x - mean[:, None]) * weight[:, None]
    items = z if tall else z.transpose(0, 2, 1)
    gram, squares = _core.gram(x, mean, weight, tall)
    np.testing.assert_allclose(gram, items.transpose(0, 2, 1) @ items, atol=1e-12)
    np.testing.assert_allclose(squares, (z**2).sum(axis=2))
    basis = rng.standard_normal((3, 2, items.shape[2]))
    scores, lag = _core.project(x, mean, weight, tall, basis)
    np.testing.assert_allclose(scores, basis @ items.transpose(0, 2, 1), atol=1e-12)
    np.testing.assert_allclose(lag, (z[:, 1:] * z[:, :-1]).sum(axis=(1, 2)))


@pytest.mark.parametrize("m", [2, 3, 30, 128, 129])
@pytest.mark.parametrize("kind", ["graded", "tied", "diagonal"])
def test_eigenvalues_and_leading_vectors(variant, rng, m, kind):
    truth = np.geomspace(1, 1e-6, m) if kind == "graded" else np.where(np.arange(m) < 14, 5.0, 1.0)
    rotation = np.eye(m) if kind == "diagonal" else np.linalg.qr(rng.standard_normal((m, m)))[0]
    matrix = rotation * truth @ rotation.T
    reflectors, k = np.array([matrix]), min(m, 17)
    values, band = _core.tridiagonalise(reflectors)
    np.testing.assert_allclose(values[0], truth, atol=1e-13)
    vectors = _core.leading_vectors(reflectors, band, values, np.array([k]), k)[0]
    np.testing.assert_allclose(vectors @ vectors.T, np.eye(k), atol=1e-9)
    np.testing.assert_allclose(vectors @ matrix, truth[:k, None] * vectors, atol=1e-9)
