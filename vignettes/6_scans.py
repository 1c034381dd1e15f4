"""
How do I scan many data sets?
=============================

:func:`ebms.scan` gives the answers of :func:`ebms.select` for a whole stack of matrices, as arrays.
"""

# %%
# A rank map
# ----------
# We make an image of three noisy bands: one flat, one with a plane wave, and one with two waves
# crossing. A wave has rank 2, as it is a sum of two products of a row and a column pattern.
import warnings

import matplotlib.pyplot as plt
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import ebms

warnings.simplefilter("ignore", ebms.EbmsWarning)
rng = np.random.default_rng(0)

row, column = np.mgrid[:120, :300]
image = rng.normal(0, 0.3, row.shape)
image += (column >= 100) * np.sin(0.5 * row + 0.7 * column)
image += (column >= 200) * np.sin(1.3 * row - 1.6 * column)

# %%
# The window view has shape (rows, columns, 24, 24) and is never copied whole. The answers keep its
# leading shape, so they form a map. Patches within a band get 0, 2 and 4.
patches = sliding_window_view(image, (24, 24))[::4, ::4]
ranks = ebms.scan(patches, progress=False)
for first, last, rank in (0, 19, 0), (25, 44, 2), (50, 69, 4):
    assert np.mean(ranks.n_components[:, first : last + 1] == rank) > 0.85

_, (top, bottom) = plt.subplots(2, figsize=(7, 5.4), layout="constrained")
top.imshow(image, cmap="gray")
ranks.plot(ax=bottom)
ranks.summary()

# %%
# Rolling windows
# ---------------
# Twenty sensors follow two sources, and a third appears at time 600. Windows that end before then
# find two components, and those that start after it find three.
sources = rng.standard_normal((1000, 3))
sources[:600, 2] = 0
readings = sources @ rng.standard_normal((3, 20)) + rng.standard_normal((1000, 20))
windows = sliding_window_view(readings, (100, 20))[:, 0]
rolling = ebms.scan(windows, progress=False)
assert np.mean(rolling.n_components[:500] == 2) > 0.9
assert np.mean(rolling.n_components[600:] == 3) > 0.9
rolling.plot().set_xlabel("Start of the window")

# %%
# Sensitivity to :math:`\phi`
# ---------------------------
# How much does one answer owe to the hyperparameters? The heat map shows where the bare evidence
# peaks, with no window. For the last stretch of readings it peaks at 3 over more than a tenfold
# range of :math:`\phi`. Multiplying the shape :math:`a` shifts that range.
view = ebms.select(readings[600:]).sensitivity(multipliers=np.logspace(-1, 1, 21))
low, usual, high = (view.phi[view.n_components[k] == 3] for k in (0, 10, 20))
assert np.isin(view.phi[(view.phi >= usual[0]) & (view.phi <= 10 * usual[0])], usual).all()
assert low.min() < usual.min() < high.min()
view.plot()

# %%
# On a Dask cluster
# -----------------
# Pass a client as ``executor``. If the data are a Dask array, they stay on the workers. The guard
# is what any script needs that starts processes.
if __name__ == "__main__":
    import dask.array as da
    from dask.distributed import Client

    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as client:
        remote = ebms.scan(da.from_array(patches, (5, -1, -1, -1)), executor=client, progress=False)
    assert np.array_equal(remote.n_components, ranks.n_components)
    print(remote)
