"""
Can the probabilities be believed?
==================================

Of the answers given with probability 0.8, about 80% should be right, and a 95% credible set should
hold the truth about 95% of the time. We check both on 1,500 random data sets, many of them hard.
"""

# %%
# The data sets
# -------------
# Sizes, dimensions and strengths are random. The weakest component ranges from barely detectable to
# obvious, and a third of the data sets have unequal noise.
import warnings

import matplotlib.pyplot as plt
import numpy as np

import ebms

warnings.simplefilter("ignore", ebms.EbmsWarning)
rng = np.random.default_rng(0)


def draw(d):
    n, p = rng.integers(30, 300), rng.integers(20, 80)
    weakest = np.sqrt(p / n) * np.exp(rng.uniform(np.log(1.5), np.log(15)))
    noise_sd = np.exp(rng.uniform(-0.4, 0.4, p)) if rng.random() < 1 / 3 else 1.0
    return ebms.simulate.spiked(n, p, weakest * np.geomspace(1, 10, d), noise_sd=noise_sd, seed=rng)


truth = rng.integers(0, 8, 1500)
data = [draw(d) for d in truth]
fits = {rule: [ebms.select(X, rule=rule) for X in data] for rule in ("guarded", "paper")}

# %%
# Reliability and coverage
# ------------------------
# On the left, answers are grouped by the probability claimed for them; larger dots hold more. On
# the right is the share of credible sets that hold the truth. The diagonal is the ideal.
_, (left, right) = plt.subplots(1, 2, figsize=(8.4, 4), layout="constrained")
levels, error, coverage = [0.5, 0.7, 0.8, 0.9, 0.95, 0.99], {}, {}
for (rule, results), colour in zip(fits.items(), ["#D55E00", "#0072B2"], strict=True):
    claimed = np.array([fit.posterior.max() for fit in results])
    correct = np.array([fit.n_components for fit in results]) == truth
    bins = np.digitize(claimed, np.arange(1, 10) / 10)
    x, y, size = np.array(
        [
            (claimed[bins == k].mean(), correct[bins == k].mean(), np.mean(bins == k))
            for k in np.unique(bins)
        ]
    ).T
    error[rule] = size @ np.abs(x - y)
    coverage[rule] = [
        np.mean([d in fit.credible_set(level) for d, fit in zip(truth, results, strict=True)])
        for level in levels
    ]
    left.scatter(x, y, 10 + 400 * size, color=colour, alpha=0.8)
    right.plot(levels, coverage[rule], "o-", color=colour, label=rule)
for ax in left, right:
    ax.axline((0, 0), slope=1, color="0.6", lw=1, ls="--")
left.set(xlabel="Claimed probability", ylabel="Share right", xlim=(0, 1.05), ylim=(-0.03, 1.05))
right.set(
    xlabel="Level of the credible set",
    ylabel="Share that holds the truth",
    xlim=(0.45, 1.02),
    ylim=(-0.03, 1.05),
)
right.legend(frameon=False, loc="lower right")
for rule in fits:
    print(f"{rule}: calibration error {error[rule]:.3f}, 95% sets cover {coverage[rule][4]:.3f}")

# %%
# The default rule's probabilities are off by less than 0.05 on average, and its 95% sets cover at
# least that often. The paper's rule, which takes its :math:`\phi` as known, is off by more than
# 0.25, and its sets cover less than 60% of the time.
assert error["guarded"] < 0.05
assert coverage["guarded"][4] > 0.95
assert error["paper"] > 0.25
assert coverage["paper"][4] < 0.6

# %%
# Where they fall short
# ---------------------
# These data resemble those that the default rule was trained on; :doc:`/performance` has the
# figures for real data. And a component can be too weak to lift its eigenvalue out of the noise, so
# that it leaves no trace to be unsure about. Here the last of three is, and the rule is sure of
# two. So read the posterior as one over the components that the data can show.
faint = [ebms.select(ebms.simulate.spiked(100, 50, [30, 10, 0.1], seed=rng)) for _ in range(50)]
assert np.median([fit.posterior[2] for fit in faint]) > 0.8
