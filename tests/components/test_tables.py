import json

import numpy as np
import pytest

import ebms


def through_json(result):
    return json.loads(json.dumps(result.to_dict(), allow_nan=False))


def test_comparison_and_its_criteria(three):
    result = ebms.compare(three)
    assert result.to_frame()["n_components"].to_dict() == result.n_components
    stored = through_json(result)
    assert ebms.Selection.from_dict(stored["selection"]).n_components == 3
    for name, criterion in result.criteria.items():
        assert stored["criteria"][name]["n_components"] == criterion.n_components
        np.testing.assert_array_equal(
            criterion.to_frame().loc[criterion.dims, "value"], criterion.values
        )


def test_study():
    result = ebms.study(40, 10, [2, 3], 5, repetitions=5, seed=0, progress=False)
    table = result.to_frame().set_index(["d", "method"])
    for j, method in enumerate(result.methods):
        assert table.loc[(3, method), "accuracy"] == np.mean(result.answers[1, j] == 3)
    assert through_json(result)["answers"] == result.answers.tolist()


def test_sensitivity(three):
    result = ebms.select(three).sensitivity([1e-3, 0.1, 30], [0.1, 5])
    np.testing.assert_array_equal(result.to_frame()["n_components"].unstack(), result.n_components)
    assert through_json(result)["phi"] == [1e-3, 0.1, 30]


@pytest.mark.parametrize(
    ("load", "shape", "gaps"),
    [(ebms.datasets.load_health_survey, (2000, 18), True),
     (ebms.datasets.load_fermentation, (163, 223), False)],
)  # fmt: skip
def test_bundled_data(load, shape, gaps):
    found = load()
    assert (len(found.target), len(found.feature_names)) == found.data.shape == shape
    assert np.isnan(found.data).any() == gaps
