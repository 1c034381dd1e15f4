"""The formulas of docs/method.rst, written slowly and plainly."""

import numpy as np
from scipy.special import expit, softmax

import ebms


def rescaled(X, paper):
    X = X - X.mean(axis=0)
    n, p = X.shape
    e = np.linalg.svd(X, compute_uv=False)[: min(n - 1, p)] ** 2
    dims = np.arange(len(e))
    rest = np.array([e[d:].sum() for d in dims])
    variance = rest / ((n if paper else n - 1 - dims) * (p - dims))
    return X / np.sqrt(variance[0]), e / variance[0], variance / variance[0]


def surface(X, phi, paper):
    Z, _, variance = rescaled(X, paper)
    return ebms.log_evidence(Z, phi=phi, a=variance / phi[:, None], dims=range(len(variance)))


def paper_rule(X, phi):
    """The chosen phi and its posterior."""
    best = -np.inf, None, None
    for value, curve in zip(phi, surface(X, phi, paper=True), strict=True):
        k, last = curve.argmax(), len(curve) - 1
        if 0 < k < last and (curve[k] - curve[0]) / k > (curve[k] - curve[last]) / (last - k):
            sharpness = 2 * curve[k] - curve[k - 1] - curve[k + 1]
            if sharpness > best[0]:
                best = sharpness, value, softmax(curve)
    return best[1:]


def window(X):
    _, e, variance = rescaled(X, paper=False)
    N, p, m = len(X) - 1, X.shape[1], len(e)
    T, J, G = np.zeros((3, m))
    for d in range(m):
        A = np.sqrt(N - d - 0.5) + np.sqrt(p - d - 0.5)
        B = ((N - d - 0.5) ** -0.5 + (p - d - 0.5) ** -0.5) ** (1 / 3)
        T[d] = (e[d] / variance[d] - A**2) / (A * B)
        U = (m - d) * np.sum(e[d:] ** 2) / e[d:].sum() ** 2 - 1
        J[d] = ((max(N, p) - d) * U - (m - d) - 1) / 2
        j = min(8, (m - d) // 2)
        t = (1.5 * np.pi * (np.array([1, j + 1]) - 0.25)) ** (2 / 3)
        spacing = np.log(e[d] / e[d + j]) / (t[1] - t[0]) if j else 0
        G[d] = np.log(e[d - 1] / e[d]) / max(B / A, spacing) if d else 0
    d, w = np.arange(1, m), np.argmax(np.append(T, 0) <= 0)
    gap = (G[1:] / 5.4) ** 8
    stands = np.minimum(d, 1 + 2 * w) * np.exp(
        np.minimum(1.4 * (T[:-1] - 2.5), 200)
    ) + gap * np.exp(-9)
    ends = (gap + np.exp(1.7 * (1.1 - J[1:]))) * np.where(d > 0.67 * m, np.exp(-9), 1)
    q = stands / (1 + stands) * ends / (1 + ends)
    relative = e[:-1] / (np.sqrt(N) + np.sqrt(p)) ** 2
    towers = np.where(relative >= 1, expit(8 * np.log(relative / 1.5)), 0)

    def last_success(chances):
        return np.array([np.append(1, chances)[k] * np.prod(1 - chances[k:]) for k in range(m)])

    W = last_success(q)
    return np.append(0, W[1:]) + W[0] * last_success(towers)


def guarded_rule(X, phi):
    W, widths = window(X), np.gradient(np.log(phi))
    inside = np.exp(-7) * W.max() < W
    near = np.flatnonzero(np.convolve(inside, [1, 1, 1], "same"))
    mass = np.zeros(len(W))
    for width, curve in zip(widths, surface(X, phi, paper=False), strict=True):
        k = near[curve[near].argmax()]
        if inside[k]:
            padded = np.pad(curve, 1, "reflect")
            sharpness = 2 * curve[k] - padded[k] - padded[k + 2]
            mass[near] += width * np.log1p(sharpness) * softmax(curve[near])
    return W * (0.12 + mass) / (W @ (0.12 + mass))
