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
from ebms.sklearn import EBMSPCA

warnings.simplefilter("ignore", ebms.EbmsWarning)

wine = ebms.datasets.load_wine()
fit = ebms.select(wine.data, scale=True)
fit.summary()

# %%
# Read the answer
# ---------------
# Two components are the most probable choice, but less probable than all the others together. The
# credible set has a hole in it: the data support one or two components, or else seven.
assert fit.n_components == 2
assert fit.posterior.max() < 0.5
assert fit.credible_set(0.95).tolist() == [1, 2, 7]
fit.plot()

# %%
# The scree plot shows why. The eigenvalues fall gradually, with a small step after the seventh, and
# never level off into a floor of noise. The first two warnings say just that.
codes = {finding.code for finding in fit.diagnostics}
assert {"no_clear_gap", "noise_not_white"} <= codes

# %%
# Follow up a warning
# -------------------
# The summary also reports that neighbouring rows resemble each other. The file is sorted by
# cultivar, and two components do not capture all that wines of one cultivar share. Shuffling the
# rows removes the warning and leaves the posterior as it was.
shuffled = ebms.select(np.random.default_rng(0).permutation(wine.data), scale=True)
assert codes - {finding.code for finding in shuffled.diagnostics} == {"serial_dependence"}
assert np.allclose(shuffled.posterior, fit.posterior)

# %%
# Get the scores
# --------------
# :class:`~ebms.sklearn.EBMSPCA` selects and then projects. The two components keep over half of the
# variance, and more than nine wines in ten lie nearest to the centre of their own cultivar.
scores = EBMSPCA(scale=True).fit_transform(wine.data)
kept = fit.explained_variance_ratio[: fit.n_components].sum()
centres = np.array([scores[wine.target == k].mean(axis=0) for k in range(3)])
nearest = np.linalg.norm(scores[:, None] - centres, axis=2).argmin(axis=1)
assert kept > 0.5
assert np.mean(nearest == wine.target) > 0.9

_, ax = plt.subplots(figsize=(5.4, 4), layout="constrained")
for k, marker in enumerate("os^"):
    ax.scatter(*scores[wine.target == k].T, s=16, marker=marker, label=f"Cultivar {k + 1}")
ax.set(xlabel="First component", ylabel="Second component")
ax.legend(frameon=False)

# %%
# Write it up
# -----------
# Give the rule, the doubt and the warnings along with the number.
sentence = (
    f"We kept {fit.n_components} principal components of the standardised data ({kept:.0%} of the "
    "variance), chosen by normal-gamma Bayesian evidence (Bouveyron, Latouche and Mattei) under "
    f"the guarded rule of ebms {ebms.__version__} (posterior probability "
    f"{fit.posterior.max():.2f}; 95% credible set {fit.credible_set().tolist()}). The spectrum "
    "shows no clear gap, and weaker structure remains in the other components."
)
print(textwrap.fill(sentence, 80))
