"""What the user says about the data: the noise variance, weights, and codes for gaps."""

import json

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_fit, codes, may_warn
from kinds import assert_mostly, draws, measured, ratings
from scipy import sparse

import ebms


def test_known_noise_finds_components_that_leave_it_no_room():
    fits = draws(lambda rng: ebms.select(measured(rng, 80, 10, 8, 6), noise_variance=1))
    assert_mostly(fits, 8)
    assert {fit.noise_model for fit in fits} == {"known"}


def test_known_noise_by_column_on_every_road(rng):
    X, sd = measured(rng, 100, 12, 4), rng.lognormal(0, 2, 12)
    fit = ebms.select(X, noise_variance=1)
    assert fit.n_components == 4
    with_constant = np.c_[np.ones(100), X * sd]
    assert_same_fit(ebms.select(with_constant, noise_variance=np.r_[9, sd**2], scale=True), fit)
    stack = np.array([X * sd, X[::-1] * sd])
    np.testing.assert_allclose(
        ebms.scan(stack, noise_variance=sd**2).probability, fit.posterior.max()
    )
    assert ebms.compare(X * sd, ["ebms"], noise_variance=sd**2).n_components == {"ebms": 4}
    assert (
        ebms.select_from_covariance(np.cov((X * sd).T), 100, noise_variance=sd**2).n_components == 4
    )
    assert (
        ebms.select_from_eigenvalues(9 * fit.eigenvalues, 100, noise_variance=9).n_components == 4
    )


@may_warn("noise_variance_conflict")
@pytest.mark.parametrize("factor", [0.3, 4])
def test_a_noise_variance_that_the_data_contradict_is_reported(rng, factor):
    X = measured(rng, 300, 40)
    assert "noise_variance_conflict" in codes(ebms.select(X, noise_variance=factor))
    assert "noise_variance_conflict" not in codes(ebms.select(X, noise_variance=1))


@may_warn("influential_column", "unequal_noise")
@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array, da.from_array])
@pytest.mark.parametrize("shape", [(200, 20), (25, 90)])
def test_weights_give_the_weighted_covariance(rng, shape, convert):
    X = (measured(rng, *shape) + 3) * (rng.random(shape) < 0.6)
    frequencies, survey = rng.integers(0, 4, shape[0]), rng.lognormal(0, 0.5, shape[0])
    repeated = X.repeat(frequencies, axis=0)
    for options, matrix in (
        ({"sample_weight": frequencies}, np.cov(repeated.T)),
        ({"sample_weight": frequencies, "scale": True}, np.corrcoef(repeated.T)),
        ({"sample_weight": frequencies, "center": False}, repeated.T @ repeated / len(repeated)),
        (
            {"sample_weight": frequencies, "weight_kind": "survey"},
            np.cov(X.T, aweights=frequencies),
        ),
        ({"sample_weight": 1000 * survey}, np.cov(X.T, aweights=survey)),
    ):
        found = ebms.select(convert(X), noise="equal", **options).eigenvalues
        np.testing.assert_allclose(found, np.linalg.eigvalsh(matrix)[::-1][: len(found)])


@pytest.mark.parametrize("shape", [(300, 20), (2000, 15), (40, 200), (60, 40)])
@pytest.mark.parametrize(
    "weigh", [lambda rng, n: rng.integers(1, 6, n), lambda rng, n: rng.lognormal(0, 1.2, n)]
)
@pytest.mark.parametrize("d", [0, 3])
def test_weights_add_no_component(shape, weigh, d):
    def call(rng):
        return ebms.select(measured(rng, *shape, d, 1), sample_weight=weigh(rng, shape[0]))

    assert_mostly(draws(call), d)


@pytest.mark.parametrize("spread", [0, 1.2])
def test_a_group_of_little_weight_loses_its_own_component(rng, spread):
    X = measured(rng, 1000, 15, 2)
    X[:300] += 3 * np.outer(rng.normal(size=300), rng.normal(size=15))
    weights = np.where(np.arange(1000) < 300, 1e-4, 1) * rng.lognormal(0, spread, 1000)
    assert [ebms.select(X, sample_weight=w).n_components for w in (None, weights)] == [3, 2]


