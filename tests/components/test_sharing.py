"""What a stored fit holds of its rows, and labels that come beside the fit."""

import pickle

import numpy as np
import pandas as pd
import pytest

import ebms


@pytest.fixture
def patients(three):
    return pd.DataFrame(three, [f"patient{i}" for i in range(200)]).add_prefix("v")


def test_a_model_without_rows_scores_new_ones_and_holds_none_of_the_old(patients, rng):
    weights, new = rng.uniform(1, 2, 200), patients[:5] + 1
    patients.iloc[7, 3] = np.nan
    fit = ebms.pca(patients, 3, sample_weight=weights, missing="drop").rotate()
    traces = [b"patient7", weights[0].tobytes(), fit.scores.iloc[0, 0].tobytes()]
    assert all(trace in pickle.dumps(fit) for trace in traces)

    stored = pickle.dumps(fit.without_rows())
    assert not any(trace in stored for trace in [b"patient", *traces])
    model = pickle.loads(stored)
    pd.testing.assert_frame_equal(model.transform(new), fit.transform(new))
    pd.testing.assert_frame_equal(model.loadings, fit.loadings)
    assert [found.code for found in model.diagnostics] == [found.code for found in fit.diagnostics]
    assert (model.scores, model.to_dict()["row_names"]) == (None, None)
    assert "RC3" in str(model.summary())
    with pytest.raises(ValueError, match="without_rows"):
        model.denoised()


def test_its_size_does_not_grow_with_the_rows():
    fits = (ebms.pca(ebms.simulate.spiked(n, 10, [90, 60], seed=0), 2) for n in (500, 50_000))
    small, large = (len(pickle.dumps(fit.without_rows())) for fit in fits)
    assert large < 1.5 * small


def test_a_series_of_groups_is_matched_by_its_index(patients):
    fit = ebms.pca(patients, 2)
    sides = np.sign(fit.scores.PC1)
    for groups in sides, sides[::-1], sides.reset_index(drop=True):
        clouds = fit.plot("scores", groups=groups).collections
        assert {np.sign(cloud.get_offsets()[:, 0]).mean() for cloud in clouds} == {-1, 1}
