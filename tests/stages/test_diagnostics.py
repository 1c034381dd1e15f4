import warnings

import numpy as np
import pandas as pd
import pytest
from helpers import codes, may_warn
from scipy.signal import lfilter

import ebms
from ebms.simulate import isotropic, spiked


def base(rng, n=200, p=30, noise_sd=1.0):
    return spiked(n, p, np.array([60, 30, 15]) * max(1, p / n), noise_sd=noise_sd, seed=rng)


def serial(rng, n=200, p=30, axis=0):
    return base(rng, n, p, 0) + lfilter([1], [1, -0.5], rng.standard_normal((n, p)), axis=axis)


def wild(rng, index, n=200, p=30):
    X = base(rng, n, p)
    X[index] += (12 if isinstance(index, int) else 4 * max(1, p / n) ** 0.5) * rng.standard_normal(
        X[index].shape
    )
    return X


def families(rng):
    X = rng.standard_normal((200, 1500))
    X[:10] = 0.7 * X[:10] + 0.7 * rng.standard_normal((2, 1500))[np.arange(10) % 2]
    return rng.permutation(X)


FAULTS = [
    ("edge_of_range", base, {"max_components": 2}),
    ("edge_of_phi_grid", base, {"phi": [1e-7, 1e-6], "rule": "paper"}),
    ("prior_conflict", base, {"prior": {9: 1}}),
    ("no_two_phase_curve", lambda rng: base(rng, p=3)[:, :2], {"rule": "paper"}),
    ("noise_unmodelled", lambda rng: serial(rng, axis=1), {"rule": "paper"}),
    ("noise_unmodelled", lambda rng: serial(rng, axis=1), {"rule": "spiked"}),
    (
        "unequal_noise",
        lambda rng: base(rng, noise_sd=np.linspace(0.7, 1.3, 30)),
        {"noise": "equal"},
    ),
    ("different_scales", lambda rng: base(rng) * rng.permutation(np.geomspace(1, 1000, 30)), {}),
    ("influential_row", lambda rng: wild(rng, 17), {}),
    ("influential_row", lambda rng: wild(rng, 17, 40, 200), {}),
    ("influential_column", lambda rng: wild(rng, np.s_[:, 5]), {"noise": "equal"}),
    ("influential_column", lambda rng: wild(rng, np.s_[:, 5], 40, 200), {"noise": "equal"}),
    ("small_group", families, {"scale": True}),
    ("wandering_series", lambda rng: rng.standard_normal((200, 40)).cumsum(axis=0), {}),
    ("influential_row", lambda rng: base(rng) + 30 * (np.arange(200) < 2)[:, None], {}),
    ("edge_of_range", base, {"rule": "paper", "min_components": 3}),
    ("short_floor", lambda rng: spiked(900, 40, [30] * 37, seed=rng), {}),
    ("few_rows", lambda rng: spiked(8, 30, [900] * 5, seed=rng), {}),
]


NOTES = [
    ("serial_dependence", serial, {"noise": "equal"}),
    ("serial_dependence", lambda rng: serial(rng, 40, 200), {"noise": "equal"}),
    ("no_clear_gap", lambda rng: spiked(200, 60, 100 * 0.9 ** np.arange(60), seed=rng), {}),
]


@may_warn("doubtful_items")
@pytest.mark.parametrize(("code", "draw", "options"), FAULTS + NOTES)
def test_a_fault_is_seldom_missed(rng, code, draw, options):
    assert ebms.scan([draw(rng) for _ in range(60)], **options).flagged(code).mean() > 0.8


@may_warn("doubtful_items")
@pytest.mark.parametrize(
    "draw",
    [
        base,
        lambda rng: base(rng, 40, 200),
        lambda rng: base(rng, 2000, 12),
        lambda rng: base(rng, 50, 50),
        lambda rng: isotropic(70, 50, 20, 20, seed=rng),
        lambda rng: spiked(40, 6, [30, 12], seed=rng),
        lambda rng: spiked(60, 40, [1e6, 1e5, 1e3], seed=rng),
        lambda rng: spiked(100, 20, [], seed=rng),
    ],
)
def test_clean_data_seldom_raise_any_alarm(rng, draw):
    assert ebms.scan([draw(rng) for _ in range(400)]).doubtful.mean() < 0.05


@pytest.mark.parametrize(("code", "draw", "options"), FAULTS)
def test_a_doubt_is_stored_shown_and_raised(rng, code, draw, options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fits = [ebms.select(draw(rng), **options) for _ in range(5)]
    fit, finding = next((f, d) for f in fits for d in f.diagnostics if d.code == code)
    assert finding.remedy
    assert f"[{code}]" in str(fit.summary())
    raised = next(w for w in caught if str(w.message) == str(finding))
    assert issubclass(raised.category, ebms.EbmsWarning)
    assert raised.filename == __file__


@may_warn("doubtful_items")
def test_families_beside_populations_are_not_counted_unsaid(rng):
    draws = [
        families(rng) + 0.2 * rng.normal(size=(2, 1500))[np.arange(200) % 2] for _ in range(20)
    ]
    scan = ebms.scan(draws, scale=True)
    assert np.mean((scan.n_components == 1) | scan.flagged("small_group")) > 0.9


@may_warn("influential_column", "influential_row")
def test_the_culprit_is_named_after_others_were_set_aside(rng):
    X = wild(rng, 17)
    X[:, 5] += 5 * rng.standard_normal(200)
    X[:, 0], X[3, 1] = 1, np.nan
    frame = pd.DataFrame(X, [f"s{i}" for i in range(200)], [f"v{j}" for j in range(30)])
    assert "row 's17'" in str(ebms.select(frame, missing="drop").diagnostics)
    fit = ebms.select(frame.drop("s17"), missing="drop", noise="equal")
    assert "column 'v5'" in str(fit.diagnostics)


@may_warn("influential_row", "unequal_noise")
def test_faults_are_found_in_a_sampled_large_matrix(rng):
    X = serial(rng, 60_000, 30)
    messages = {d.code: d.message for d in ebms.select(X, noise="equal").diagnostics}
    X[41_234] += 200 * rng.standard_normal(30)
    assert "row 41234," in str(ebms.select(X, noise="equal").diagnostics)
    assert float(messages["serial_dependence"].split("correlation ")[1][:4]) == pytest.approx(
        0.5, abs=0.02
    )
    assert codes(ebms.select(base(rng, 60_000))) == set()


@may_warn("doubtful_items")
@pytest.mark.parametrize("place", [17, np.s_[17, 4:5]])
def test_a_wild_row_or_cell_adds_no_component(rng, place):
    assert np.mean(ebms.scan([wild(rng, place) for _ in range(60)]).n_components == 3) > 0.9


def test_the_codes_fit_the_bits_of_a_scan():
    assert len(ebms.diagnostics.CODES) <= 64
