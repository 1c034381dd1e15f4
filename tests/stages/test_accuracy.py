"""The bounds come from long-run figures: about two standard errors away, and mostly three."""

import numpy as np
import pytest
from fields import FIELDS
from helpers import codes, may_warn
from scenarios import FAMILIES, tiered

import ebms
from ebms.simulate import spiked


@may_warn("doubtful_items")
def test_random_scenarios_are_right_calibrated_and_sharp(rng):
    records = []
    for family, least in {"paper": 0.86, "white": 0.8, "coloured": 0.9, "crowded": 0.91}.items():
        draws, truths = zip(*(FAMILIES[family](rng) for _ in range(300)), strict=True)
        scan = ebms.scan(draws, progress=False)
        assert np.mean(scan.n_components == truths) > least, family
        covered = (scan.lower <= truths) & (truths <= scan.upper)
        records.append(
            [scan.probability, scan.n_components == truths, covered, scan.upper - scan.lower]
        )
    claimed, right, covered, width = np.concatenate(records, axis=1)
    # Errors of opposite sign cannot cancel across the bins, nor can one probability serve for all.
    assert np.abs(np.bincount((5 * claimed).astype(int), claimed - right)).sum() < 0.05 * len(right)
    assert right[claimed > 0.9].mean() > 0.96
    assert right[claimed < 0.6].mean() < 0.7
    assert covered.mean() > 0.95
    # Where many weak components sink into the noise, the set rightly has two distant parts.
    assert np.quantile(width, 0.75) <= 2


@may_warn("doubtful_items")
@pytest.mark.parametrize(
    ("field", "least"),
    {
        "questionnaire": 0.79,
        "panel": 0.7,
        "counts": 0.72,
        "genotypes": 0.71,
        "spectra": 0.94,
        "patches": 0.76,
    }.items(),
)
def test_the_fields_are_answered_and_right_answers_seldom_warn(rng, field, least):
    draws, truths, options = zip(*(FIELDS[field](rng) for _ in range(100)), strict=True)
    scan = ebms.scan(draws, progress=False, **options[0])
    right = scan.n_components == truths
    assert right.mean() > least
    assert scan.doubtful[right].mean() < 0.25
    assert np.mean(~right & (scan.probability > 0.9) & ~scan.doubtful) < 0.08
    assert scan.flagged("different_scales").mean() <= 0.08 * (field == "counts")


@may_warn("doubtful_items")
@pytest.mark.parametrize("spread", [0, 0.4])
def test_the_spiked_rule_is_right_and_calibrated_under_its_model(rng, spread):
    draws, truths = [], rng.integers(0, 6, 400)
    for d in truths:
        n, p = rng.integers(100, 600), rng.integers(25, 60)
        spikes = (np.sqrt(p / n) + 0.3) * rng.uniform(2, 8) * rng.uniform(1, 10, d)
        draws.append(spiked(n, p, spikes, seed=rng) * rng.lognormal(0, spread, p))
    scan = ebms.scan(draws, rule="spiked", progress=False)
    exact = np.mean(scan.n_components == truths)
    assert exact > 0.93
    assert -0.12 < scan.probability.mean() - exact < 0.03
    assert np.mean((scan.lower <= truths) & (truths <= scan.upper)) > 0.97


@may_warn("doubtful_items")
def test_minor_components_are_detectable(rng):
    draws, major, detectable = zip(*(tiered(rng) for _ in range(200)), strict=True)
    scan, is_white = ebms.scan(draws, progress=False), np.equal(major, detectable)
    assert np.mean(scan.n_detectable == detectable) > 0.75
    assert np.mean((scan.n_components == major)[~is_white]) > 0.71
    # Above a clear white floor all are major. These floors are barely clear, so either may lead.
    assert np.mean(((scan.lower <= major) & (major <= scan.upper))[is_white]) > 0.76
    assert (scan.n_detectable >= scan.n_components).all()


@may_warn("doubtful_items")
@pytest.mark.parametrize("error", [0.1, 0.01])
def test_a_near_copy_does_not_turn_the_noise_into_components(rng, error):
    X = np.array([spiked(300, 30, [20, 10], seed=rng) for _ in range(60)])
    X[..., -1] = X[..., 0] + error * rng.standard_normal((60, 300))
    assert np.mean(np.isin(ebms.scan(X).n_detectable, (2, 3))) > 0.85


@may_warn("doubtful_items")
def test_rare_events_hold_nothing(rng):
    scan = ebms.scan(rng.poisson(0.004 * rng.lognormal(0, 1, (40, 1, 50)), (40, 4000, 50)))
    assert np.mean(scan.n_detectable == 0) > 0.7
    assert np.mean(scan.n_detectable > 25) < 0.1


