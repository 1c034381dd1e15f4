"""
Single cells
============

This tutorial goes from raw counts to clusters of cells with scanpy. ebms takes the place of
scanpy's normalising and PCA, and tells you how many of the components stand clear of the noise.

The data are counts of RNA molecules from 765 genes in 700 white blood cells (10x Genomics,
CC BY 4.0). You need ``pip install scanpy igraph`` to follow along.
"""

# %%
# The cells
# ---------
# Your own cells would come from ``scanpy.read_h5ad`` or ``scanpy.read_10x_mtx``. These are bundled
# with ebms, and have labels, which we keep aside to judge the clusters by. About two thirds of the
# counts are zero.
import anndata
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import scanpy as sc

import ebms

cells = ebms.datasets.load_blood_cells()
adata = anndata.AnnData(cells.data.astype("float32"))
families = np.array(["Monocyte", "B", "CD34+", *"TTT", "Natural killer", *"TT", "Dendritic"])
adata.obs["family"] = pd.Categorical(families[cells.target])

# %%
# The components
# --------------
# One call scales each cell to the same depth, takes logarithms, and stores 50 principal components
# where scanpy looks for them. The counts themselves are left as they are.
#
# It also counts the components. The *major* components are the few that make the main structure.
# The *detectable* components are all that lie above the noise. In real cells the components fade
# gradually, so neither count is sure, and both 95% sets are wide.
ebms.anndata.pca(adata)
advice = adata.uns["pca"]
print("Stored:", adata.obsm["X_pca"].shape[1])
print("Major:", advice["n_components"], "with the 95% set", advice["credible_set"])
print("Detectable:", advice["n_detectable"], "with the 95% set", advice["detectable_set"])

# %%
# This is the plot on which people look for an elbow, with both counts drawn on it. The first two
# components dwarf the others. The detectable ones reach into the nearly flat part of the curve,
# where the eye can no longer tell them from noise.
_, ax = plt.subplots(figsize=(6, 3.6), layout="constrained")
ax.semilogy(range(1, 51), 100 * advice["variance_ratio"], "o", ms=4)
ax.axvline(advice["n_components"] + 0.5, color="C1", label="Last major component")
ax.axvline(advice["n_detectable"] + 0.5, color="C2", ls="--", label="Last detectable component")
ax.set(xlabel="Component", ylabel="Variance explained (%)")
ax.set_yticks([0.5, 1, 2, 5, 10], ["0.5", "1", "2", "5", "10"])
_ = ax.legend()

# %%
# Neighbours and clusters
# -----------------------
# scanpy goes on from here as usual. We draw its clusters on the first two components. They follow
# the families of cells, and split the largest ones.
sc.pp.neighbors(adata)
sc.tl.leiden(adata, flavor="igraph", n_iterations=2)

_, axes = plt.subplots(1, 2, figsize=(9, 3.4), layout="constrained")
sc.pl.pca(adata, color="leiden", title="Leiden clusters", ax=axes[0], size=30, show=False)
_ = sc.pl.pca(adata, color="family", title="Known families", ax=axes[1], size=30, show=False)

# %%
# How many should the neighbours use?
# -----------------------------------
# Clusters are built from each cell's nearest neighbours. So we ask how many of those have the same
# label as the cell, out of ten kinds. Two components do worst. The detectable ones do about as well
# as all 50, so the other components add little, and do little harm. That is why ebms stores 50 and
# gives its counts as advice.
agreement = {}
for n_pcs in 2, advice["n_detectable"], 50:
    sc.pp.neighbors(adata, n_pcs=n_pcs)
    cell, neighbour = adata.obsp["distances"].nonzero()
    agreement[n_pcs] = np.mean(cells.target[cell] == cells.target[neighbour])
    print(f"{n_pcs} components: {agreement[n_pcs]:.0%} of the neighbours are of the same kind")

# %%
# :doc:`../cells` covers highly variable genes, layers, and values that are normalised already.
