"""Formats that store bare matrices. Every column is a measurement, and nothing is copied."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from io import BytesIO
from math import prod
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from scipy.io import loadmat, matlab, mminfo, mmread, whosmat
from scipy.sparse import issparse, load_npz

from .._base.arguments import require_extra
from .._inputs.table import Labels, Table, epsilon_of
from .storage import File, Refusal, check_archive, check_size, opening


def _table(values: Any, rows: Any = None, columns: Any = None) -> Table:
    return Table(values, epsilon_of(values.dtype), Labels("row", rows), Labels("column", columns))


def _npy(file: File, name: str | None, notes: list[str]) -> Table:
    with opening("an array of numbers from numpy.save"):
        return _table(np.load(file.name, "r") if hasattr(file, "name") else np.load(file))


def _npz(file: File, name: str | None, notes: list[str]) -> Table:
    with opening("arrays of numbers from numpy.savez"), ZipFile(file) as archive:
        check_archive(file)
        if {"format.npy", "shape.npy", "data.npy"} <= set(archive.namelist()):
            return _table(load_npz(file))
        arrays = {
            member.removesuffix(".npy"): np.lib.format.read_array(archive.open(member))
            for member in archive.namelist()
            if b"'|O'" not in archive.open(member).read(128)  # Python objects, which are pickled
        }
    return _table(_chosen(arrays, name, notes))


def _matlab(file: File, name: str | None, notes: list[str]) -> Table:
    with opening("MATLAB data"):
        if matlab.matfile_version(file)[0] == 2:
            raise Refusal("the file has MATLAB's format 7.3: save it again with the option -v7.")
        with suppress(TypeError):  # whosmat cannot list MATLAB's strings, tables and dates
            check_size(8 * sum(prod(shape) for _, shape, kind in whosmat(file) if kind != "sparse"))
        variables = loadmat(file, simplify_cells=True)
    return _table(_chosen(_flattened(variables), name, notes))


def _flattened(struct: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in struct.items():
        is_struct = isinstance(value, dict)
        found |= _flattened(value, f"{prefix}{name}.") if is_struct else {prefix + name: value}
    return found


def _h5ad(file: File, name: str | None, notes: list[str]) -> Table:
    anndata, h5py = require_extra("anndata", "anndata"), require_extra("h5py", "anndata")
    sizes = list[int]()
    with opening("AnnData"):
        with h5py.File(file) as stored:
            stored.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
        check_size(sum(sizes))
        data = anndata.read_h5ad(file)
    arrays = {"X": data.X, **data.layers, "raw": data.raw and data.raw.X}
    values = _chosen(arrays, name or (None if data.X is None else "X"), notes)
    genes = data.raw.var_names if values is arrays["raw"] else data.var_names
    return _table(values, list(data.obs_names), list(genes))


def _matrix_market(file: File, name: str | None, notes: list[str]) -> Table:
    notes.append("Took its rows as the observations (transpose=True for genes by cells).")
    with opening("Matrix Market"):
        content = file.read()
        check_size(8 * sum(mminfo(BytesIO(content))[:3]))  # rows, columns and entries
        return _table(mmread(BytesIO(content)))


def _plink(file: File, name: str | None, notes: list[str]) -> Table:
    """Each genotype counts the first allele, and a missing call is NaN."""
    reader, path = require_extra("bed_reader", "plink"), Path(getattr(file, "name", "-"))
    if not all(path.with_suffix(suffix).exists() for suffix in (".bim", ".fam")):
        raise ValueError("a PLINK .bed file must be unpacked, with its .bim and .fam beside it.")
    with opening("PLINK"), reader.open_bed(path) as bed:
        check_size(4 * prod(bed.shape))
        return _table(bed.read(dtype="float32"), bed.iid.tolist(), bed.sid.tolist())


def _chosen(arrays: Mapping[str, Any], wanted: str | None, notes: list[str]) -> Any:
    matrices = {
        name: array
        for name, array in arrays.items()
        if issparse(array) or isinstance(array, np.ndarray)
        if array.dtype.kind in "biufc" and array.ndim >= 2 and min(array.shape) > 1
    }
    if not matrices:
        raise ValueError("the file holds no matrix of numbers: save one row for each observation.")
    name = wanted or next(iter(matrices))
    if name not in matrices or (wanted is None and len(matrices) > 1):
        listed = ", ".join(f"{n!r} ({' × '.join(map(str, a.shape))})" for n, a in matrices.items())
        raise ValueError(f"say which array to read: give array= one of {listed}.")
    notes.append(f"Used array {name!r}{' (array= picks another)' * (len(matrices) > 1)}.")
    return matrices[name]


ARRAYS: dict[str, tuple[str, Callable[[File, str | None, list[str]], Table]]] = {
    ".npy": ("NumPy", _npy),
    ".npz": ("NumPy", _npz),
    ".mat": ("MATLAB", _matlab),
    ".h5ad": ("AnnData", _h5ad),
    ".mtx": ("Matrix Market", _matrix_market),
    ".bed": ("PLINK", _plink),
}