@may_warn("doubtful_items")
@pytest.mark.parametrize("p", [2, 3])
@pytest.mark.parametrize("d", [0, 1])
def test_two_or_three_columns_hold_one_component_just_if_they_correlate(rng, p, d):
    X = rng.standard_normal((200, 100, p)) + 2 * d * rng.standard_normal((200, 100, 1))
    scan = ebms.scan(X * rng.lognormal(0, 0.5, (200, 1, p)))
    assert np.mean(scan.n_components == d) > 0.85


def test_components_that_fill_most_of_the_space():
    fit = ebms.select(spiked(2000, 20, [50] * 18, seed=0))
    assert (fit.n_components, fit.n_detectable) == (18, 18)


@may_warn("doubtful_items")
def test_moving_windows_of_a_clean_chromatogram_seldom_warn(rng):
    time, wavelength = np.arange(200.0)[:, None], np.linspace(0, 1, 60)
    peaks = np.exp(-(((time - [60, 90, 130]) / 12) ** 2))
    bands = np.exp(-(((wavelength - np.array([[0.3], [0.5], [0.65]])) / 0.15) ** 2))
    X = peaks @ bands + 0.002 * rng.standard_normal((200, 60))
    for rows in 11, 25:
        scan = ebms.scan([X[i : i + rows] for i in range(200 - rows)], center=False)
        assert scan.doubtful.mean() < 0.25
        assert scan.n_components[[0, 75 - rows // 2]].tolist() == [0, 2]


@may_warn("doubtful_items")
@pytest.mark.parametrize("shape", [(70, 50), (300, 8), (30, 400)])
def test_pure_noise_gives_zero(rng, shape):
    assert np.mean(ebms.scan(rng.standard_normal((300, *shape))).n_components == 0) > 0.93


@may_warn("doubtful_items")
@pytest.mark.parametrize(
    ("sizes", "least"),
    [([6, 5, 4] + [1] * 17, 0.9), ([6, 5, 4] + [1] * 3, 0.8), ([6] * 12 + [1] * 18, 0.9)],
)
def test_components_along_the_axes_are_counted(rng, sizes, least):
    scan, d = ebms.scan(rng.standard_normal((200, 100, len(sizes))) * sizes), sizes.index(1)
    assert np.mean(scan.n_components == d) > least
    erased = scan.n_components == 0  # they can pass for noisy columns, but never confidently
    assert (scan.probability[erased] < 0.9).all()
    assert (scan.upper[erased] >= d).all()


@may_warn("noise_unmodelled", "unequal_noise")
@pytest.mark.parametrize("shape", [(300, 30), (50, 400)])
def test_unequal_noise_is_equalised_unless_forbidden(rng, shape):
    X = spiked(*shape, [400, 200, 100], noise_sd=np.geomspace(0.3, 3, shape[1]), seed=rng)
    fit = ebms.select(X)
    assert (fit.n_components, fit.equalised) == (3, True)
    assert "equalised" in str(fit.summary())
    assert "unequal_noise" in codes(ebms.select(X, noise="equal"))
    assert not ebms.select(X, rule="paper").equalised
    assert ebms.select(X, rule="paper", noise="unequal").equalised


@pytest.mark.parametrize("shape", [(200, 20), (2000, 12), (50, 300)])
def test_scaled_clean_data_seldom_raise_an_alarm(rng, shape):
    draws = [
        spiked(*shape, np.array([40, 20, 10]) * max(1, shape[1] / shape[0]), seed=rng)
        for _ in range(300)
    ]
    scan = ebms.scan(draws, scale=True)
    assert np.mean(scan.n_components == 3) > 0.93
    assert scan.doubtful.mean() < 0.05


@may_warn("doubtful_items")
def test_a_spectrum_with_no_gap_gets_no_confident_count(rng):
    draws = [spiked(1000, 100, 100 / np.arange(1, 101), noise_sd=0.1, seed=rng) for _ in range(20)]
    scan = ebms.scan(draws)
    assert scan.n_components.max() <= 10
    assert scan.n_detectable.min() >= 5
    assert scan.probability.max() < 0.9
    assert scan.flagged("no_clear_gap").mean() > 0.8


def test_the_many_counts_inside_a_large_table_s_noise_get_no_probability(rng):
    """The last of these 25 components is too faint for a clear floor, so the curves answer."""
    spikes = np.r_[60, np.geomspace(6, 1.5, 24)]
    fits = ebms.scan([spiked(900, 800, spikes, seed=rng) for _ in range(5)])
    assert np.median(fits.upper) < 60
