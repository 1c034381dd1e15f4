"""
Why do the criteria disagree?
=============================

On clean data most criteria agree. When they do not, the cause is usually in the noise, and the
diagnostics name it. Every data set here has three components.
"""

# %%
import warnings

import numpy as np

import ebms

warnings.simplefilter("ignore", ebms.EbmsWarning)
rng = np.random.default_rng(0)


def codes(result):
    return {finding.code for finding in result.diagnostics}


X = ebms.simulate.spiked(300, 20, [60, 40, 30], seed=rng)
assert set(ebms.compare(X).n_components.values()) == {3}

# %%
# Scaling
# -------
# Dividing each column by its standard deviation also divides its noise, by a different amount in
# each column. Criteria that assume white noise then count the noisiest columns as components.
scaled = ebms.compare(X, scale=True)
assert scaled.n_components["minka"] > 6
assert scaled.n_components["ebms"] == 3
scaled.plot()
scaled.summary()

# %%
# Unequal noise
# -------------
# The same happens when instruments differ in precision. By default ebms also looks at the data with
# each column divided by its noise level. Told that the noise is equal, it objects.
uneven = ebms.simulate.spiked(300, 20, [60, 40, 30], noise_sd=np.geomspace(0.4, 2.5, 20), seed=rng)
fit = ebms.select(uneven)
assert (fit.n_components, fit.equalised) == (3, True)
assert "unequal_noise" in codes(ebms.select(uneven, noise="equal"))

# %%
# Equalising has a price. A component that lies along one axis looks just like a noisy column, so
# forcing ``noise="unequal"`` erases it. The default weighs both readings.
along_axes = rng.standard_normal((300, 20)) * np.r_[6, 5, 4, np.ones(17)]
assert ebms.select(along_axes, noise="unequal").n_components == 0
assert ebms.select(along_axes).n_components == 3

# %%
# Missing values
# --------------
# With a fifth of the cells missing, fewer than ten rows are complete. Filling in column means adds
# noise in proportion to each column's signal, which Minka's rule mistakes for components.
# ``missing="impute"`` recovers both the dimension and the noise level.
gaps = np.where(rng.random(X.shape) < 0.2, np.nan, X)
filled = np.where(np.isnan(gaps), np.nanmean(gaps, axis=0), gaps)
imputed = ebms.select(gaps, missing="impute")
assert (~np.isnan(gaps).any(axis=1)).sum() < 10
assert ebms.rivals.minka(filled).n_components > 3
assert imputed.n_components == 3
assert abs(imputed.noise_variance - 1) < 0.15

# %%
# Far fewer rows than columns
# ---------------------------
# With 30 rows and 2,000 columns, a component must have a variance well above
# :math:`\sqrt{p/n} \approx 8` times the noise to be seen at all. Above that, width is no obstacle.
# Below it, the answer counts only what can be seen, and no diagnostic can know better.
wide = ebms.compare(ebms.simulate.spiked(30, 2000, [900, 300, 80], seed=rng))
assert wide.n_components["ebms"] == 3
assert wide.n_components["profile_likelihood"] < 3
assert ebms.select(ebms.simulate.spiked(30, 2000, [900, 300, 2], seed=rng)).n_components == 2
wide.plot("curves")

# %%
# Reading the diagnostics
# -----------------------
# One mistyped row adds a component for Minka's rule. ebms does not count it, and names the row.
# :doc:`/diagnostics` lists every code.
X[41] *= rng.uniform(-10, 10, 20)
spoilt = ebms.select(X)
(finding,) = spoilt.diagnostics
assert (spoilt.n_components, finding.code) == (3, "influential_row")
assert "row 41" in finding.message
assert ebms.rivals.minka(X).n_components > 3
spoilt.summary()
