"""The command on a volume or a series: denoise it in overlapping windows."""

from __future__ import annotations

import json
from argparse import Namespace
from typing import Any

import numpy as np

from .._api.denoise import denoise
from .._files.options import Options
from .._files.volumes import NIFTI, VOLUMES, Volume, read_volume
from .._inputs.table import is_sparse
from .._results.denoised import Denoised
from .._settings import Settings
from .messages import as_flags, show
from .outputs import check_tables, save_array, save_like, save_nifti, save_plot
from .table import fields_of, given, read_table

# Each flag that saves something, and the attribute of the result that it saves.
SAVED = {"denoised": "data", "noise_map": "noise_level", "rank_map": "n_components"}
FOR_COMPONENTS = ("n", "weights", "compare", "components", "rotate", "loadings", "scores")


def needs_windows(options: Namespace) -> bool:
    return bool(given(options, "window", "step", "mask", "noise_map", "rank_map")) or _is_volume(
        options.file
    )


def _is_volume(path: str) -> bool:
    if not path.lower().endswith(".npy"):
        return path.lower().endswith(NIFTI)
    return bool(read_volume(path).values.ndim > 2)


def run_in_windows(options: Namespace) -> None:
    is_volume = _is_volume(options.file)
    unused = [*(name for name in fields_of(Settings, options) if name != "as_is"), *FOR_COMPONENTS]
    if refused := given(options, *unused, *([*fields_of(Options, options), "na"] * is_volume)):
        flag = refused[0].replace("--center", "--no-center")
        raise ValueError(f"{flag} does not apply to denoising in windows: leave it out.")
    result = _on_volume(options) if is_volume else _on_series(options)
    if options.plot:
        save_plot(result, options.plot)
    if options.json:
        show(json.dumps(result.to_dict(), allow_nan=False))
    else:
        show("\n" + as_flags(str(result.summary())))


def _on_volume(options: Namespace) -> Denoised:
    values, image = volume = read_volume(options.file)
    shape = " × ".join(f"{size:,}" for size in values.shape)
    if image is not None and values.ndim < 4:
        raise ValueError(f"the image is one volume of {shape}: denoising needs a series of them.")
    if not given(options, *SAVED, "plot", "window"):
        raise ValueError(
            f"the file holds an array of {shape}, not a matrix: denoise it with --denoised OUT, "
            "or save it with one row for each position."
        )
    check_tables(options, list(SAVED), (".npy",) if image is None else VOLUMES)
    kind = "NumPy" if image is None else "NIfTI"
    show(f"Read an array of {shape} from {options.file} ({kind}).", aside=options.json)
    result = _denoise(volume, options)
    for name, attribute in SAVED.items():
        if path := getattr(options, name):
            saved = getattr(result, attribute)
            if path.lower().endswith(NIFTI):
                save_nifti(saved.astype(np.int16) if name == "rank_map" else saved, image, path)
            else:
                save_array(saved, path)
    return result


def _on_series(options: Namespace) -> Denoised:
    check_tables(options, list(SAVED))
    contents = read_table(options)
    if contents.is_matrix or is_sparse(contents.table.values):
        raise ValueError("denoising in windows needs a dense table of observations.")
    result = _denoise(Volume(contents.table.values), options)
    if options.denoised:
        save_like(contents, result.data, options.denoised, transpose=options.transpose)
    for name, attribute in SAVED.items():
        if name != "denoised" and (path := getattr(options, name)):
            save_like(contents, getattr(result, attribute), path, [attribute])
    return result


def _denoise(volume: Volume, options: Namespace) -> Denoised:
    mask = None if options.mask is None else _mask(options.mask, volume)
    step = 1 if options.step is None else options.step
    return denoise(volume.values, options.window, step, mask, workers=options.workers)


def _mask(path: str, volume: Volume) -> Any:
    if not path.lower().endswith(VOLUMES):
        raise ValueError(f"--mask {path!r} must end in one of {', '.join(VOLUMES)}.")
    values, image = read_volume(path)
    if image and volume.image and not np.allclose(image.affine, volume.image.affine, atol=1e-3):
        raise ValueError("--mask lies on another grid (its affine differs): resample it first.")
    return values[..., 0] if values.shape == (*volume.values.shape[:-1], 1) else values
