"""Slips that must be noticed, and look-alikes that must not be."""

import numpy as np
import pytest
from helpers import codes, ignore_doubts
from kinds import assert_mostly, counts, draws, measured, ratings, traits, yes_no
from scipy import sparse

import ebms

pytestmark = ignore_doubts
MISTAKES = {"covariance_as_data", "missing_code", "isolated_zeros"}


def with_code(rng, X, code, share=0.02):
    return np.where(rng.random(X.shape) < share, code, X)


@pytest.mark.parametrize(
    "make",
    [np.corrcoef, np.cov, lambda X: np.tril(np.corrcoef(X)), lambda X: np.corrcoef(X).round(2)],
)
def test_a_covariance_matrix_passed_as_data(rng, make):
    assert "select_from_covariance" in str(ebms.select(make(traits(rng).T)).diagnostics)


@pytest.mark.parametrize(
    ("make", "code"),
    [(ratings, 99), (ratings, 9), (ratings, -1), (ratings, -999), (measured, -9999),
     (lambda rng: ratings(rng, levels=7), 9), (lambda rng: 1.0 * yes_no(rng), 9),
     (lambda rng: measured(rng, 30, 400), 999), (lambda rng: measured(rng).astype("f4"), -999.9),
     (counts, -9), (measured, 1e20)],
)  # fmt: skip
def test_a_code_for_missing_values_is_named(rng, make, code):
    fit = ebms.select(with_code(rng, make(rng), code), noise="equal")
    (finding,) = (found for found in fit.diagnostics if found.code == "missing_code")
    assert f" {code:g} " in finding.message
    assert "na_values" in finding.remedy


def test_a_family_of_codes_and_a_code_in_one_column(rng):
    X = with_code(rng, with_code(rng, ratings(rng), 98), 99)
    assert "missing_code" in codes(ebms.select(X))
    assert "missing_code" in codes(ebms.select(sparse.csr_array(X * (rng.random(X.shape) < 0.5))))
    X = measured(rng)
    X[5, 7] = -999
    assert "-999 lies apart from all others in column 7," in str(ebms.select(X).diagnostics)


def test_declared_codes_give_the_right_answer():
    options = {"scale": True, "na_values": [99], "missing": "impute"}
    fits = draws(lambda rng: ebms.select(with_code(rng, ratings(rng), 99), **options), 4)
    assert_mostly(fits, 3)
    assert not any(codes(fit) & MISTAKES for fit in fits)


@pytest.mark.parametrize("level", [6, 25])
def test_zeros_among_logarithms(rng, level):
    X = level * (1 + 0.05 * rng.normal(size=300) + 0.005 * measured(rng, 20, 300))
    assert "isolated_zeros" in codes(ebms.select(np.where(0.95 * level > X, 0, X)))


@pytest.mark.parametrize(
    "make",
    [ratings, yes_no, counts, lambda rng: ratings(rng, 1.5, 9), lambda rng: ratings(rng) - 2,
     lambda rng: counts(rng, 200, 600, level=0.5, size=1), lambda rng: np.log1p(counts(rng)),
     lambda rng: counts(rng, 12, 900, level=30, size=2), lambda rng: measured(rng, 25, 25) + 1e6,
     lambda rng: rng.binomial(2, 0.3, (30, 200)), lambda rng: measured(rng).round(),
     lambda rng: np.clip(128 + 25 * measured(rng), 0, 255).astype("u1")],
)  # fmt: skip
def test_ordinary_data_raise_no_suspicion(make):
    fits = draws(lambda rng: ebms.select(make(rng), noise="equal"), 4)
    assert not any(codes(fit) & MISTAKES for fit in fits)


def test_a_scan_flags_the_item_with_a_code(rng):
    stack = np.array([ratings(rng), with_code(rng, ratings(rng), 99), ratings(rng)])
    assert ebms.scan(stack).flagged("missing_code").tolist() == [False, True, False]


def test_a_land_mask_needs_no_option(rng):
    X = measured(rng, 60, 150)
    land = rng.random(150) < 0.4
    fit = ebms.select(np.ma.masked_array(X, np.broadcast_to(land, X.shape)))
    assert (fit.n_components, codes(fit)) == (3, {"empty_columns"})
    np.testing.assert_allclose(fit.eigenvalues, ebms.select(X[:, ~land]).eigenvalues)


def test_an_image_cube_is_told_how_to_unfold():
    with pytest.raises(ValueError, match=r"X\.reshape\(-1, 30\)"):
        ebms.select(np.ones((8, 9, 30)))
