import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ebms

AWKWARD = ["<b>x</b>", r"$\nothing$", "_hidden"]


@pytest.fixture
def fit(rng):
    X = rng.normal(size=(300, 2))[:, [0, 1, 0, 1, 0, 1, 0]] + 0.4 * rng.normal(size=(300, 7))
    return ebms.pca(pd.DataFrame(X, columns=[*AWKWARD, *"defg"]), 2, scale=True).rotate("promax")


def test_the_summary_sorts_and_blanks(fit):
    text = str(fit.summary()).splitlines()
    first = next(i for i, line in enumerate(text) if line.endswith("com")) + 1
    rows = [line.split() for line in text[first : first + 7]]
    home = fit.loadings.idxmax(axis=1)
    assert [home[row[0]] for row in rows] == ["RC1"] * 4 + ["RC2"] * 3
    for name, loading, h2, u2, _ in rows:
        share = fit.communalities[name]
        expected = fit.loadings.loc[name].max(), share, 1 - share
        assert_allclose([float(loading), float(h2), float(u2)], expected, atol=0.0051)
    assert any(line.startswith(" Correlations") for line in text)
    whole = str(fit.summary(cutoff=0, sort=False)).splitlines()
    assert [len(line.split()) for line in whole if line.startswith(" <b>x")] == [6]


def test_names_stay_text(fit):
    assert "<b>x" not in fit.summary()._repr_html_()
    groups = np.resize(AWKWARD, 300)
    for ax in fit.plot(), fit.plot("biplot", groups=groups), fit.stability(5).plot():
        ax.figure.canvas.draw()  # a name read as a formula would raise
        texts = [*ax.texts, *ax.get_xticklabels(), *ax.get_yticklabels()]
        assert set(AWKWARD) <= {text.get_text().strip() for text in texts}


def test_scores_are_drawn_as_asked(fit):
    ax = fit.plot("scores", components=(2, 1))
    assert_allclose(ax.collections[0].get_offsets(), fit.scores[["RC2", "RC1"]])
    assert ax.get_xlabel().startswith("RC2")
    assert fit.plot("scores", components=2, groups=np.arange(300)).get_xlabel() == "Row"


def test_spectra_get_curves_over_their_wavenumbers():
    spectra = ebms.datasets.load_fermentation()
    fit = ebms.pca(spectra, 2)
    x, y = fit.plot().get_lines()[1].get_data()
    assert x.tolist() == [float(name) for name in spectra.feature_names]
    assert_allclose(y, fit.loadings[:, 0] / fit.loadings[:, 0].max())
    assert fit.plot("heatmap").images
    text = " ".join(str(fit.summary()).split())
    assert f"PC1 at {spectra.feature_names[abs(fit.loadings[:, 0]).argmax()]}" in text
    assert "communality" not in text
