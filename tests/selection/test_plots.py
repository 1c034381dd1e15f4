import io

import matplotlib.pyplot as plt
import numpy as np
import pytest
from helpers import may_warn

import ebms
from ebms.simulate import spiked


def rendered(axes, laid_out=True):
    """Laying out many panels takes most of the time."""
    if not laid_out:
        np.ravel(axes)[0].figure.set_layout_engine(None)
    with plt.rc_context({"svg.fonttype": "none"}):
        np.ravel(axes)[0].figure.savefig(out := io.StringIO(), format="svg")
    return out.getvalue()


def line(ax, label):
    return next(drawn for drawn in ax.lines if drawn.get_label().startswith(label))


def test_each_view_draws_the_result_on_the_given_axes(three):
    fit, (scree, posterior, evidence, phi) = ebms.select(three), plt.subplots(4)[1]
    assert fit.plot("scree", ax=scree) is scree
    np.testing.assert_array_equal(line(scree, "Major").get_ydata(), fit.eigenvalues[:3])
    np.testing.assert_array_equal(line(scree, "Noise").get_ydata(), fit.eigenvalues[3:])
    assert (
        max(bar.get_height() for bar in fit.plot("posterior", posterior).patches)
        == fit.posterior[3]
    )
    curve = fit.log_evidence - fit.log_evidence.max()
    odds = np.exp(fit.plot("evidence", evidence).lines[0].get_ydata())
    np.testing.assert_allclose(odds, fit.posterior / fit.posterior[3], atol=1e-250)
    np.testing.assert_allclose(line(fit.plot("phi", phi), r"$\phi^*").get_ydata(), curve, atol=1e-6)
    with pytest.raises(ValueError, match="what='pie'.*'scree'"):
        fit.plot("pie")


def test_the_display_shows_three_tiers():
    fit = ebms.select(ebms.datasets.load_fermentation())
    (d, t), scree = (fit.n_components, fit.n_detectable), fit.plot("scree")
    sizes = [len(line(scree, tier).get_xdata()) for tier in ("Major", "Minor", "Noise")]
    assert sizes == [d, t - d, len(fit.eigenvalues) - t]
    left = line(fit.plot("variance"), "Major").get_ydata()[-1]
    assert left == pytest.approx(100 * fit.explained_variance_ratio[d:].sum())


def test_the_summary_gives_what_is_left_when_nearly_all_is_kept():
    fit = ebms.select(spiked(300, 60, [9e6, 4e6], seed=0))
    text = str(fit.summary())
    assert f"leaving {100 * fit.explained_variance_ratio[2:].sum():.3g}%" in text
    assert "99.9" not in text


@may_warn("few_rows", "edge_of_range")
@pytest.mark.parametrize(
    "X",
    [spiked(50, 10, [], seed=0), spiked(5, 2, [9], seed=0), spiked(20, 500, [900], seed=0),
     spiked(50, 10, [4, 1], noise_sd=0, seed=0), 1e200 * spiked(150, 150, [50], seed=0)],
    ids=["noise", "tiny", "wide", "noise-free", "huge units"],
)  # fmt: skip
def test_awkward_results_render(X):
    comparison = ebms.compare(X)
    assert "Scree" in rendered(comparison.selection.plot())
    assert "Multiplier" in rendered(comparison.selection.plot("sensitivity"))
    assert "onatski" in rendered(comparison.plot())
    assert "onatski" in rendered(comparison.plot("curves"), laid_out=len(X) == 5)


@may_warn("failed_items")
def test_scan_views(rng):
    stack = rng.standard_normal((3, 20, 30, 5))
    stack[1, 2] = 0
    scan = ebms.scan(stack)
    image = scan.plot().images[0].get_array()
    np.testing.assert_array_equal(image.filled(-1), scan.n_components)
    assert sum(bar.get_height() for bar in scan.plot("histogram").patches) == 59
    assert "Components along the scan" in rendered(ebms.scan(stack.reshape(60, 30, 5)).plot())


@may_warn("failed_items")
def test_keys_stay_text(three):
    assert r"$\oops{$ &lt;b&gt;" in rendered(ebms.scan({r"$\oops{$ <b>": three, "b": None}).plot())


@may_warn("unequal_noise")
def test_why_shows_the_terms_that_add_up_to_the_log_odds():
    fit = ebms.select(ebms.datasets.load_health_survey(), scale=True, missing="drop", noise="equal")
    ax = fit.plot("why")
    assert fit.model_share < 1e-4
    for bars in ax.containers:
        *terms, total = (bar.get_width() for bar in bars)
        odds = fit.bayes_factor(int(bars.get_label()), fit.n_components)
        assert sum(terms) == pytest.approx(total) == pytest.approx(np.log(odds), abs=0.01)
    assert len(ax.containers) == 3


def test_why_shows_the_shares_where_the_model_answers(three):
    fit = ebms.select(three)
    heights = [[bar.get_height() for bar in bars] for bars in fit.plot("why").containers]
    np.testing.assert_allclose(np.sum(heights, axis=0).max(), fit.posterior[3])
    with pytest.raises(ValueError, match="Only the default rule"):
        ebms.select(three, rule="spiked").plot("why")
