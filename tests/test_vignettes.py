"""Each vignette is run, and what its prose says is checked."""

import runpy
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import ROOT, may_warn

import ebms


def run(name):
    return SimpleNamespace(**runpy.run_path(str(ROOT / "vignettes" / f"{name}.py")))


def test_how_many_components():
    story = run("1_how_many_components")
    fit, textbook, spectra = story.fit, story.textbook, story.spectra
    assert fit.n_components == story.components.n_components == 2
    assert (textbook.n_components, textbook.n_detectable) == (3, 3)
    assert spectra.n_detectable > 2 * spectra.n_components
    assert max(fit.model_share, spectra.model_share) < 0.05 < 0.95 < textbook.model_share

    scores, cultivar = story.components.scores, story.wine.target
    centres = np.array([scores[cultivar == k].mean(axis=0) for k in range(3)])
    nearest = np.linalg.norm(scores[:, None] - centres, axis=2).argmin(axis=1)
    assert np.mean(nearest == cultivar) > 0.9


def test_a_questionnaire():
    story = run("2_a_questionnaire")
    fit, four = story.fit, story.four
    assert 0 < story.answers.isna().any(axis=1).mean() < 0.05
    assert {3, 4} <= set(story.count.credible_set())

    home = fit.loadings.abs().idxmax(axis=1)
    groups = (
        home.iloc[:9],
        home.filter(like="medication"),
        home["hard_to_walk":"hard_to_do_errands"],
    )
    assert [set(group) for group in groups] == [{"F1"}, {"F2"}, {"F3"}]
    assert set(fit.communalities.nsmallest(2).index) == {"hard_to_hear", "hard_to_see"}
    assert (fit.factor_correlations > 0).all(axis=None)

    assert four.bic < fit.bic - 100
    assert four.cfi > fit.cfi
    home = four.loadings.abs().idxmax(axis=1)
    assert set(home.index[home == home["tired"]]) == {"tired", "poor_sleep", "appetite"}
    *_, second, first = np.sort(four.factor_correlations.to_numpy()[np.triu_indices(4, 1)])
    assert first == four.factor_correlations.loc[home["tired"], home["feeling_down"]]
    assert 0.75 > first > 0.65 > 1.5 * second

    assert np.median(story.stability.congruence, axis=0).min() > 0.95
    assert fit.scores.notna().all(axis=None)
    assert story.with_age["disability"] > 0.2 > 0.1 > abs(story.with_age["low mood"])


def test_cleaning_spectra():
    story = run("3_cleaning_spectra")
    fit, spectra, check, spoilt = story.fit, story.spectra, story.check, story.spoilt
    assert fit.explained_variance_ratio.sum() > 0.99
    assert fit.n_components <= min(5, fit.selection.n_detectable - 3)
    assert fit.loadings.PC1.min() > 0 > fit.loadings.PC2.iloc[0] * fit.loadings.PC2.iloc[-1]
    assert np.corrcoef(fit.scores.PC1, spectra.index)[0, 1] > 0.7

    assert (spectra - story.clean).var().sum() < 0.01 * spectra.var().sum()
    raw, ordinary, cleaned = story.errors.values()
    assert cleaned < min(raw / 3, ordinary)

    assert check.q[spoilt] > 5 * check.q_limit
    assert check.flagged.drop(spoilt).mean() < 0.1
    assert check.t2.idxmax() == story.new.index[0]
    assert check.contributions.loc[spoilt].idxmax() == story.wavenumber


@pytest.mark.filterwarnings("ignore:::scanpy", "ignore:::umap", "ignore:::numba")
def test_single_cells():
    story = run("4_counts")
    advice, shares = story.advice, story.advice["variance_ratio"]
    assert 0.6 < np.mean(story.cells.data == 0) < 0.7
    assert story.adata.obsm["X_pca"].shape[1] == 50
    assert min(len(advice["credible_set"]), len(advice["detectable_set"])) > 2
    assert shares[1] > 2 * shares[2]
    assert shares[advice["n_detectable"] - 1] < 1.6 * shares[-1]

    clusters = story.adata.obs.groupby("leiden", observed=True).family
    assert clusters.agg(lambda kinds: kinds.value_counts().max()).sum() > 0.8 * 700
    two, detectable, fifty = story.agreement.values()
    assert two + 0.04 < detectable == pytest.approx(fifty, abs=0.02)


