"""Principal components of single cells, where scanpy looks for them."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._api.components import checked_count, components_of
from ._base import arguments as check
from ._components.basis import lengths
from ._inputs.convert import as_table
from ._inputs.table import is_instance, is_sparse
from ._settings import Settings

__all__ = ["pca"]


def pca(
    adata: Any,
    layer: str | None = None,
    *,
    n_comps: int | None = None,
    normalize: bool | None = None,
    copy: bool = False,
) -> Any:
    """From raw counts to the detectable components, ready for ``scanpy.pp.neighbors``.

    Each cell is scaled to the median depth, and log(1 + x) is taken. If ``var["highly_variable"]``
    exists, only those genes are then used. The counts stay as they are, and sparse ones sparse.

    Parameters
    ----------
    adata : anndata.AnnData
    layer : str, optional
        The layer that holds the counts; by default ``X``.
    n_comps : int, optional
        How many components to keep; by default all that stand clear of the noise, and at least 2.
    normalize : bool, optional
        False for values that are normalised already, and True for counts that are not whole.
    copy : bool
        Return a copy with the results, and leave `adata` alone.

    Returns
    -------
    AnnData or None
        It gains ``obsm["X_pca"]``, ``varm["PCs"]``, and ``uns["pca"]`` with "variance",
        "variance_ratio", "params", and the counts "n_components" and "n_detectable".
    """
    if not is_instance(adata, "anndata", "AnnData"):
        raise check.invalid("adata", adata, "an AnnData, or ebms.pca for other data")
    if layer is not None:
        check.one_of("layer", layer, list(adata.layers))
    values = as_table(adata if layer is None else adata.layers[layer], "adata").values
    if normalize is None or check.switch("normalize", normalize):
        values = _log_normalised(values, whole=normalize is None)
    used = np.asarray(adata.var.get("highly_variable", np.ones(adata.n_vars)), bool)
    values = values if used.all() else values[:, np.flatnonzero(used)]
    settings = Settings(noise="equal", as_is=True, min_components=min(2, min(values.shape) - 2))
    fit = components_of(values, settings, checked_count(n_comps, "detectable"))
    deviation, axes = lengths(fit.loadings), np.zeros((adata.n_vars, fit.n_components))
    axes[used] = fit.loadings / deviation
    adata = adata.copy() if check.switch("copy", copy) else adata
    adata.obsm["X_pca"], adata.varm["PCs"] = (fit.scores * deviation).astype(np.float32), axes
    mask = {} if used.all() else {"mask_var": "highly_variable"}
    adata.uns["pca"] = {
        "params": {"zero_center": True, "use_highly_variable": bool(mask), **mask}
        | ({"layer": layer} if layer else {}),
        "variance": fit.explained_variance,
        "variance_ratio": fit.explained_variance_ratio,
        "n_components": fit.selection.n_components,
        "n_detectable": fit.selection.n_detectable,
    }
    return adata if copy else None


def _log_normalised(counts: Any, whole: bool) -> Any:
    values: Any = counts.tocsr().astype(float) if is_sparse(counts) else np.array(counts, float)
    cells: Any = values.data if is_sparse(values) else values
    if not (cells >= 0).all() or (whole and (cells != np.rint(cells)).any()):
        raise ValueError(
            "adata does not hold raw counts: name their layer with layer=, or use normalize=False "
            "for normalised values, or normalize=True for counts that are not whole."
        )
    depth = np.asarray(values.sum(axis=1)).ravel()
    factors = np.median(depth[depth > 0]) / np.where(depth > 0, depth, 1)
    cells *= factors.repeat(np.diff(values.indptr)) if is_sparse(values) else factors[:, None]
    np.log1p(cells, out=cells)
    return values
