import warnings

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import assert_same_fit, codes, ignore_doubts, may_warn
from scipy import sparse

import ebms
from ebms.simulate import spiked
from ebms.sklearn import EBMSPCA


def with_gaps(X, share, rng):
    return np.where(rng.random(X.shape) < share, np.nan, X)


def masked(X):
    return np.ma.masked_array(np.nan_to_num(X), np.isnan(X))


def test_the_default_says_how_many_where_and_what_to_do(three):
    frame = pd.DataFrame(three).add_prefix("v")
    frame.iloc[[4, 9], 2] = np.nan
    with pytest.raises(ValueError, match=r"2 missing.*column 'v2' and rows 4, 9.*'drop'.*'impute'"):
        ebms.select(frame)


@pytest.mark.parametrize(
    "form",
    [np.asarray, sparse.csr_array, masked,
     lambda X: pd.DataFrame(X).astype("Float64"), lambda X: pl.DataFrame(X, nan_to_null=True),
     lambda X: np.where(np.isnan(X), None, X).tolist(), lambda X: list(masked(X)),
     lambda X: da.from_array(masked(X), 70), lambda X: np.where(np.isnan(X), pd.NA, X)],
)  # fmt: skip
def test_drop_keeps_the_complete_rows(three, rng, form):
    X = with_gaps(three, 0.01, rng)
    fit = ebms.select(form(X), missing="drop")
    assert_same_fit(fit, ebms.select(X[~np.isnan(X).any(axis=1)]))
    assert codes(fit) == {"missing_dropped"}


@may_warn("doubtful_items")
@pytest.mark.parametrize("share", [0.1, 0.3])
@pytest.mark.parametrize(
    "design",
    [(200, 20, [90, 40, 20]), (50, 150, [300, 100]), (150, 40, [80] * 8), (150, 25, [1e4, 30, 15]),
     (200, 20, [])],
)  # fmt: skip
def test_imputing_neither_invents_nor_loses_components(rng, design, share):
    draws = [with_gaps(spiked(*design, seed=rng), share, rng) for _ in range(60)]
    scan = ebms.scan(draws, missing="impute", progress=False)
    assert np.mean(scan.n_components == len(design[2])) >= 0.9
    assert np.mean(scan.n_detectable == len(design[2])) >= 0.8


def test_a_dominant_component_of_wide_data_hides_no_others(rng):
    spikes = [1e6, *[1500] * 7]
    draws = [with_gaps(spiked(40, 300, spikes, seed=rng), 0.2, rng) for _ in range(10)]
    scan = ebms.scan(draws, missing="impute", progress=False)
    assert np.mean((scan.n_components == 8) & (scan.n_detectable == 8)) >= 0.8


def test_imputing_keeps_the_noise_level_and_ignores_order(three, rng):
    X = with_gaps(three, 0.3, rng)
    fit = ebms.select(X, missing="impute")
    assert fit.noise_variance == pytest.approx(1, rel=0.15)
    assert_same_fit(ebms.select(1e6 * X[::-1, ::-1], missing="impute"), fit)


def test_uneven_gaps_and_empty_rows_and_columns(three, rng):
    three[rng.random(200) < 0.6, 3] = three[7] = three[:, 11] = np.nan
    fit = ebms.select(three, missing="impute")
    assert fit.n_components == 3
    assert codes(fit) == {"set_aside", "missing_dropped", "missing_imputed"}


@may_warn("mostly_missing")
def test_too_many_gaps(three, rng):
    X = with_gaps(three, 0.5, rng)
    assert "mostly_missing" in codes(ebms.select(X, missing="impute"))
    with pytest.raises(ValueError, match=r"0 usable row.*missing"):
        ebms.select(X, missing="drop")
    with pytest.raises(ValueError, match="dense"):
        ebms.select(sparse.csr_array(np.triu(X)), missing="impute")


def test_wide_ratings_of_which_some_pairs_were_never_answered_together(rng):
    X = np.digitize(3 * rng.normal(size=(24, 1)) + rng.normal(size=(24, 40)), [-2, 0, 2]) * 1.0
    X[:12, :5] = X[12:, 5:10] = np.nan
    with warnings.catch_warnings(action="ignore", category=ebms.EbmsWarning):
        assert 1 in ebms.select(X, noise="ordinal", missing="impute").credible_set()


@ignore_doubts
def test_the_na_of_r_is_a_gap_like_any_other(three, rng):
    """It is a signalling NaN, and any warning of NumPy's would fail this test."""
    quiet = with_gaps(np.c_[three, three[:, 0]], 0.01, rng)
    X = quiet.copy()
    X.view("u8")[np.isnan(X)] = 0x7FF00000000007A2
    for missing in "drop", "impute":
        fit = ebms.pca(X, missing=missing)
        assert_same_fit(fit.selection, ebms.select(quiet, missing=missing))
        assert np.isfinite(fit.diagnose().q).all()
    assert ebms.factors(X[:, :20], 3, missing="impute").withheld is None
    assert np.isfinite(EBMSPCA(missing="impute").fit(X).score(X))
