r"""
How does the method work?
=========================

The paper's model is probabilistic PCA:
:math:`x = Wy + \varepsilon`, with :math:`d` standard normal scores
:math:`y` and noise of variance :math:`\sigma^2`. The prior takes the entries of :math:`W` as
:math:`N(0, 1/\phi)`, and :math:`\sigma^2` as gamma with shape :math:`a` and rate :math:`\phi/2`.
The formulas are collected in :doc:`/method`.
"""

# %%
# The evidence has a closed form
# ------------------------------
# Given :math:`y` and :math:`\sigma^2`, an observation is normal with variance
# :math:`\|y\|^2/\phi + \sigma^2`. Both terms are gamma with the same rate, so their sum is gamma
# with shape :math:`a + d/2`. The mixture is a generalised Laplace law, whose density is a Bessel
# function. Draws from the model follow it.
import warnings

import matplotlib.pyplot as plt
import numpy as np

import ebms

warnings.simplefilter("ignore", ebms.EbmsWarning)

draws = ebms.simulate.from_prior(200_000, 1, d=2, phi=1.0, a=0.5, shared=False, seed=0)
counts, edges = np.histogram(draws, bins=60, range=(-8, 8))
x, observed = (edges[1:] + edges[:-1]) / 2, counts / len(draws) / np.diff(edges)
density = np.exp(ebms.special.gal_logpdf(x[:, None], phi=1.0, shape=0.5 + 2 / 2))
assert np.abs(observed - density).max() < 0.01

_, ax = plt.subplots(figsize=(5.4, 3.2), layout="constrained")
ax.stairs(observed, edges, fill=True, color="0.8", label="Draws from the model")
ax.plot(x, density, label="Closed form")
ax.set(xlabel="x", ylabel="Density")
ax.legend(frameon=False)

# %%
# What "exact" covers
# -------------------
# Each observation's marginal density is exact. The evidence is their product, which ignores that
# the rows share one :math:`W` and one :math:`\sigma^2`: it is a composite likelihood. It sees only
# the lengths of the rows. Flip signs at random, which destroys every component, and it does not
# move.
X = ebms.simulate.isotropic(70, 50, 20, snr=20, seed=0)
flipped = X * np.random.default_rng(0).choice([-1, 1], X.shape)
grid = {"phi": [0.1, 1.0], "a": 2.0, "dims": range(50)}
assert np.allclose(ebms.log_evidence(X, **grid), ebms.log_evidence(flipped, **grid))

# %%
# The eigenvalues enter through the prior. For each :math:`d`, the shape is
# :math:`a = \hat\sigma^2_d / \phi`, where :math:`\hat\sigma^2_d` estimates the noise left after
# :math:`d` components. So the full procedure does tell the two matrices apart.
assert ebms.select(X).n_components == 20
assert ebms.select(flipped).n_components == 0

# %%
# Choosing :math:`\phi`
# ---------------------
# A small :math:`\phi` favours many components, and a large one few. The paper looks for a curve
# with two distinct phases: a steep rise while signal is added, then a slow fall. Of those, the
# paper's rule takes the one with the sharpest peak. This is its Figure 1.
paper = ebms.select(X, rule="paper")
few_to_many = paper.sensitivity(paper.phi * np.array([0.1, 1, 30]), [1]).n_components[0]
assert few_to_many[0] > few_to_many[1] == paper.n_components == 20 > few_to_many[2]
paper.plot("phi")

# %%
# ``sensitivity`` maps the peak over both hyperparameters. The outline encloses the answer.
paper.sensitivity().plot()

# %%
# What the default rule adds
# --------------------------
# The sharpest peak is the largest elbow, which need not be where the signal ends. With one
# dominant component the paper's rule stops at 1. It also cannot say that there is nothing, and its
# probabilities take the chosen :math:`\phi` as known.
dominant = ebms.simulate.spiked(300, 25, [50, 4, 3, 2], seed=1)
noise = ebms.simulate.spiked(300, 25, [], seed=1)
assert ebms.select(dominant, rule="paper").n_components == 1
assert ebms.select(noise, rule="paper").n_components > 0

# %%
# The default rule takes the sharpness of the evidence as one sign among others: the gaps, whether
# the remaining eigenvalues follow a law of noise, and clusters among the rows and the columns.
default = ebms.select(dominant)
assert (default.n_components, default.elbow) == (4, 1)
assert ebms.select(noise).n_components == 0
default.plot("why")

# %%
# Three tiers
# -----------
# Real data also hold minor components, such as drift or scatter, which fade into the noise. The
# rule counts the major ones as ``n_components``, and all that stand clear as ``n_detectable``.
minor = 300 / np.arange(1, 9) ** 2
tiers = ebms.select(ebms.simulate.spiked(300, 60, [9e4, 4e4, *minor], seed=0))
assert (tiers.n_components, tiers.n_detectable) == (2, 10)
tiers.plot("scree")