@may_warn("doubtful_items")
def test_scans():
    story = run("5_scans")
    assert np.count_nonzero(np.diff(story.rolling.n_components[59:])) > 5
    (change,) = story.regimes.changes
    assert (change.before, change.after) == (2, 3)
    assert change.earliest <= np.datetime64("2022-07-01") <= change.latest

    evolving = story.evolving
    gap = evolving.eigenvalues[:, 3] / evolving.eigenvalues[:, 4]
    assert gap[60:70].max() < 2 < 3 < gap[90:].min()
    explained = evolving.flagged("influential_row") | evolving.flagged("few_rows")
    assert explained.sum() > 0.75 * evolving.doubtful.sum()

    ball, y, ranks, result = story.ball, story.y, story.ranks, story.result
    assert np.array_equal(ranks.skipped, ~ball)
    assert np.mean(ranks.n_components[ball & (y < 10)] == 2) > 0.9
    assert np.mean(ranks.n_components[ball & (y >= 10)] == 5) > 0.9
    assert np.mean(abs(y[ranks.doubtful] - 10.5) < 1) > 0.5
    assert np.std(result.data - story.truth) < 0.5 * np.std(story.volume - story.truth)
    assert np.mean(abs(result.noise_level / story.level - 1)[ball] < 0.1) > 0.95

    whole = ebms.scan(story.readings.resample("QS"))
    assert np.array_equal(story.resumed.n_components, whole.n_components)


@may_warn("doubtful_items")
def test_the_method():
    story = run("6_the_method")
    assert np.abs(story.observed - story.density).max() < 0.01
    fixed = {"phi": [0.1, 1.0], "a": 2.0, "dims": range(50)}
    before, after = (ebms.log_evidence(X, **fixed) for X in (story.X, story.flipped))
    np.testing.assert_allclose(before, after)
    assert ebms.select(story.flipped).n_components == 0

    paper = story.paper
    below, *band, above = paper.sensitivity(paper.phi * np.r_[0.9, 1, 5, 30], [1]).n_components[0]
    assert below > 20 > above
    assert band == [paper.n_components] * 2 == [20, 20]
    in_band = (paper.phi_grid >= paper.phi) & (paper.phi_grid < 5 * paper.phi)
    assert (np.diff(paper.phi_criterion[in_band]) <= 0).all()

    dominant, noise, real = story.answers.n_components.tolist()
    assert dominant == [1, 4, 4]
    assert noise[0] > noise[1] == noise[2] == 0
    assert real[1] > 3 * real[2]
    assert story.share[0] < 0.2 < 0.98 < min(story.share[-1], story.truth[-1])


def test_the_papers_simulation():
    story = run("7_the_papers_simulation")
    snr = np.array([design[3] for design in story.study.designs])
    share = dict(zip(story.study.methods, story.study.accuracy.T, strict=True))
    paper = share["ebms_paper"]
    for rival in "minka", "isotropic_ml", "profile_likelihood":
        assert share["ebms"].mean() >= paper.mean() > share[rival].mean()
    assert paper[snr >= 15].min() >= 0.94

    middle = (snr >= 4) & (snr <= 6)
    assert share["gcv"][middle].mean() > paper[middle].mean()
    assert share["gcv"][snr >= 15].mean() < 0.95
    assert story.study.accuracy[snr <= 2].max() < 0.15
    assert share["profile_likelihood"].max() < 0.15

    default, paper, minka = np.transpose(list(story.right.values()))
    assert default.min() >= 0.9
    assert paper.max() < 0.5
    assert paper[2] == minka[2] == 0


@may_warn("influential_row")
def test_when_criteria_disagree():
    story = run("8_when_criteria_disagree")
    wines = story.wines.n_components
    assert len(wines) == 16
    assert len(set(wines.values())) > 4
    assert wines["minka"] == 12

    assert set(ebms.compare(story.clean).n_components.values()) == {3}
    for name, counts in story.answers.items():
        assert counts["ebms"] == counts["parallel"] == 3
        assert (min(counts["minka"], counts["pesel"]) > 3) == (name != "clean")
    assert ebms.select(story.gaps, missing="impute").n_components == 3
    (finding,) = ebms.select(story.mistyped).diagnostics
    assert "row 41" in finding.message
    assert [story.unlike.n_components[name] for name in ("ebms", "parallel")] == [3, 1]
    assert [(fit.n_components, fit.diagnostics) for fit in story.wide] == [(3, ()), (2, ())]


@may_warn("doubtful_items")
def test_can_the_probabilities_be_believed():
    story = run("9_can_the_probabilities_be_believed")
    for rule in "guarded", "spiked":
        assert story.error[rule] < 0.1
        assert story.covered[rule] > 0.92
    assert story.scans["paper"].probability.mean() > 0.9
    assert 0.4 < story.covered["paper"] < 0.6
    assert np.median(story.faint.probability * (story.faint.n_components == 2)) > 0.8
