"""The figure of the method page: every learned curve."""

import textwrap

import matplotlib.pyplot as plt

from ebms._stages.step5_decide.decide import learned
from ebms._stages.step5_decide.features import FEATURES

figure, axes = plt.subplots(10, 5, figsize=(10, 16), layout="constrained")
for ax, name, knots, heights in zip(axes.flat, FEATURES, *learned(), strict=False):
    ax.axhline(0, color="0.85", lw=0.8)
    ax.plot(knots, heights[0], "o-", color="#0072B2", ms=3, label="Major count")
    ax.plot(knots, heights[1], color="#E69F00", lw=1, label="Detectable count")
    ax.set_ylim(min(heights.min() - 0.5, -4), max(heights.max() + 0.5, 4))
    ax.locator_params(nbins=4)
    ax.set_title(textwrap.fill(name, 26), fontsize=8, loc="left")
    ax.tick_params(labelsize=7)
    ax.spines[["top", "right"]].set_visible(False)
for ax in axes.flat[len(FEATURES) :]:
    ax.remove()
figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="lower right", frameon=False)
figure.supylabel("Added to the count's log odds", fontsize=10)
figure.supxlabel("Value of the feature", fontsize=10)
