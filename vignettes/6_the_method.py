r"""
How do the three rules work?
============================

ebms has three rules for counting. This tutorial starts from the paper's exact evidence, shows
where it stops short, and then adds the spiked posterior and the default rule. :doc:`/method` has
the formulas.

The paper's model is probabilistic PCA, :math:`x = Wy + \varepsilon`, with :math:`d` standard normal
scores :math:`y` and noise of variance :math:`\sigma^2`. Its prior takes the entries of :math:`W` as
:math:`N(0, 1/\phi)`, and :math:`\sigma^2` as gamma with shape :math:`a` and rate :math:`\phi/2`.
"""

# %%
# The evidence has a closed form
# ------------------------------
# Given :math:`y` and :math:`\sigma^2`, an observation is normal with variance
# :math:`\|y\|^2/\phi + \sigma^2`. Both terms are gamma with the same rate, so their sum is gamma
# with shape :math:`a + d/2`. The mixture is a generalised Laplace law, whose density is a Bessel
# function. Draws from the model follow it.
import matplotlib.pyplot as plt
import numpy as np

import ebms

draws = ebms.simulate.from_prior(200_000, 1, d=2, phi=1.0, a=0.5, shared=False, seed=0)
counts, edges = np.histogram(draws, bins=60, range=(-8, 8))
x, observed = (edges[1:] + edges[:-1]) / 2, counts / len(draws) / np.diff(edges)
density = np.exp(ebms.special.gal_logpdf(x[:, None], phi=1.0, shape=0.5 + 2 / 2))

_, ax = plt.subplots(figsize=(6, 3.2), layout="constrained")
ax.stairs(observed, edges, fill=True, color="0.8", label="Draws from the model")
ax.plot(x, density, label="Closed form")
ax.set(xlabel="x", ylabel="Density")
ax.legend(frameon=False)

# %%
# What "exact" covers
# -------------------
# Each observation's density is exact. The evidence is their product, which ignores that the rows
# share one :math:`W` and one :math:`\sigma^2`. For a fixed prior it therefore sees only the lengths
# of the rows. Take data with 20 components and flip their signs at random. That destroys every
# component, and the evidence does not move.
X = ebms.simulate.isotropic(70, 50, 20, snr=20, seed=0)
flipped = X * np.random.default_rng(0).choice([-1, 1], X.shape)
for data in X, flipped:
    print(ebms.log_evidence(data, phi=0.1, a=2.0, dims=[10, 20, 30]).round(1))

# %%
# The eigenvalues enter through the prior. For each :math:`d`, the shape is
# :math:`a = \hat\sigma^2_d / \phi`, where :math:`\hat\sigma^2_d` estimates the noise that is left
# after :math:`d` components.
#
# The paper's rule
# ----------------
# A small :math:`\phi` favours many components, and a large one few. The paper looks for a curve
# that rises steeply while signal is added, and then falls slowly. Of those curves it takes the one
# with the sharpest peak, at :math:`\phi^*`. This is its Figure 1.
paper = ebms.select(X, rule="paper")
paper.plot("phi")

# %%
# ``sensitivity()`` maps the peak over both parameters of the prior. The outlined band gives the
# right answer, 20, over a more than fivefold range of :math:`\phi`.
paper.sensitivity().plot()

# %%
# The star is :math:`\phi^*`, and it lies on the band's left edge. That is no accident. The smaller
# :math:`\phi` is, the more steeply the curve rises to its peak, so the sharpest peak is the last
# one before the answer changes. Judge the answer by the width of the band, and not by the star's
# place in it.
#
# The spiked posterior
# --------------------
# The sharpest peak marks the largest elbow, which need not be where the signal ends. With one
# dominant component among four, the paper's rule stops at 1. Nor can it say that there is nothing.
#
# ``rule="spiked"`` asks another question: after how many eigenvalues do the rest look like those of
# white noise? It gets both cases right, and nothing in it is learned. We add a real table, the
# fermentation spectra, and run all three rules. The scan warns that some answers are in doubt.
tables = {
    "four, one dominant": ebms.simulate.spiked(300, 25, [100, 8, 6, 4], seed=1),
    "pure noise": ebms.simulate.spiked(300, 25, [], seed=1),
    "real spectra": ebms.datasets.load_fermentation().data,
}
answers = ebms.scan(tables, grid={"rule": ["paper", "spiked", "guarded"]})
answers.to_frame().n_components.unstack(sort=False)

# %%
# The default rule
# ----------------
# The last row shows the limit of the spiked posterior. Real tables seldom end in white noise, so it
# counts every small effect, and gives far more components than anyone would interpret.
#
# The default rule guards against that, and is therefore named ``"guarded"``. It trusts the model as
# far as the eigenvalues end in a clear floor of white noise. The rest of the probability goes to a
# sum of learned curves. More rows make a true floor clearer, so the model takes over as n grows.
# Here are the means of ten draws at each size, with four components.
rows, share, truth = [50, 100, 300, 1000, 3000, 10_000], [], []
for n in rows:
    fits = [ebms.select(ebms.simulate.spiked(n, 25, [12, 4, 3, 2], seed=k)) for k in range(10)]
    share.append(np.mean([fit.model_share for fit in fits]))
    truth.append(np.mean([fit.posterior[4] for fit in fits]))

_, ax = plt.subplots(figsize=(6, 3.4), layout="constrained")
ax.semilogx(rows, truth, "o-", label="Probability of the true count")
ax.semilogx(rows, share, "s--", label="The model's share")
ax.set(xlabel="Rows", ylabel="Mean of ten draws", ylim=(0, 1.05))
ax.legend(frameon=False)
