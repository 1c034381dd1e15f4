"""How many principal components the data hold, and how sure that is.

>>> import ebms
>>> X = ebms.simulate.spiked(200, 20, [30, 10, 5], seed=0)
>>> ebms.select(X).n_components
3
"""

from . import datasets, diagnostics, rivals, simulate, special
from ._compare import Comparison, compare
from ._display.summary import Summary
from ._evidence import log_evidence
from ._scan import scan
from ._scan_result import Scan
from ._select import select
from ._selection import Selection
from ._sensitivity import Sensitivity
from ._study import Study, study
from ._without_rows import select_from_covariance, select_from_eigenvalues
from .diagnostics import EbmsWarning

__version__ = "0.1.0"

__all__ = [
    "Comparison",
    "EbmsWarning",
    "Scan",
    "Selection",
    "Sensitivity",
    "Study",
    "Summary",
    "compare",
    "datasets",
    "diagnostics",
    "log_evidence",
    "rivals",
    "scan",
    "select",
    "select_from_covariance",
    "select_from_eigenvalues",
    "simulate",
    "special",
    "study",
]

# Pickles name the public home of a class, so that the private modules are free to move.
for _result in (Comparison, Scan, Selection, Sensitivity, Study, Summary):
    _result.__module__ = __name__
del _result
