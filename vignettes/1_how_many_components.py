"""
How many components?
====================

From a table of measurements to a number, its uncertainty, the PCA scores, and a sentence for the
paper. The data are 13 chemical measurements on 178 wines of three cultivars (Forina and colleagues,
UCI Machine Learning Repository, CC BY 4.0).
"""

# %%
# Select
# ------
# The columns have different units, so we scale them. Every warning also appears in the summary,
# so here we silence the warnings and read them there.
import textwrap
import warnings

import matplotlib.pyplot as plt
import numpy as np

import ebms

warnings.simplefilter("ignore", ebms.EbmsWarning)

wine = ebms.datasets.load_wine()
fit = ebms.select(wine, scale=True)
fit.summary()

# %%
# Read the answer
# ---------------
# Three components are the most probable choice, but two and four are serious rivals. The credible
# set holds every number that the data leave open.
assert fit.n_components == 3
assert fit.posterior[[2, 4]].min() > 0.1
assert {2, 3, 4} <= set(fit.credible_set(0.95))
fit.plot()

# %%
# The scree plot shows why. The eigenvalues fall gradually, with no one step between the components
# and the noise, and the warning says just that.
doubts = [finding.code for finding in fit.diagnostics if finding.category]
assert doubts == ["no_clear_gap"]

# %%
# Why this count?
# ---------------
# Each bar shows what one kind of sign said for a count, beside the other likely ones.
fit.plot("why")

# %%
# Does it depend on the options?
# ------------------------------
# A grid runs every combination. The count moves with the options, but stays within the credible
# set.
robustness = ebms.scan(wine.data, grid={"scale": [False, True], "noise": ["auto", "equal"]})
assert set(robustness.n_components.flat) <= set(fit.credible_set())
robustness.summary()

# %%
# Get the scores
# --------------
# :func:`ebms.pca` counts in the same way, and then gives the components. They keep over half of the
# variance, and more than nine wines in ten lie nearest to the centre of their own cultivar.
components = ebms.pca(wine, scale=True)
scores, kept = components.scores, components.explained_variance_ratio.sum()
centres = np.array([scores[wine.target == k].mean(axis=0) for k in range(3)])
nearest = np.linalg.norm(scores[:, None] - centres, axis=2).argmin(axis=1)
assert kept > 0.5
assert np.mean(nearest == wine.target) > 0.9

_, ax = plt.subplots(figsize=(5.4, 4), layout="constrained")
for k, marker in enumerate("os^"):
    ax.scatter(*scores[wine.target == k, :2].T, s=16, marker=marker, label=f"Cultivar {k + 1}")
ax.set(xlabel="First component", ylabel="Second component")
ax.legend(frameon=False)

# %%
# Write it up
# -----------
# Give the credible set along with the number. On real data it is more reliable than one count's
# probability.
sentence = (
    f"We kept {fit.n_components} principal components of the standardised data ({kept:.0%} of the "
    f"variance), chosen by the default rule of ebms {ebms.__version__} (95% credible set "
    f"{fit.credible_set().tolist()}). The spectrum shows no clear gap."
)
print(textwrap.fill(sentence, 80))
