"""Constants, copies, exact dependence and data without noise."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_fit, codes, may_warn
from scipy import sparse

import ebms
from ebms.simulate import spiked

EXTRA_COLUMNS = {
    "constant": (lambda X: np.full(len(X), 0.1), "constant_columns"),
    "constant to rounding": (
        lambda X: 0.3 + 0 * X[:, 0] + (X[:, 0] > 0) * 5e-17,
        "constant_columns",
    ),
    "copy": (lambda X: X[:, 4], "dependent_columns"),
    "copy in other units": (lambda X: 32 + 1000 * X[:, 4], "dependent_columns"),
    "every column twice": (lambda X: X, "dependent_columns"),
    "total": (lambda X: X.sum(axis=1), "dependent_columns"),
    "mean": (lambda X: X.mean(axis=1), "dependent_columns"),
    "difference": (lambda X: X[:, 1] - X[:, 2], "dependent_columns"),
    "subtotals": (lambda X: X.reshape(-1, 4, 5).sum(axis=2), "dependent_columns"),
}


@pytest.mark.parametrize("kind", EXTRA_COLUMNS)
@pytest.mark.parametrize("convert", [np.asarray, np.float32, sparse.csr_array])
def test_a_derived_column_is_the_one_set_aside(three, kind, convert):
    extra, code = EXTRA_COLUMNS[kind]
    fit = ebms.select(convert(np.c_[extra(three), three]))
    assert_same_fit(fit, ebms.select(three), 1e-4)
    assert codes(fit) == {code}


@pytest.mark.parametrize(("n", "p"), [(200, 20), (5000, 20), (3000, 8), (300, 60)])
def test_rows_that_sum_to_a_constant(n, p):
    X = spiked(n, p, [200, 100, 50], seed=0)
    fit = ebms.select(100 / p + X - X.mean(axis=1, keepdims=True))
    assert (fit.n_components, codes(fit)) == (3, {"constraints"})


@may_warn("different_scales")
@pytest.mark.parametrize("levels", [3, 4, 8])
@pytest.mark.parametrize("scale", [False, True])
def test_a_one_hot_block(three, rng, levels, scale):
    fit = ebms.select(np.c_[three, np.eye(levels)[rng.integers(levels, size=200)]], scale=scale)
    assert fit.n_components == 3
    assert codes(fit) & {"dependent_columns", "constraints"}


@pytest.mark.parametrize("shape", [(2000, 30), (30, 2000)])
def test_directions_regressed_out_of_the_short_side(rng, shape):
    X = spiked(*shape, [900, 500, 300], seed=rng)
    removed = np.linalg.qr(np.c_[np.ones(30), rng.standard_normal((30, 5))])[0]
    keep = np.eye(30) - removed @ removed.T
    fit = ebms.select(X @ keep if shape[1] == 30 else keep @ X)
    assert (fit.n_components, codes(fit)) == (3, {"constraints"})


def test_a_composite_score_with_mixed_signs(rng):
    X = spiked(2000, 20, [200, 100, 50], seed=rng)
    fit = ebms.select(np.c_[X, X @ rng.standard_normal(20)])
    assert_same_fit(fit, ebms.select(X))


@pytest.mark.parametrize("decimals", [2, 6])
def test_a_rounded_total_is_set_aside(three, decimals):
    fit = ebms.select(np.c_[three.sum(axis=1), three].round(decimals))
    assert_same_fit(fit, ebms.select(three.round(decimals)))
    assert codes(fit) == {"dependent_columns"}


@pytest.mark.parametrize(("levels", "factors"), [(2, 6), (3, 10), (4, 6)])
def test_independent_dummy_variables_hold_no_component(rng, levels, factors):
    draws = np.eye(levels)[rng.integers(levels, size=(40, 500, factors))].reshape(40, 500, -1)
    scan = ebms.scan(draws)
    assert np.mean(scan.n_components == 0) > 0.8
    assert not scan.flagged("repeated_rows").any()


@may_warn("ambiguous_rank")
@pytest.mark.parametrize(
    "X", [spiked(100, 5, [9, 4, 1], noise_sd=0, seed=0), np.tile(spiked(100, 4, [9], seed=0), 3)]
)
def test_a_rank_with_two_readings_is_a_warning(X):
    assert "ambiguous_rank" in codes(ebms.select(X))


@may_warn("few_rows")
@pytest.mark.parametrize(
    ("shape", "repeat", "code"),
    [((50, 20), lambda X: np.repeat(X, 10, axis=0), "repeated_rows"),
     ((30, 300), lambda X: np.tile(X, (20, 1)), "repeated_rows"),
     ((30, 300), lambda X: np.r_[X, X[:2]], "dependent_rows"),
     ((30, 300), lambda X: np.r_[X, X], "dependent_rows"),
     ((30, 300), lambda X: np.r_[X, X.mean(axis=0, keepdims=True)], "dependent_rows"),
     ((200, 8), lambda X: np.tile(X, 2), "dependent_columns"),
     ((8, 200), lambda X: np.repeat(X, 3, axis=0), "dependent_rows"),
     ((30, 100), lambda X: np.tile(X, 5), "repeated_columns")],
)  # fmt: skip
def test_copies_add_nothing(shape, repeat, code):
    X = spiked(*shape, [900, 500, 300], seed=0)
    fit = ebms.select(repeat(X))
    assert_same_fit(fit, ebms.select(X))
    assert code in codes(fit)


def test_discrete_rows_that_agree_by_chance_are_kept(rng):
    X = np.clip(np.round(spiked(3000, 6, [4], seed=rng)), -2, 2)
    assert len(np.unique(X, axis=0)) < 2500
    np.testing.assert_allclose(ebms.select(X).eigenvalues, np.linalg.eigvalsh(np.cov(X.T))[::-1])


@pytest.mark.parametrize("shape", [(200, 20), (20, 200), (30, 30), (100, 6)])
@pytest.mark.parametrize(
    "convert",
    [np.asarray, np.float32, lambda X: X + 1e7, lambda X: pd.DataFrame(X).astype("Float32"),
     lambda X: X * np.geomspace(1e-6, 1e6, X.shape[1]), sparse.csr_array],
)  # fmt: skip
def test_noise_free_data_give_their_rank(shape, convert):
    fit = ebms.select(convert(spiked(*shape, [100, 10, 1], noise_sd=0, seed=0)))
    assert (fit.n_components, codes(fit), fit.noise_variance) == (3, {"noise_free"}, 0)


def test_components_ten_decades_apart_are_not_taken_for_noise_free():
    fit = ebms.select(spiked(200, 20, [1e20, 100, 50], seed=0))
    assert fit.n_components == 3
    assert fit.noise_variance == pytest.approx(1, rel=0.15)


@may_warn("different_scales")
def test_units_sixteen_decades_apart(three):
    fit = ebms.select(three * np.geomspace(1e-8, 1e8, 20))
    assert fit.n_components == 3
    assert codes(fit) == {"different_scales", "columns_equalised"}


@pytest.mark.parametrize("rule", ["guarded", "paper"])
def test_a_row_at_the_mean_changes_nothing(three, rule):
    fit = ebms.select(np.r_[three, [three.mean(axis=0)]], rule=rule)
    assert fit.n_components == 3
    assert np.isfinite(fit.log_evidence).all()


@pytest.mark.parametrize(("levels", "answer"), [([1.0] * 8, 0), ([7.0, 7, 7, 1, 1, 1, 1, 1], 3)])
def test_tied_eigenvalues(levels, answer):
    X = np.tile(np.r_[np.diag(levels), -np.diag(levels)], (15, 1))
    comparison = ebms.compare(X)
    assert comparison.n_components["ebms"] == answer
    assert comparison.n_components["minka"] == max(answer, 1)
    assert all(np.isfinite(criterion.values).all() for criterion in comparison.criteria.values())
