"""What other containers, polychoric correlations and a large sparse matrix cost.

    python benchmarks/inputs.py [containers] [ordinal] [sparse]

Set OPENBLAS_NUM_THREADS=1 for one thread. "sparse" needs about 1.5 GB and some minutes.
"""

import sys
import time
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy import sparse
from timing import best, report

import ebms


def containers():
    X = ebms.simulate.spiked(100, 10_000, [9000, 5000], seed=0)
    frame = pd.DataFrame(X)
    slow = {
        "nullable pandas frame": frame.astype("Float64"),
        "pandas frame backed by Arrow": frame.astype("float64[pyarrow]"),
        "Arrow table from pandas": pa.Table.from_pandas(frame),
    }
    for name, form in slow.items():  # their libraries convert them a column at a time
        plain, other = best(lambda: ebms.select(X), lambda form=form: ebms.select(form), rounds=15)
        print(f"{name}: {1000 * (other - plain):.0f} ms more than a float64 array")
    forms = {
        "pandas frame": frame,
        "Arrow table": pa.table(list(X.T), list(map(str, frame))),
        "polars frame": pl.DataFrame(X),
        "CSR matrix that is dense": sparse.csr_array(X),
    }
    for name, form in forms.items():
        plain, other = best(lambda: ebms.select(X), lambda form=form: ebms.select(form), rounds=15)
        report(f"{name}, times a float64 array", other / plain, "<=", 3)


def ordinal():
    latent = ebms.simulate.spiked(2500, 100, [40, 20, 10], seed=0)
    for levels in 2, 5, 11:
        X = np.digitize(latent, np.linspace(-3, 3, levels + 1)[1:-1])
        (seconds,) = best(lambda X=X: ebms.select(X, noise="ordinal"), rounds=3)
        report(f"2,500 x 100 items of {levels} levels, seconds", seconds, "<=", 1)


def cells_by_genes(n, p, rank, filled, rng):
    """Poisson counts, made a few rows at a time."""
    programmes = rng.lognormal(0, 0.7, (rank, p)) * rng.lognormal(0, 1, p)
    programmes *= 1.13 * filled / programmes.mean()
    shares = rng.dirichlet(np.full(rank, 0.3), n) * rng.lognormal(-0.08, 0.4, (n, 1))
    parts = (rng.poisson(shares[i : i + 500] @ programmes) for i in range(0, n, 500))
    return sparse.vstack([sparse.csr_array(part.astype("f4")) for part in parts], format="csr")


def large_sparse():
    X = cells_by_genes(30_000, 25_000, 12, 0.05, np.random.default_rng(0))
    own = X.data.nbytes + X.indices.nbytes + X.indptr.nbytes
    tracemalloc.start()
    start = time.process_time()
    fit = ebms.select(X)
    seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    note = f"{X.nnz / 7.5e8:.1%} filled; found {fit.n_components} of 12 as {fit.noise_model}"
    report("30,000 x 25,000 sparse counts, minutes", seconds / 60, "<=", 4, note)
    report("  its peak memory, times the matrix's own", 1 + peak / own, "<=", 3)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ebms.EbmsWarning)
    parts = {"containers": containers, "ordinal": ordinal, "sparse": large_sparse}
    for name in sys.argv[1:] or parts:
        parts[name]()
