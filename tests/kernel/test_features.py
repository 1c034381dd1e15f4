"""The kernel's features and curves against plain NumPy."""

import numpy as np
import pytest
import reference_features as reference

import ebms
from ebms._stages.run import run_one
from ebms._stages.settings import Settings
from ebms._stages.step1_open.convert import as_table
from ebms._stages.step5_decide.decide import learned
from ebms._stages.step5_decide.features import FEATURES, features


def measured(X, **options):
    views = run_one(as_table(X), Settings(**options)).views
    return views, dict(zip(FEATURES, features(views, np.arange(1))[:, 0], strict=True))


def expected_in(view, values, rows, long, fewest, k):
    found = reference.of_spectrum(values, rows, long, view.cuts.log_weights[0], k)
    white = found.pop("white") * (np.arange(len(values)) <= len(values) - fewest)
    return found | reference.of_floor(white, found.pop("clarity"), k)


@pytest.mark.parametrize("shape", [(301, 45), (90, 9), (23, 70)])
def test_every_feature_is_its_formula(variant, rng, shape):
    levels = rng.lognormal(0, 0.2, shape[1])
    X = ebms.simulate.spiked(*shape, [12, 5, 2], noise_sd=levels, seed=rng)
    (views, found), m, long = measured(X), min(shape[0] - 1, shape[1]), max(shape[0] - 1, shape[1])
    values = np.linalg.svd(X - X.mean(axis=0), compute_uv=False)[:m] ** 2
    evened = np.exp(views.equalised.cuts.log_values[0])
    fewest = next(q for q in range(3, m) if q * (q + 1) / 2 >= m + 3)
    assert views.is_equalised.all()
    for k in range(m):
        second = expected_in(views.equalised, evened, len(X) - 1, long, fewest, k)
        expected = {"size of the count": np.log(1 + k), "share of the eigenvalues": k / m}
        expected |= {"no component among few eigenvalues": 1 / m} if k == 0 else {}
        expected |= {"eigenvalues left": np.log(m - k)} | reference.of_vectors(X, k)
        expected |= expected_in(views.given, values, len(X) - 1, long, 3, k)
        expected |= {f"equalised: {name}": value for name, value in second.items()}
        for name, of_counts in found.items():
            assert of_counts[k] == pytest.approx(
                expected.get(name, np.nan), abs=1e-4, nan_ok=True
            ), (name, k)


def test_a_weight_of_two_is_the_row_twice(variant, rng):
    X, weights = ebms.simulate.spiked(200, 10, [6, 2], seed=rng), rng.integers(1, 4, 200)
    U = np.linalg.svd((repeated := X.repeat(weights, axis=0)) - repeated.mean(axis=0))[0]
    found = measured(X, sample_weight=weights)[1]
    for k in range(1, 9):
        expected = reference.of_points(U, k)
        assert found["skewness of the scores"][k] == pytest.approx(expected["skewness"])
        assert found["uneven leverage of the rows"][k] == pytest.approx(expected["uneven"])
        assert found["kurtosis that groups do not explain"][k] == pytest.approx(expected["left"])


def test_a_score_is_the_sum_of_its_curves(variant, rng):
    curves = learned()
    table = rng.normal(0, 3, (len(FEATURES), 5, 37))
    table[rng.random(table.shape) < 0.2] = np.nan
    for head, found in enumerate(curves.scores(table)):
        terms = map(np.interp, table, curves.knots, curves.heights[:, head])
        np.testing.assert_allclose(found, np.nansum(list(terms), axis=0), atol=1e-12)


def test_every_feature_has_been_fitted():
    fitted = learned().heights.any(axis=(1, 2))
    assert [name for name, is_fitted in zip(FEATURES, fitted, strict=True) if not is_fitted] == []
