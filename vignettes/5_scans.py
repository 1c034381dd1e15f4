"""
Where does the number of components change?
===========================================

:func:`ebms.scan` counts the components in every window of a series or a volume. This tutorial
finds the date at which a new source appears, maps the count over a volume, and then removes that
volume's noise with :func:`ebms.denoise`. Most of the data are simulated, so that we know the truth.
"""

# %%
# A dated series
# --------------
# Twenty daily readings follow two sources, and a third source appears in July 2022.
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import ebms

rng = np.random.default_rng(0)
days = pd.bdate_range("2021-01-01", "2023-12-31", name="Day")
sources = rng.standard_normal((len(days), 3))
sources[days < "2022-07", 2] = 0
noise = rng.standard_normal((len(days), 20))
readings = pd.DataFrame(0.5 * sources @ rng.standard_normal((3, 20)) + noise, days)

# %%
# Give ``scan`` a pandas ``rolling``, and each day gets the count of the 60 days that end on it. The
# line is that count. The shading behind it is the posterior: the darker, the likelier. Sixty rows
# are few, so the count flickers, although neighbouring windows share all but one of their rows.
rolling = ebms.scan(readings.rolling(60), progress=False)
rolling.plot()

# %%
# A date gives that day's answer in full. ``rolling.to_frame()`` would give a table of all days.
rolling["2023-03-01"]

# %%
# When did it change?
# -------------------
# ``smoothed()`` weighs all the windows together, on the assumption that the count seldom changes.
# One change is left, from two components to three, and its interval holds the true date. The
# windows only see the new source some weeks after it appears, and the smoothing allows for that.
regimes = rolling.smoothed()
regimes.plot()
pd.DataFrame(regimes.changes).drop(columns="series")

# %%
# Growing windows
# ---------------
# Chemists follow a reaction by *evolving factor analysis*: they take the spectra from the start up
# to each moment, and watch the eigenvalues. When one rises clear of those below it, something new
# has begun to vary. These are real infrared spectra, recorded during a fermentation. The fourth
# eigenvalue leaves the fifth after about 70 spectra.
#
# The scan warns that some windows are in doubt, and ``evolving.summary()`` would say why: the
# first windows have few rows, and in others one spectrum is unlike the rest. That concerns the
# counts, not the eigenvalues.
spectra = ebms.datasets.load_fermentation()
evolving = ebms.scan(spectra.data, window="expanding", step=2, eigenvalues=5, progress=False)
evolving.plot("eigenvalues").set_xlabel("Spectra so far")

# %%
# A volume
# --------
# Now we simulate a scan of a ball: 24 x 24 x 12 voxels, each measured 40 times. In its left half
# two substances mix in random amounts, and in its right half five. The noise grows from top to
# bottom, and the background is zero, as in a brain image without the skull.
x, y, z = np.mgrid[:24, :24, :12]
ball = (x - 11.5) ** 2 + (y - 11.5) ** 2 + (1.5 * (z - 5.5)) ** 2 < 11.5**2
amounts = rng.normal(0, 2, (*ball.shape, 5))
amounts[y < 12, 2:] = 0
truth = ball[..., None] * (20 + amounts @ rng.standard_normal((5, 40)))
level = 1 + x / 12
volume = truth + (ball * level)[..., None] * rng.standard_normal(truth.shape)

# %%
# A window of 5 x 5 x 5 voxels is a matrix with up to 125 rows and 40 columns. Each voxel gets the
# answer of the window around it, so the answers form a map. The plot shows its middle slice, with
# the background in grey. Windows that reach across the middle see all five substances. Some that
# barely do so hold a few voxels unlike the rest, and the scan marks them as in doubt.
ranks = ebms.scan(volume, window=5, progress=False)
ranks.plot()
ranks.summary()

# %%
# Denoising
# ---------
# ``denoise`` keeps what stands clear of the noise in each window, which here removes more than half
# of the error. On real data you cannot measure that, so look at the residual, which is what was
# taken away. It should look like noise, with no trace of the two halves.
result = ebms.denoise(volume, progress=False)
print(f"Error before: {np.std((volume - truth)[ball]):.2f}")
print(f"Error after: {np.std((result.data - truth)[ball]):.2f}")
result.plot()

# %%
# It also maps the noise. The map is within a tenth of the truth at nearly every voxel.
result.plot("noise")

# %%
# Long scans
# ----------
# With a checkpoint, a scan that was stopped goes on where it left off. Here we scan the readings by
# quarter, from a generator that fails halfway. The second run does only the other half.


def quarters(failing=None):
    for number, (_, rows) in enumerate(readings.resample("QS")):
        if number == failing:
            raise OSError("the disk went away")
        yield rows


with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "quarters.checkpoint"
    try:
        ebms.scan(quarters(failing=6), checkpoint=path)
    except OSError as error:
        print("Stopped:", error)
    resumed = ebms.scan(quarters(), checkpoint=path)
print(resumed.n_components)

# %%
# On a Dask cluster
# -----------------
# For data that outgrow one machine, pass a Dask array, and a client as ``executor``. The result is
# the same. Any script that starts processes needs the ``if`` on the first line.
if __name__ == "__main__":
    import dask.array as da
    from dask.distributed import Client

    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as client:
        remote = ebms.denoise(
            da.from_array(volume, (12, 12, 12, 40)), executor=client, progress=False
        )
    print("The same result:", np.allclose(remote.data, result.data))
