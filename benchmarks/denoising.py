"""Denoising beside MRtrix's dwidenoise and dipy's MP-PCA, each with its defaults, on one thread.

python benchmarks/denoising.py [rivals] [steps] [real] [memory] [picture]
"""

import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import nibabel
import numpy as np
import phantoms
from dipy.data import get_fnames
from dipy.denoise.localpca import mppca
from dipy.io.image import load_nifti_data
from threadpoolctl import threadpool_limits
from timing import best, report

import ebms

LEVEL = 8  # of the noise, where the unweighted signal is about 100
ours = partial(ebms.denoise, workers=1, progress=False)


def theirs(data, side=5):
    return mppca(data, patch_radius=side // 2, return_sigma=True, suppress_warning=True)


def dwidenoise(data):
    """The result, and the program's time with that of reading and writing two plain files."""
    with tempfile.TemporaryDirectory() as folder:
        given, made = Path(folder, "in.nii"), Path(folder, "out.nii")
        nibabel.save(nibabel.Nifti1Image(data, np.eye(4)), given)
        start = time.perf_counter()
        subprocess.run(["dwidenoise", "-quiet", "-nthreads", "0", given, made], check=True)
        return np.asanyarray(nibabel.load(made, mmap=False).dataobj), time.perf_counter() - start


def rms(values):
    return np.sqrt(np.mean(np.abs(values) ** 2))


def scans(box=np.s_[20:80, 24:104, :]):
    """The true magnitudes, and three noisy versions."""
    rng = np.random.default_rng(2026)
    truth = phantoms.brain(rng, box)
    noise = LEVEL * rng.standard_normal((*truth.shape, 2)) @ [1, 1j]
    return truth, {
        "Gaussian": np.float32(truth + noise.real),
        "Rician": np.float32(abs(truth + noise)),
        "complex": np.complex64(truth * phantoms.shot_phase(rng, truth.shape) + noise),
    }


def rivals():
    """dipy takes no complex values, and gets their magnitudes."""
    if not (found := shutil.which("dwidenoise")):
        print("dwidenoise is not installed (Debian: mrtrix3), so it is left out.")
    truth, noisy = scans()
    for kind, data in noisy.items():
        size = abs if kind == "complex" else np.asarray
        error, (seconds,) = rms(size(ours(data).data) - truth), best(partial(ours, data), rounds=2)
        print(f"{kind}: error {error:.2f} from {rms(size(data) - truth):.2f}, in {seconds:.1f} s")
        start = time.perf_counter()
        others = {"dipy": (theirs(size(data))[0], time.perf_counter() - start)}
        for name, (result, taken) in (
            others | ({"dwidenoise": dwidenoise(data)} if found else {})
        ).items():
            other = rms(size(result) - truth)
            report(f"    error / {name}'s", error / other, "<=", 1, f"{other:.2f}")
            report(f"    speed / {name}'s", taken / seconds, ">=", 3 if kind == "complex" else 5)
    result, weak = ours(noisy["Rician"], noise="rician"), truth < 2 * LEVEL
    before, after = ((x.data - truth)[weak].mean() / LEVEL for x in (ours(noisy["Rician"]), result))
    note = f"from {before:.2f}; error {rms(result.data - truth):.2f}"
    report('noise="rician": bias under twice the noise', after, "<=", 0.15, note)
    report(
        "    noise level, % off", 100 * abs(np.nanmedian(result.noise_level) / LEVEL - 1), "<=", 7
    )


def steps():
    truth, noisy = scans()
    for step in 1, 2, 3:
        run = partial(ours, noisy["Gaussian"], step=step)
        print(f"step {step}: error {rms(run().data - truth):.3f}, {best(run, rounds=1)[0]:.1f} s")


def neighbours(array):
    """The correlation of neighbours along each axis."""
    turned = (np.moveaxis(array, axis, 0) for axis in range(array.ndim))
    return np.array([np.mean(a[1:] * a[:-1]) / np.mean(a**2) for a in turned])


def structure(data, cleaned, level):
    """Two signs of signal in the residual: its top singular value over that of white noise of its
    size; and how much more its neighbours correlate than the noise's do, at most.

    A scanner's noise is itself correlated in space. The weaker half of the principal components of
    the whole scan shows how much.
    """
    residual = (data - cleaned) / level[..., None]
    rows = residual.reshape(-1, data.shape[-1])
    top = np.linalg.norm(rows, 2) / (rms(rows) * np.sqrt(rows.shape).sum())
    centred = data - data.mean(axis=(0, 1, 2))
    weak = np.linalg.svd(centred.reshape(rows.shape), full_matrices=False)[2][rows.shape[1] // 2 :]
    noise = neighbours(centred @ weak.T @ weak / level[..., None])
    return top, (neighbours(residual) - noise)[:3].max()


def real():
    for name in "small_64D", "small_101D":
        data = load_nifti_data(get_fnames(name=name)[0]).astype(float)
        result = ours(data, 5)
        top, excess = structure(data, result.data, result.noise_level)
        other = structure(data, *theirs(data, 5))
        print(f"{name}: median rank {np.median(result.n_components):g}; the residual's")
        report("    top singular value / white noise's", top, "<=", 1.1, f"dipy {other[0]:.2f}")
        report(
            "    neighbour correlation beyond the noise's",
            excess,
            "<=",
            0.05,
            f"dipy {other[1]:.2f}",
        )


def memory():
    rng, volume = np.random.default_rng(0), scans(np.s_[:])[1]["Gaussian"]
    matrix = np.float32(ebms.simulate.spiked(100_000, 100, [30, 10], seed=rng))
    for name, data in ("a volume", volume), ("as int16", np.int16(volume)), ("one matrix", matrix):
        tracemalloc.start()
        ours(data)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        report(f"{name}: memory with the result / as float32", peak / data.size / 4, "<=", 3)


def picture():
    import matplotlib.pyplot as plt

    truth, noisy = scans(np.s_[24:104, 14:114, :])
    shown = {"Truth": truth, "Noisy magnitudes": noisy["Rician"]}
    shown['denoise(noise="rician")'] = ours(noisy["Rician"], noise="rician").data
    figure, axes = plt.subplots(1, 3, figsize=(7.2, 3.2), layout="constrained")
    for ax, (title, volume) in zip(axes, shown.items(), strict=True):
        ax.imshow(volume[:, :, 5, 7].T, "gray", vmin=0, vmax=80, origin="lower")
        ax.set(title=title, xticks=[], yticks=[])
    figure.savefig(Path(__file__).parent.parent / "docs" / "_static" / "denoised.png", dpi=90)


if __name__ == "__main__":
    with threadpool_limits(1):
        ours(np.random.default_rng(0).random((6, 6, 6, 30)))  # imports what is imported on use
        for part in sys.argv[1:] or ("rivals", "steps", "real", "memory"):
            globals()[part]()
