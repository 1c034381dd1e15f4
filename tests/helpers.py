from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"

ignore_doubts = pytest.mark.filterwarnings("ignore::ebms.EbmsWarning")


def codes(result):
    return {finding.code for finding in result.diagnostics}


def assert_same_fit(a, b, tolerance=1e-6):
    assert a.n_components == b.n_components
    np.testing.assert_allclose(a.posterior, b.posterior, atol=tolerance)
