"""The laws of noise and the shrinkage, against quadrature and random matrices."""

import numpy as np
import pytest
import reference
from scipy.linalg import eigvalsh_tridiagonal
from scipy.special import logsumexp

import ebms
from ebms import _core
from ebms._stages.spectrum.laws import completed, noise_variance, quantiles, shrinkage
from ebms.simulate import spiked

SMALL = [(40, 12, [9, 4, 1]), (12, 40, [60, 9]), (60, 18, []), (70, 20, [6] * 9),
         (200, 17, 20 / np.arange(1, 16) ** 2), (2000, 6, [900, 5, 3, 0.2])]  # fmt: skip


@pytest.mark.parametrize("shape", [(400, 100), (100, 400)])
def test_shrinkage_is_near_the_best_factor_given_the_truth(rng, shape):
    left, right = (np.linalg.qr(rng.normal(size=(size, 3)))[0] for size in shape)
    signal = left * [150, 70, 50] @ right.T
    u, s, vt = np.linalg.svd(signal + 2 * rng.normal(size=(20, *shape)), full_matrices=False)
    variance = noise_variance(s**2, np.full(20, 3), *shape)
    factors = shrinkage(s**2, variance, *shape)
    best = np.einsum("bik,ij,bkj->bk", u[..., :3], signal, vt[:, :3], optimize=True) / s[:, :3]
    assert variance.mean() == pytest.approx(4, rel=0.01)
    np.testing.assert_allclose(factors[:, :3].mean(axis=0), best.mean(axis=0), atol=0.03)
    assert not factors[:, 5:].any()


def test_without_noise_nothing_shrinks():
    assert shrinkage(np.array([4.0, 1, 0]), 0.0, 10, 3).tolist() == [1, 1, 0]


@pytest.mark.parametrize("roughness", [0, 0.2])
def test_the_noise_law_against_random_matrices(rng, roughness):
    noise = rng.normal(size=(900, 300))
    if roughness:
        other = rng.normal(size=(1500, 300))
        noise = noise @ np.linalg.inv(np.linalg.cholesky(other.T @ other)).T
    values = np.linalg.eigvalsh(noise.T @ noise)[::-1]
    expected = quantiles(300, 900, roughness, np.arange(300) + 0.5)
    np.testing.assert_allclose(values / values.mean(), expected, rtol=0.07)
    whole, reached = completed(values[:30], values.sum(), 300, 900)
    np.testing.assert_allclose(whole, values, rtol=0.1)
    assert whole.sum() == pytest.approx(values.sum())
    assert reached


def test_a_last_value_slightly_high_leaves_the_tail_white():
    white = quantiles(20_000, 30_000, 0, np.arange(20_000) + 0.75)
    seen = np.r_[white[:38], white[37] - 1e-6, white[37] - 2e-6]
    whole, _ = completed(seen, white.sum(), 20_000, 30_000)
    np.testing.assert_allclose(whole[40:], white[40:], rtol=2e-5)


@pytest.mark.parametrize("h", [0.5, 1])
@pytest.mark.parametrize("design", SMALL)
def test_the_laws_of_noise_match_quadrature(variant, design, h):
    """The margin of the coloured laws is for Laplace's method."""
    (n, p, _), e = design, reference.rescaled(spiked(*design, seed=0), paper=False)[1]
    found = _core.noise_laws(e[None], n - 1, p, h == 1, 0, len(e), False)[0]
    tails = [(e[t:] / e.mean(), max(n - 1, p) - t, h) for t in range(0, len(e) - 1, 3)]
    np.testing.assert_allclose(
        found[0, :-1:3], [reference.white(*tail) for tail in tails], atol=1e-3
    )
    coloured = [
        [
            reference.coloured(*tail),
            reference.restated(*tail, False),
            reference.restated(*tail, True),
        ]
        for tail in tails
    ]
    np.testing.assert_allclose(
        logsumexp(found[1:4, :-1:3], axis=0), logsumexp(coloured, axis=1), atol=0.25
    )


def white_spectrum(rng, n, p):
    """Dumitriu and Edelman's bidiagonal model, which needs no rows."""
    main, side = rng.chisquare(n - np.arange(p)), rng.chisquare(np.arange(p - 1, 0, -1))
    return eigvalsh_tridiagonal(main + np.r_[0, side], np.sqrt(main[:-1] * side))[::-1] / n


LARGE = [(2001, 2000), (20_000, 2000), (10**6, 300), (10**7, 100), (10**9, 200), (10**11, 1000)]


@pytest.mark.parametrize(("n", "p"), LARGE)
def test_rounding_does_not_colour_the_noise_of_a_large_table(variant, rng, n, p):
    """A Bayes factor against the true law passes exp(12) with a probability below exp(-12)."""
    values = np.array([white_spectrum(rng, n, p) for _ in range(8)])
    laws = _core.noise_laws(values, n, p, False, 0, p, False)
    assert (laws[:, 1:4].max(axis=(1, 2)) - laws[:, 0].max(axis=1)).max() < 12


@pytest.mark.parametrize("rule", ["guarded", "spiked"])
@pytest.mark.parametrize(("n", "p"), [(101, 100), (1200, 600), *LARGE])
def test_a_floor_of_equal_eigenvalues_is_white_at_any_size(n, p, rule):
    values = np.r_[900, 300, 100, np.ones(p - 3)]
    fit = ebms.select_from_eigenvalues(values, n, n_features=p, rule=rule)
    assert fit.n_components == fit.n_detectable == 3


@pytest.mark.parametrize("digits", [3, 5, 7, 9, 12])
@pytest.mark.parametrize("p", [30, 300])
def test_a_population_matrix_keeps_its_count_when_it_is_rounded(rng, p, digits):
    axes = np.linalg.qr(rng.normal(size=(p, 3)))[0]
    matrix = (axes * [90, 30, 10] @ axes.T + np.eye(p)).round(digits)
    for rule in "guarded", "spiked":
        fit = ebms.select_from_covariance(matrix, 10 * p, rule=rule)
        assert fit.n_components == fit.n_detectable == 3


def test_more_rows_than_doubles_can_judge_are_refused():
    with pytest.raises(ValueError, match="at most 25,000,000,000,000 for 4 variables"):
        ebms.select_from_eigenvalues([9, 3, 1, 1], 10**14)
    with pytest.raises(ValueError, match="n_samples"):
        ebms.select_from_covariance(np.eye(4), 10**14)
