"""Each bound lies at least three standard errors from the long-run figure."""

import numpy as np
import pytest
from helpers import codes, ignore_doubts
from scenarios import FAMILIES

import ebms
from ebms.simulate import spiked

pytestmark = ignore_doubts


def test_random_scenarios_are_right_and_calibrated(rng):
    claimed, right, covered = [], [], []
    for family, least in {"paper": 0.86, "white": 0.74, "coloured": 0.88}.items():
        draws, truths = zip(*(FAMILIES[family](rng) for _ in range(400)), strict=True)
        scan = ebms.scan(draws, progress=False)
        assert np.mean(scan.n_components == truths) > least, family
        claimed += list(scan.probability)
        right += list(scan.n_components == truths)
        covered += list((scan.lower <= truths) & (truths <= scan.upper))
    assert abs(np.mean(claimed) - np.mean(right)) < 0.06
    assert np.mean(covered) > 0.92


@pytest.mark.parametrize("shape", [(70, 50), (300, 8), (30, 400)])
def test_pure_noise_gives_zero(rng, shape):
    assert np.mean(ebms.scan(rng.standard_normal((300, *shape))).n_components == 0) > 0.93


@pytest.mark.parametrize("sizes", [[6, 5, 4] + [1] * 17, [6, 5, 4] + [1] * 3, [6] * 12 + [1] * 18])
def test_components_along_the_axes_are_counted(rng, sizes):
    scan = ebms.scan(rng.standard_normal((200, 100, len(sizes))) * sizes)
    assert np.mean(scan.n_components == np.sum(np.array(sizes) > 1)) > 0.9
    assert scan.n_components.min() > 0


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


def test_a_spectrum_with_no_gap_is_not_called_noise():
    fit = ebms.select(spiked(1000, 100, 100 / np.arange(1, 101), noise_sd=0.1, seed=0))
    assert 0 < fit.n_components < 67  # neither pure noise nor the top third
    assert {"no_clear_gap", "noise_not_white"} <= codes(fit)
