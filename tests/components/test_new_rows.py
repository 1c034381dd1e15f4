"""Monitoring, the shrinkage of new rows, and single cells."""

import json
import pickle

import anndata
import numpy as np
import pandas as pd
import pytest
from helpers import may_warn
from numpy.testing import assert_allclose
from scipy import sparse, stats
from sklearn.decomposition import PCA
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import ebms
from ebms.simulate import spiked


def false_alarms(rng, X, n, level, **options):
    rates = []
    for _ in range(25):
        order = rng.permutation(len(X))
        found = ebms.pca(X[order[:n]], 3, **options).diagnose(X[order[n:]], level)
        rates.append([np.mean(found.t2 > found.t2_limit), np.mean(found.q > found.q_limit)])
    return np.mean(rates, axis=0)


@pytest.mark.parametrize("options", [{}, {"scale": True}, {"noise": "unequal"}])
@pytest.mark.parametrize(("n", "p"), [(30, 300), (150, 12)])
def test_the_limits_hold_for_new_rows(rng, n, p, options):
    rates = false_alarms(rng, spiked(600, p, [200, 100, 50], seed=rng), n, 0.95, **options)
    assert_allclose(rates, 0.055, atol=0.035)


@may_warn("influential_row")
def test_they_hold_on_real_spectra_and_past_the_last_row(rng):
    spectra = ebms.datasets.load_fermentation().data
    assert_allclose(false_alarms(rng, spectra, 40, 0.95), 0.055, atol=0.035)
    assert false_alarms(rng, spiked(600, 40, [200, 100, 50], seed=rng), 40, 0.995).max() < 0.02


def test_with_many_rows_they_are_the_textbooks(rng):
    found = ebms.pca(spiked(20_000, 10, [90, 60], seed=rng), 2).diagnose(level=0.9)
    assert (found.t2_limit, found.q_limit) == pytest.approx(stats.chi2.ppf(0.9, [2, 8]), rel=0.04)


def test_the_statistics_and_their_parts(three):
    fit, theirs = ebms.pca(three[:150], 3), PCA(3, whiten=True).fit(three[:150])
    scores = theirs.transform(three[150:])
    for model in fit, fit.rotate("oblimin"), pickle.loads(pickle.dumps(fit)), fit.without_rows():
        found = model.diagnose(three[150:])
        assert_allclose(found.t2, (scores**2).sum(axis=1))
        assert_allclose(found.t2_contributions.sum(axis=1), found.t2)
        assert_allclose(found.contributions, (three[150:] - theirs.inverse_transform(scores)) ** 2)


@may_warn("wandering_series")
def test_a_spike_is_found_and_named_even_if_it_became_a_component():
    spectra = ebms.datasets.load_fermentation()
    frame = pd.DataFrame(spectra.data.copy(), columns=spectra.feature_names).rename("<s{}>".format)
    frame.iloc[70, 40] += 1
    frame.iloc[3, 5] = np.nan
    found = ebms.pca(frame, 6, missing="impute").diagnose()
    assert found.q.idxmax() == found.to_frame().q.idxmax() == "<s70>"
    assert found.contributions.loc["<s70>"].idxmax() == spectra.feature_names[40]
    assert "&lt;s70&gt;" in found.summary()._repr_html_()
    influence = found.plot()
    assert influence.texts[0].get_text() == " <s70>"
    assert influence.get_xlim()[0] == influence.get_ylim()[0] == 0
    assert influence.get_ylim()[1] > 1.2 * found.q.max() / found.q_limit
    assert_allclose(found.plot("chart").get_lines()[1].get_ydata(), found.q / found.q_limit)
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["flagged"][70]


@pytest.mark.parametrize("rotation", [None, "oblimin"])
def test_new_rows_are_unshrunk_to_their_groups(rng, rotation):
    group, centres = np.arange(90) % 3, 0.14 * rng.standard_normal((3, 5000))
    old, new = centres[group] + rng.standard_normal((2, 90, 5000))
    fit = ebms.pca(old, 2)
    fit = fit.rotate(rotation) if rotation else fit
    places = [
        np.linalg.norm([scores[group == g].mean(axis=0) for g in range(3)])
        for scores in (fit.scores, fit.transform(new), fit.transform(new, unshrink=True))
    ]
    assert places[1] / places[0] < 0.5
    assert places[2] / places[0] == pytest.approx(1, abs=0.12)


def test_single_cells_follow_scanpys_conventions():
    cells = ebms.datasets.load_blood_cells()
    adata = anndata.AnnData(
        layers={"counts": sparse.csr_matrix(cells.data)}, shape=cells.data.shape
    )
    assert ebms.anndata.pca(adata, "counts") is None
    depth = cells.data.sum(axis=1, keepdims=True)
    logs = np.log1p(cells.data / depth * np.median(depth))
    scores, theirs = adata.obsm["X_pca"], PCA(50, svd_solver="full").fit(logs)
    assert_allclose(scores, (logs - logs.mean(axis=0)) @ adata.varm["PCs"], atol=1e-4)
    assert_allclose(adata.uns["pca"]["variance"], theirs.explained_variance_[: scores.shape[1]])
    assert_allclose(adata.layers["counts"].toarray(), cells.data)
    ours, usual = (
        cross_val_score(KNeighborsClassifier(15), x, cells.target).mean()
        for x in (scores, theirs.transform(logs))
    )
    assert ours > usual - 0.01


def test_variable_genes_copies_and_what_is_not_counts(rng, tmp_path):
    adata = anndata.AnnData(rng.poisson(rng.gamma(2, 2, (80, 2)) @ rng.random((2, 30))))
    adata.var["highly_variable"] = np.arange(30) < 20
    result = ebms.anndata.pca(adata, n_comps=4, copy=True)
    assert ("X_pca" in adata.obsm, result.varm["PCs"][20:].any()) == (False, False)
    result.write_h5ad(tmp_path / "cells.h5ad")
    assert ebms.pca(adata, 2).feature_names == tuple(adata.var_names)
    adata.X = np.log1p(adata.X)
    with pytest.raises(ValueError, match="raw counts.*normalize=False"):
        ebms.anndata.pca(adata)
    assert ebms.anndata.pca(adata, normalize=False, copy=True).obsm["X_pca"].shape[1] >= 2
