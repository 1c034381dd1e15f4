"""Arrays of any number of axes, from NumPy and NIfTI files."""

from __future__ import annotations

from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._base.arguments import require_extra
from .storage import check_size, opening

NIFTI = (".nii", ".nii.gz")
VOLUMES = (".npy", *NIFTI)


class Volume(NamedTuple):
    values: Any
    image: Any = None  # nibabel's, which has the header


def read_volume(path: str) -> Volume:
    Path(path).stat()  # a file that is absent is not damaged
    if not path.lower().endswith(NIFTI):
        with opening("an array of numbers from numpy.save"):
            return Volume(np.lib.format.open_memmap(path, mode="r"))
    nibabel = require_extra("nibabel", "nifti")
    with opening("NIfTI"):
        image = nibabel.load(path)
    if path.lower().endswith(".gz"):
        check_size(prod(image.shape) * image.get_data_dtype().itemsize)
    with opening("NIfTI"):
        # Scaled integers would come as doubles, at twice the memory and no gain.
        is_scaled = (image.dataobj.slope, image.dataobj.inter) != (1, 0)
        dtype = np.result_type(image.get_data_dtype(), np.float32) if is_scaled else None
        return Volume(np.asanyarray(image.dataobj, dtype), image)
