import numpy as np
import pytest
from helpers import may_warn
from numpy.testing import assert_allclose
from statsmodels.multivariate.factor_rotation import rotate_factors

import ebms

METHODS = ["varimax", "promax", "oblimin"]


@pytest.fixture
def items(rng):
    """Three correlated traits, with six, five and four items."""
    traits = rng.normal(size=(600, 3)) + 0.6 * rng.normal(size=(600, 1))
    signal = np.repeat(traits, [6, 5, 4], axis=1) * rng.uniform(0.6, 1.2, 15)
    return signal + 0.6 * rng.normal(size=signal.shape)


def assert_same_columns(ours, theirs):
    order = np.abs(np.linalg.pinv(theirs) @ ours).argmax(axis=0)
    assert_allclose(
        ours, theirs[:, order] * np.sign((ours * theirs[:, order]).sum(axis=0)), atol=1e-5
    )


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize(
    ("method", "theirs"), [("varimax", ("varimax",)), ("oblimin", ("oblimin", 0, "oblique"))]
)
def test_against_statsmodels(items, method, theirs, normalize):
    fit = ebms.pca(items, 3, scale=True)
    lengths = np.linalg.norm(fit.loadings, axis=1, keepdims=True) if normalize else 1
    expected = rotate_factors(fit.loadings / lengths, *theirs, tol=1e-7, max_tries=5000)[0]
    assert_same_columns(fit.rotate(method, normalize=normalize).loadings, expected * lengths)


def test_promax_follows_its_definition(items):
    fit = ebms.pca(items, 3, scale=True)
    varimax = fit.rotate("varimax").loadings
    turn = np.linalg.pinv(varimax) @ (np.sign(varimax) * varimax**4)
    turn *= np.sqrt(np.diag(np.linalg.inv(turn.T @ turn)))
    assert_same_columns(fit.rotate("promax").loadings, varimax @ turn)


@may_warn("unequal_noise")
@pytest.mark.parametrize("noise", ["equal", "unequal"])
@pytest.mark.parametrize("method", METHODS)
def test_rotation_changes_only_the_axes(items, method, noise):
    plain = ebms.pca(items, 3, scale=True, noise=noise)
    fit = plain.rotate(method)
    assert_allclose(np.cov(fit.scores.T), fit.factor_correlations, atol=1e-9)
    assert_allclose(np.diag(fit.factor_correlations), 1)
    assert_allclose(fit.transform(items), fit.scores, atol=1e-9)
    assert_allclose(fit.scores @ fit.loadings.T, plain.scores @ plain.loadings.T, atol=1e-9)
    assert_allclose(fit.denoised(), plain.denoised(), atol=1e-9)
    assert_allclose(fit.communalities, plain.communalities)
    assert fit.explained_variance.sum() == pytest.approx(plain.explained_variance.sum())
    assert fit.loadings.argmax(axis=1).tolist() == [0] * 6 + [1] * 5 + [2] * 4
    assert_allclose(plain.rotate("promax").rotate(method).scores, fit.scores, atol=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_a_symmetric_start_is_no_trap(rng, method):
    """Two equal clusters put the unrotated axes at a stationary point of the criteria."""
    correlation = np.kron([[0.6, 0.2], [0.2, 0.6]], np.ones((4, 4))) + 0.4 * np.eye(8)
    white = ebms.pca(rng.normal(size=(300, 8)), 8, noise="equal").scores
    fit = ebms.pca(white @ np.linalg.cholesky(correlation).T, 2, noise="equal").rotate(method)
    assert np.abs(fit.loadings).min(axis=1).max() < 0.15
