"""False alarms of `diagnose` on a corpus of real data, which benchmarks/corpus.py describes.

OPENBLAS_NUM_THREADS=1 python benchmarks/real.py FOLDER
"""

import sys
import warnings
from pathlib import Path

import corpus
import numpy as np
import pandas as pd

import ebms


def false_alarms(rows):
    return np.mean(rows.t2 > rows.t2_limit), np.mean(rows.q > rows.q_limit)


def monitoring(folder, index, splits=40):
    """False alarms at the 95% level, from a model of up to 60 rows drawn at random."""
    rng, rates = np.random.default_rng(0), {}
    for name in index.name[(index.design == "fixed") & (index.n >= 30)]:
        X, found = np.load(folder / f"{name}.npz")["X"].astype(float), []
        for _ in range(splits):
            old, new = np.split(rng.permutation(X), [min(2 * len(X) // 3, 60)])
            model = ebms.pca(old, as_is=True)
            rows, trusting = model.diagnose(new), model.diagnose(new, robust=False)
            warned = any(note.category for note in rows.diagnostics)
            found.append([*false_alarms(rows), warned, *false_alarms(trusting)])
        rates[name] = np.mean(found, axis=0)
    table = pd.DataFrame(rates, ["t2", "q", "warned", "t2, not robust", "q, not robust"]).T
    print(pd.concat([table, table.agg(["median", "max"])]).round(3).to_string())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder = Path(sys.argv[1])
    monitoring(folder, corpus.sources(folder))
