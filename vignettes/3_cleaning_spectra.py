"""
Cleaning and monitoring spectra
===============================

From a file of spectra to their cleaned form and a control chart. They are mid-infrared spectra from
inside a fermentation (Cabaneros Lopez and colleagues, from the package chemotools; MIT licence).
"""

# %%
# The spectra
# -----------
# We leave out the first, taken as the run began, whose shape is unlike the rest.
import warnings
from importlib.resources import files

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import ebms

warnings.simplefilter("ignore", ebms.EbmsWarning)  # the summaries show them

spectra = ebms.read(files("ebms.datasets") / "fermentation.csv").set_index("spectrum").iloc[1:]
spectra.columns = wavenumbers = spectra.columns.astype(int).to_numpy()
fit = ebms.pca(spectra)
fit.selection.summary()

# %%
# The components
# --------------
# The loadings of spectra are drawn as curves, and the scores are coloured by time.
fit.plot("loadings", components=[1, 2])

# %%
fit.plot("scores", groups=spectra.index)

# %%
# Clean
# -----
# ``denoised()`` rebuilds the spectra from every component that stands clear of the noise, minor
# ones too. What it removes is under a hundredth of the variance. It shows best once the mean
# spectrum is subtracted.
clean = fit.denoised()
assert (spectra - clean).var().sum() < 0.01 * spectra.var().sum()

figure, (above, below) = plt.subplots(2, sharex=True, height_ratios=[3, 1], layout="constrained")
some = spectra.index[[10, 80, 150]]
raw_lines = above.plot((spectra.loc[some] - fit.mean).T, color="#AAAAAA", lw=2)
clean_lines = above.plot((clean.loc[some] - fit.mean).T, color="#0072B2", lw=1)
above.legend([raw_lines[0], clean_lines[0]], ["Recorded", "Cleaned"], frameon=False)
above.set(ylabel="Absorbance less the mean")
below.plot((spectra - clean).loc[some].T, color="#AAAAAA", lw=0.7)
below.set(xlabel="Wavenumber (per cm)", ylabel="Removed")

# %%
# Is it closer to the truth?
# --------------------------
# Real spectra come with no truth to compare with. So we add noise of our own, strongest at one end
# as from a failing detector, and see how well the recorded spectra come back. Cleaning removes most
# of the error. Ordinary PCA does worse at every rank, since it takes the noisy end for signal.
levels = np.geomspace(0.002, 0.05, len(wavenumbers))
noisy = spectra + np.random.default_rng(0).normal(size=spectra.shape) * levels


def error(estimate):
    return np.sqrt(np.mean(np.square(estimate - spectra)))


def ordinary(rank):
    plain = ebms.pca(noisy, rank, noise="equal")
    return plain.inverse_transform(plain.scores)


errors = {
    "as they are": error(noisy),
    "ordinary PCA at its best rank": min(error(ordinary(rank)) for rank in range(1, 20)),
    "denoised()": error(ebms.pca(noisy).denoised()),
}
assert errors["denoised()"] < errors["ordinary PCA at its best rank"]
assert errors["denoised()"] < errors["as they are"] / 3
pd.Series(errors, name="root mean square error").round(4)

# %%
# Monitor new spectra
# -------------------
# We fit a model to every second spectrum, with all the components that stand clear of the noise,
# and check the others against it. One of them gets a spike, as from a bubble or a cosmic ray. It is
# far over the limit of Q, and its contributions name the wavenumber. Of the rest, under a tenth
# are over that limit.
model, new = ebms.pca(spectra.iloc[::2], "detectable"), spectra.iloc[1::2].copy()
spoilt = new.index[30]
new.loc[spoilt, wavenumbers[100]] += 0.1
check = model.diagnose(new)
assert check.q[spoilt] > 5 * check.q_limit
assert check.contributions.loc[spoilt].idxmax() == wavenumbers[100]
assert (check.q.drop(spoilt) > check.q_limit).mean() < 0.1
check.summary()

# %%
check.plot()

# %%
check.plot("chart")
