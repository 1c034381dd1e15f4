"""
Single cells
============

From a file of raw counts to the components that scanpy's next step takes. The data are RNA
molecules from 765 genes in 700 white blood cells (10x Genomics, CC BY 4.0).
"""

# %%
# The file
# --------
# We save the bundled cells as an .h5ad file, which is how such data arrive. Two thirds of the
# counts are zero.
import tempfile
import warnings
from pathlib import Path

import anndata
import matplotlib.pyplot as plt
import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import ebms

warnings.simplefilter("ignore", ebms.EbmsWarning)

cells = ebms.datasets.load_blood_cells()
with tempfile.TemporaryDirectory() as folder:
    anndata.AnnData(sparse.csr_matrix(cells.data)).write_h5ad(path := Path(folder, "cells.h5ad"))
    adata = anndata.read_h5ad(path)
assert 0.65 < np.mean(cells.data == 0) < 0.7

# %%
# The components
# --------------
# One call evens out the cells' depth, takes logarithms, and keeps the components that stand clear
# of the noise. ``scanpy.pp.neighbors(adata)`` can run next. Here about ten do, where the custom is
# 50.
ebms.anndata.pca(adata)
scores = adata.obsm["X_pca"]
assert 6 <= scores.shape[1] <= 15
print(f"{scores.shape[1]} components, of which {adata.uns['pca']['n_components']} are major")

# %%
# Is anything lost?
# -----------------
# The cells come with labels, which ebms never saw. A cell's nearest neighbours tell its kind as
# well in these components as in 50, to within a point.
depth = cells.data.sum(axis=1, keepdims=True)
spaces = {
    "ebms.anndata.pca": scores,
    "50 components": PCA(50, svd_solver="full").fit_transform(
        np.log1p(cells.data / depth * np.median(depth))
    ),
}
right = {
    name: cross_val_score(KNeighborsClassifier(15), x, cells.target).mean()
    for name, x in spaces.items()
}
assert right["ebms.anndata.pca"] > right["50 components"] - 0.01
print({name: round(float(share), 3) for name, share in right.items()})

# %%
names = ["monocytes", "B cells", "T cells", "natural killer cells", "dendritic cells"]
family = np.array([0, 1, -1, 2, 2, 2, 3, 2, 2, 4])[cells.target]  # without the 13 CD34+ cells
_, ax = plt.subplots(figsize=(6, 4.2), layout="constrained")
for k, name in enumerate(names):
    ax.scatter(*scores[family == k, :2].T, s=10, label=name)
ax.set(xlabel="Component 1", ylabel="Component 2")
_ = ax.legend()