def test_the_posterior_has_no_jump_as_the_weights_grow_uneven(rng):
    """The largest step shrinks with the step along the path, down to that of one effective row."""
    X, logs = ebms.datasets.load_health_survey().data[:600, :12], rng.standard_normal(600)
    options, low, high = {"scale": True, "missing": "drop"}, 0.01, 1.5
    for _ in range(3):
        path = np.linspace(low, high, 21)
        fits = [ebms.select(X, sample_weight=np.exp(spread * logs), **options) for spread in path]
        steps = np.abs(np.diff([fit.posterior for fit in fits], axis=0)).sum(axis=1) / 2
        low, high = path[steps.argmax() : steps.argmax() + 2]
    assert steps.max() < 0.02


def test_equal_weights_change_nothing(three):
    assert_same_fit(ebms.select(three, sample_weight=np.full(200, 0.3)), ebms.select(three))


def test_a_table_of_patterns_counts_as_all_its_people(rng):
    X = ratings(rng, levels=3, n=4000, d=2, each=3)
    patterns, frequencies = np.unique(X, axis=0, return_counts=True)
    fit = ebms.select(patterns, sample_weight=frequencies, noise="equal")
    assert "4,000 independent rows" in str(fit.diagnostics)
    assert_same_fit(fit, ebms.select_from_covariance(np.cov(X.T), 4000, noise="equal"), 0.02)


def test_weights_follow_their_rows_and_reach_a_scan(three, rng):
    weights = rng.uniform(1, 2, 200)
    fit = ebms.select(three[1:], sample_weight=weights[1:])
    three[0, 0] = np.nan
    options = {"sample_weight": pd.Series(weights), "missing": "drop"}
    np.testing.assert_allclose(ebms.select(three, **options).eigenvalues, fit.eigenvalues)
    np.testing.assert_allclose(ebms.scan([three] * 2, **options).probability, fit.posterior.max())


@pytest.mark.parametrize(
    "convert", [np.asarray, np.float32, np.int16, pd.DataFrame, sparse.csr_array, da.from_array]
)
def test_codes_for_gaps_act_as_nan(rng, convert):
    X = (ratings(rng) - 3) * (rng.random((500, 18)) < 0.7)
    absent = rng.random(X.shape) < 0.01
    coded = np.where(absent, rng.choice([99, -9], X.shape), X)
    expected = ebms.select(np.where(absent, np.nan, X), missing="drop")
    assert_same_fit(ebms.select(convert(coded), na_values=[99, -9], missing="drop"), expected)
    with pytest.raises(ValueError, match="missing='impute'"):
        ebms.select(convert(coded), na_values=99)


def test_a_code_that_float32_rounds_and_codes_in_a_stack(three):
    expected = ebms.select(three[1:].astype("f4"))
    three[0, 0] = -99.9
    options = {"na_values": {-99.9}, "missing": "drop"}
    assert_same_fit(ebms.select(three.astype("f4"), **options), expected)
    scan = ebms.scan(np.array([three, three], "f4"), **options)
    np.testing.assert_allclose(scan.probability, expected.posterior.max())


def test_stored_settings_stay_small(three):
    fit = ebms.select(three, sample_weight=np.ones(200), noise_variance=np.ones(20), na_values=9)
    assert len(json.dumps(fit.settings)) < 400
    assert ebms.Selection.from_dict(json.loads(json.dumps(fit.to_dict()))).settings == fit.settings


@pytest.mark.parametrize(
    ("options", "message"),
    [({"noise_variance": 0}, "above 0"),
     ({"noise_variance": 1e-300}, "units of X"),
     ({"noise_variance": [1, 2]}, "20, one for each column"),
     ({"noise_variance": np.eye(20) + 1}, "one for each column"),
     ({"noise_variance": 1, "noise": "counts"}, "noise='auto'"),
     ({"noise": "known"}, "noise_variance"),
     ({"sample_weight": np.ones(5)}, "200 weights"),
     ({"sample_weight": -np.ones(200)}, ">= 0"),
     ({"sample_weight": np.r_[1e9, np.full(199, 0.5)]}, "several rows"),
     ({"sample_weight": np.full(200, 0.5), "weight_kind": "frequency"}, "survey"),
     ({"weight_kind": "analytic"}, "frequency"),
     ({"na_values": ["n/a"]}, "real numbers")],
)  # fmt: skip
def test_refusals(three, options, message):
    with pytest.raises(ValueError, match=message):
        ebms.select(three, **options)
