import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, sparse

import ebms


def test_errors_match_those_of_fresh_samples(rng):
    truth = linalg.orth(rng.normal(size=(12, 2))) * [6, 3]

    def draw():
        return rng.normal(size=(300, 2)) @ truth.T + rng.normal(size=(300, 12))

    fresh = np.array([ebms.pca(draw(), 2).loadings for _ in range(200)])
    spread = (fresh * np.sign((fresh * truth).sum(axis=1, keepdims=True))).std(axis=0)
    results = [ebms.pca(draw(), 2).stability(40, seed, progress=False) for seed in range(10)]
    ratio = np.mean([result.standard_errors for result in results], axis=0) / spread
    assert ratio.mean() == pytest.approx(1, abs=0.12)
    signed = [truth * np.sign((result.loadings * truth).sum(axis=0)) for result in results]
    covered = [(r.lower < t) & (t < r.upper) for r, t in zip(results, signed, strict=True)]
    assert np.mean(covered) > 0.8


def test_rows_drawn_twice_add_no_components(rng):
    traits = np.repeat(rng.normal(size=(150, 2)), 15, axis=1)
    ratings = np.digitize(traits + rng.normal(size=traits.shape), [-1.5, -0.5, 0.5, 1.5])
    assert ebms.pca(ratings).stability(30).shares[2] > 0.8


def test_tied_components_are_unstable_until_rotated(rng):
    X = np.repeat(rng.normal(size=(400, 2)), 5, axis=1) + 0.5 * rng.normal(size=(400, 10))
    fit = ebms.pca(X, 2, scale=True)
    plain, rotated = (result.stability(30).standard_errors.mean() for result in (fit, fit.rotate()))
    assert rotated < plain / 2


def test_the_seed_alone_decides(three):
    fit = ebms.pca(sparse.coo_array(three), prior=np.ones(20))
    first = json.loads(json.dumps(fit.stability(20, 1, workers=1).to_dict()))
    with ThreadPoolExecutor(2) as pool:
        through = pickle.loads(pickle.dumps(fit.stability(20, 1, executor=pool))).to_dict()
    assert first == through != fit.stability(20, 2).to_dict()


def test_it_needs_the_data_of_the_fit(three):
    frame = pd.DataFrame(three).add_prefix("v")
    fit = ebms.pca(frame)
    opened = pickle.loads(pickle.dumps(fit))
    with pytest.raises(ValueError, match="data=X"):
        opened.stability()
    table = opened.stability(5, data=frame).to_frame()
    pd.testing.assert_frame_equal(table, fit.stability(5).to_frame())
    assert table.loc[("v4", "PC2"), "loading"] == fit.loadings.loc["v4", "PC2"]
    frame.iloc[3, 3] = 50
    with pytest.raises(ValueError, match="not as they were"):
        fit.stability()


def test_progress_and_failures(three, capsys):
    result = ebms.pca(three[:12], 6).stability(40, progress=True)
    assert "40/40" in capsys.readouterr().err
    assert f"of which {np.sum(result.counts < 0)} failed" in str(result.summary())
    assert np.isfinite(result.standard_errors).all()
    with pytest.raises(ValueError, match="resamples failed.*n_components=10"):
        ebms.pca(three[:12], 10).stability(10)
