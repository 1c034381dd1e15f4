"""
Does the paper's simulation hold up?
====================================

The paper's Figure 2 shows the share of right answers against the signal-to-noise ratio, for
n = 70, p = 50 and 50 repetitions. It gives neither the true dimension nor the range of ratios: we
use d = 20 and 1.5 to 30.
"""

# %%
# Figure 2
# --------
# The paper's EBMS is ``ebms_paper`` here, its Laplace is ``minka``, and ``ebms`` is our default.
# The bars are 95% intervals.
import matplotlib.pyplot as plt
import numpy as np

import ebms

study = ebms.study(progress=False)
study.plot()
study.summary()

# %%
# The paper's rule does well. On average it beats Laplace, maximum likelihood and the profile
# likelihood, and from a ratio of 15 on it is nearly always right.
snr = np.array([design[3] for design in study.designs])
share = dict(zip(study.methods, study.accuracy.T, strict=True))
for rival in "minka", "isotropic_ml", "profile_likelihood":
    assert share["ebms_paper"].mean() > share[rival].mean()
assert share["ebms_paper"][snr >= 15].min() >= 0.94

# %%
# It does not win everywhere. Between 4 and 6, generalised cross-validation is right more often,
# though it never settles at 100%. At 2 and below no method finds the answer. The profile
# likelihood, applied to the eigenvalues, splits the widely spread signal eigenvalues among
# themselves and fails throughout. The default rule has the best average.
middle = (snr >= 4) & (snr <= 6)
assert share["gcv"][middle].mean() > share["ebms_paper"][middle].mean()
assert share["gcv"][snr >= 15].mean() < 0.95
assert study.accuracy[snr <= 2].max() < 0.15
assert share["profile_likelihood"].max() < 0.15
assert max(share, key=lambda method: share[method].mean()) == "ebms"

# %%
# Where the paper's rule fails
# ----------------------------
# In that design all components are equally strong, so the sharpest elbow is the end of the signal.
# Here are three designs where it is not. ``snr`` now scales the components' variances.


def one_dominant(n, p, d, snr, seed):
    return ebms.simulate.spiked(n, p, snr * np.r_[20, np.ones(d - 1)], seed=seed)


def geometric(n, p, d, snr, seed):
    return ebms.simulate.spiked(n, p, snr * 3.0 ** np.arange(d), seed=seed)


def pure_noise(n, p, d, snr, seed):
    return ebms.simulate.spiked(n, p, [], seed=seed)


methods = ["ebms", "ebms_paper", "minka"]
designs = {
    "One dominant": (one_dominant, 4),
    "Geometric": (geometric, 5),
    "Pure noise": (pure_noise, 0),
}
results = np.array(
    [
        ebms.study(200, 25, d, 3, design=draw, methods=methods, progress=False).accuracy[0]
        for draw, d in designs.values()
    ]
)

_, ax = plt.subplots(figsize=(6.4, 3.4), layout="constrained")
for j, colour in enumerate(["#D55E00", "#0072B2", "#009E73"]):
    bars = ax.bar(
        np.arange(3) + 0.27 * (j - 1), results[:, j], 0.25, color=colour, label=methods[j]
    )
    ax.bar_label(bars, fmt="%.2f")
ax.set(xticks=range(3), xticklabels=list(designs), ylabel="Share of exact answers", ylim=(0, 1.1))
ax.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))

# %%
# The paper's rule is right less than half of the time on each, and the default at least three
# times in four. It is weakest under one dominant component, where it sometimes takes the others for
# minor ones. Minka's rule, like the paper's, cannot answer 0.
assert results[:, 1].max() < 0.5
assert results[:, 0].min() >= 0.75
assert results[2, 1] == results[2, 2] == 0
