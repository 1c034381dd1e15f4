import json
import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import codes
from numpy.testing import assert_allclose
from scipy.optimize import least_squares
from sklearn.decomposition import FactorAnalysis
from statsmodels.multivariate.factor_rotation import rotate_factors

import ebms

PATTERN = np.kron(np.eye(3), np.linspace(0.8, 0.55, 5)[:, None])
CORRELATIONS = 0.3 + 0.7 * np.eye(3)
MODEL = np.where(np.eye(15), 1, PATTERN @ CORRELATIONS @ PATTERN.T)


@pytest.fixture
def items(rng):
    return rng.multivariate_normal(np.zeros(15), MODEL, 800)


def in_order(fit):
    return abs(np.asarray(fit.loadings)).reshape(3, 5, 3).sum(axis=1).argmax(axis=1)


@pytest.mark.parametrize("method", ["minres", "ml"])
@pytest.mark.parametrize(("rotation", "error"), [("oblimin", 1e-4), ("geomin", 0.02)])
def test_a_population_matrix_gives_its_model_back(method, rotation, error):
    fit = ebms.factors(np.tril(MODEL), method=method, n_samples=500).rotate(rotation)
    order = in_order(fit)
    assert_allclose(fit.loadings[:, order], PATTERN, atol=error)
    assert_allclose(fit.factor_correlations[np.ix_(order, order)], CORRELATIONS, atol=2 * error)
    assert (fit.dof, fit.rmsea, fit.scores) == (63, 0, None)
    assert fit.omega_total == pytest.approx(
        (PATTERN @ CORRELATIONS @ PATTERN.T).sum() / MODEL.sum()
    )


def test_maximum_likelihood_is_that_of_scikit_learn(items):
    Z = (items - items.mean(axis=0)) / items.std(axis=0)
    theirs, fit = (
        FactorAnalysis(3, tol=1e-9, svd_method="lapack").fit(Z),
        ebms.factors(items, 3, "ml"),
    )
    assert_allclose(1 - fit.communalities, theirs.noise_variance_, atol=1e-4)
    saturated = -(np.linalg.slogdet(np.corrcoef(Z.T))[1] + 15 * (1 + np.log(2 * np.pi))) / 2
    chi_square = 2 * (saturated - theirs.score(Z)) * (799 - 35 / 6 - 2)
    assert fit.chi_square == pytest.approx(chi_square, rel=1e-5)
    assert fit.bic == pytest.approx(chi_square - 63 * np.log(800), rel=1e-5)
    null, dof, p = fit.bartlett
    assert (null, dof, p) == (
        pytest.approx(-(799 - 35 / 6) * np.linalg.slogdet(np.corrcoef(Z.T))[1]),
        105,
        0,
    )
    assert fit.tli == pytest.approx((null / 105 - chi_square / 63) / (null / 105 - 1), abs=1e-3)


def test_minres_is_least_squares_off_the_diagonal(rng, items):
    R, upper, fit = np.corrcoef(items.T), np.triu_indices(15, 1), ebms.factors(items, 2)
    best = least_squares(
        lambda x: (R - x.reshape(15, 2) @ x.reshape(15, 2).T)[upper],
        rng.normal(0, 0.3, 30),
        ftol=1e-14,
    )
    assert_allclose(fit.rotate("promax").residual_correlations[upper], best.fun, atol=1e-4)
    assert fit.rms_residual == pytest.approx(np.sqrt(np.mean(best.fun**2)))
    excess = fit.chi_square / fit.dof - 1
    assert fit.rmsea == pytest.approx(np.sqrt(excess / 799), abs=1e-3)


def test_kmo_by_regression(items):
    def partial(i, j):
        rest = np.c_[np.ones(800), np.delete(items[:, :6], [i, j], axis=1)]
        left = items[:, [i, j]] - rest @ np.linalg.lstsq(rest, items[:, [i, j]], rcond=None)[0]
        return np.corrcoef(left.T)[0, 1] * (i != j)

    own = np.square([[partial(i, j) for j in range(6)] for i in range(6)]).sum(axis=0)
    plain, fit = (np.corrcoef(items[:, :6].T) ** 2).sum(axis=0) - 1, ebms.factors(items[:, :6], 1)
    assert_allclose(fit.kmo_items, plain / (plain + own))
    assert fit.kmo == pytest.approx(plain.sum() / (plain + own).sum())


def test_geomin_is_at_least_as_simple_as_what_others_find(items):
    def criterion(loadings):
        return np.exp(np.log(loadings**2 + 0.01).mean(axis=1)).sum()

    fit = ebms.factors(items, 3)
    theirs = rotate_factors(np.array(fit.loadings), "oblimin", 0, "oblique")[0]
    assert criterion(fit.rotate("geomin").loadings) < criterion(theirs)
    assert_allclose(fit.rotate("geomin").communalities, fit.communalities)


def test_ratings_with_gaps_and_a_total(rng, items):
    X = np.digitize(items + np.resize([0.8, -0.8], 15), [-0.5, 0.5]).astype(float)
    frame = pd.DataFrame(X).add_prefix("q").assign(total=X[:, :5].sum(axis=1))
    frame.iloc[rng.integers(800, size=30), rng.integers(5, 15, size=30)] = np.nan
    plain, latent = (
        ebms.factors(frame, 3, missing="impute", noise=noise).rotate("oblimin")
        for noise in ("auto", "ordinal")
    )
    sizes = [abs(fit.loadings[:15]).max(axis=1).mean() for fit in (plain, latent)]
    assert sizes[0] < PATTERN.max(axis=1).mean() - 0.06
    assert sizes[1] == pytest.approx(PATTERN.max(axis=1).mean(), abs=0.03)
    assert latent.loadings.loc["total"].max() > 0.8
    assert not latent.scores.isna().any(axis=None)


def test_a_heywood_case_is_named():
    R = pd.DataFrame([[1, 0.8, 0.8], [0.8, 1, 0.5], [0.8, 0.5, 1]], *[list("abc")] * 2)
    with pytest.warns(ebms.EbmsWarning, match="Heywood case.*column 'a'"):
        assert "heywood_case" in codes(ebms.factors(R, 1, n_samples=200))


def test_it_shows_stores_and_resamples_like_components(items):
    fit = ebms.factors(items).rotate("oblimin")
    copy = pickle.loads(pickle.dumps(fit))
    assert_allclose(copy.transform(items), fit.scores)
    assert set(fit.fit_table().index) == set(fit.selection.credible_set()) >= {3}
    assert f"{fit.chi_square:.1f}" in str(copy.summary())
    assert json.loads(json.dumps(fit.to_dict(), allow_nan=False))["kmo"] == fit.kmo
    assert fit.plot().images
    stability = fit.stability(30)
    assert 0.02 < np.median(stability.standard_errors) < 0.05  # about 1 / sqrt(n)
    assert stability.congruence.min() > 0.95
    assert "0 factors" in str(
        ebms.factors(np.random.default_rng(0).normal(size=(300, 8))).summary()
    )


def test_refusals(items):
    for call, message in [
        (lambda: ebms.factors(items, 11), "at most 10"),
        (lambda: ebms.factors(items, method="pca"), "'minres', 'ml'"),
        (lambda: ebms.factors(items[:12], 2, "ml"), "singular"),
        (lambda: ebms.factors(np.ones((5, 1001))), "1,000 columns"),
        (lambda: ebms.factors(items).diagnose(), "ebms.pca"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
