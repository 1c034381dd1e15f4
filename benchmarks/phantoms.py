"""Volumes with a known truth, for denoising."""

import numpy as np
from scipy.ndimage import gaussian_filter


def smooth_fields(rng, shape, count, width):
    fields = gaussian_filter(rng.standard_normal((*shape, count)), (*[width] * len(shape), 0))
    return fields / fields.std()


def diffusion(rng, shape, volumes, b=1.0):
    """Two fibre bundles that bend and cross, and free water. The unweighted signal is about 100."""
    gradients = rng.standard_normal((volumes, 3))
    gradients /= np.linalg.norm(gradients, axis=1, keepdims=True)
    weights = np.where(np.arange(volumes) % 15 == 0, 0, b)
    shares = np.exp(2 * smooth_fields(rng, shape, 3, 2))
    shares /= shares.sum(axis=-1, keepdims=True)
    signal = shares[..., 2:] * np.exp(-3 * weights)
    for bundle in range(2):
        along = smooth_fields(rng, shape, 3, 3)
        cosines = along @ gradients.T / np.linalg.norm(along, axis=-1, keepdims=True)
        signal += shares[..., bundle, None] * np.exp(-weights * (0.3 + 1.4 * cosines**2))
    return signal * (100 + 10 * smooth_fields(rng, shape, 1, 1))


def mixture(rng, shape, volumes, rank=8):
    """Smooth maps of falling strength, each with its own profile."""
    maps = smooth_fields(rng, shape, rank, 1.5) * np.geomspace(20, 1, rank)
    return 100 + maps @ rng.standard_normal((rank, volumes))


def tissues(rng, shape, volumes, kinds=6):
    """Regions with sharp borders, each with its own decay."""
    labels = smooth_fields(rng, shape, kinds, 2).argmax(axis=-1)
    decays = np.exp(-np.outer(np.geomspace(0.3, 8, kinds), np.linspace(0, 1, volumes)))
    return rng.uniform(60, 140, (kinds, 1))[labels] * decays[labels]


def brain(rng, box=np.s_[32:96, 24:104, :], volumes=60):
    """Diffusion in the real anatomy of dipy's unweighted scan, with a typical signal of 100."""
    from dipy.data import get_fnames
    from dipy.io.image import load_nifti_data

    anatomy = load_nifti_data(get_fnames(name="S0_10")).astype(float)[..., 0]
    anatomy = (100 * anatomy / np.median(anatomy[anatomy > 200]))[box][..., None]
    fluid = ((anatomy - 100) / 200).clip(0, 1)  # what is bright diffuses freely
    tissue = diffusion(rng, anatomy.shape[:3], volumes)
    free = np.where(np.arange(volumes) % 15 == 0, 1, np.exp(-3))
    return anatomy * ((1 - fluid) * tissue / tissue[..., :1] + fluid * free)


def shot_phase(rng, shape):
    """Another smooth phase in each slice of each volume."""
    fields = gaussian_filter(rng.standard_normal(shape), (10, 10, 0, 0))
    return np.exp(1j * (fields / fields.std() + rng.uniform(0, 2 * np.pi, shape[2:])))
