"""The features of the default rule, one count at a time, as docs/method.rst writes them."""

import numpy as np
from numpy import arcsinh as asinh
from numpy import log, nan, sqrt


def lg(x):
    return log(x + 0.001)


def lh(x):
    return log(max(x, 0) + 0.02)


def of_spectrum(values, rows, long, laws, k):
    """`laws` has the log weights P, E, K and Q of each count; `long` is the longer side."""
    m, e = len(values), dict(enumerate(values, 1))
    g = {j: log(e[j] / e[j + 1]) for j in range(1, m)}
    R = [values[t:].sum() for t in range(m)]
    a, b = sqrt(m - np.arange(m)), sqrt(long - np.arange(m))
    u, w = R * (1 / a + 1 / b) ** 2, np.cbrt(1 / a + 1 / b) / (a + b)
    P, E, _, Q = laws = laws - laws.max()
    W = (np.exp(P) + np.exp(E) + np.exp(Q)) / np.exp(laws).sum()
    four = lg(np.mean([g[j] for j in g if k < j <= k + 4] or nan))
    widest = lg(max(g[j] for j in range(1, m // 2 + 1)))
    found = {
        "white": W,
        "clarity": np.array([1] + [1 / (1 + (25 * w[t] / g[t]) ** 4) for t in range(1, m)])
        / (1 + (np.arange(m) / 4 / (rows - np.arange(m))) ** 4),
        "components of one strength": asinh(E[k]),
        "noise starts here": asinh(laws[:, k].max()),
        "noise starts here or later": asinh(laws[:, k:].max() / 20),
        "next drop": lg(g.get(k + 1, nan)),
        "next four drops": four,
        "variance left": asinh(log(R[k] / R[0])),
        "next eigenvalue over the noise edge": asinh(10 * log(e[k + 1] / u[k])),
        "next eigenvalue in parallel analysis": asinh(3 * log(e[k + 1] / u[0])),
    }
    if k + 1 < m:
        found["second noise eigenvalue over its edge"] = asinh(20 * log(e[k + 2] / u[k + 1]))
    if k == 0:
        found["no component despite the widest drop"] = widest
    if k > 1:
        found["previous drop"] = lg(g[k - 1])
        found["widest earlier drop"] = earlier = lg(max(g[j] for j in range(1, k)))
        found["drop beside the widest earlier"] = lg(g[k]) - earlier
    if k > 0:
        found |= {
            "drop": lg(g[k]),
            "slope of the log-log scree": lg(k * g[k]),
            "drop in Tracy-Widom widths": asinh(g[k] / w[k] / 4),
            "drop beside the widest": lg(g[k]) - widest,
            "drop beside the next four": lg(g[k]) - four,
            "last eigenvalue over the first": asinh(log(e[k] / e[1])),
            "last component's growth": log(log(R[k - 1] / R[k])),
            "last eigenvalue over the noise edge": asinh(log(e[k] / u[k - 1]) / w[k - 1] / 2),
            "last eigenvalue in parallel analysis": asinh(3 * log(e[k] / u[0])),
        }
    return found


def of_points(vectors, k):
    """Of the rows or the columns, from the hat matrix of the first k vectors."""
    if not 1 <= k <= vectors.shape[1]:
        return dict.fromkeys(("uneven", "kurtosis", "top", "skewness", "scatter", "left"), nan)
    H, N = vectors[:, :k] @ vectors[:, :k].T, len(vectors)
    h = np.diag(H)
    b1, b2 = N * (H**3).sum(), N * (h**2).sum()  # Mardia's skewness and kurtosis
    return {
        "uneven": log(1.01 - sqrt(h).sum() / sqrt(N * k)),
        "kurtosis": lg(b2 / (k * (k + 2))),
        "top": h.max(),
        "skewness": lh(b1 / k),
        "scatter": lh((b2 - b1 - k) / (k * (k + 1))),
        "left": lh((b2 - b1 - k) / (b2 - k)),
    }


def of_scales(vectors, values, k):
    if not 1 <= k <= vectors.shape[1]:
        return dict.fromkeys(("misfit", "last", "smallness", "correlation"), nan)
    V = vectors[:, :k]
    H, C = V @ V.T, V * values[:k] @ V.T
    hh, r2 = np.outer(np.diag(H), np.diag(H)), C**2 / np.outer(np.diag(C), np.diag(C))
    A = H**3 / hh
    return {
        "misfit": lh((1 - (H * A).sum() / k) * (k + 2) / (k - 1)) if k > 1 else nan,
        "last": lh(1 - V[:, -1] @ A @ V[:, -1]),
        "smallness": log(np.diag(H) @ ((A**2).sum(axis=1) / abs(A).sum(axis=1) ** 2) / k),
        "correlation": ((hh - H**2) * r2).sum() / (k * (k - 1)) if k > 1 else nan,
    }


def of_vectors(X, k):
    U, singular, Vt = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    earlier, rows, later = (of_points(U[:, :12], k + step) for step in (-1, 0, 1))
    V = Vt[: max(12, min(X.shape[1] // 3, 40)) if len(X) > X.shape[1] else 12].T
    columns = of_points(V, k)
    found = {
        "uneven leverage of the rows": rows["uneven"],
        "uneven leverage of the rows, with one more": later["uneven"],
        "kurtosis of the scores, with one more": later["kurtosis"],
        "heaviest row, with one more": later["top"],
        "skewness of the scores": rows["skewness"],
        "scatter about k + 1 groups: last change": rows["scatter"] - earlier["scatter"],
        "kurtosis that groups do not explain": rows["left"],
        "kurtosis that groups do not explain: next change": later["left"] - rows["left"],
    }
    found = (found if k < 12 else {}) | {"uneven leverage of the columns": columns["uneven"]}
    if len(X) > X.shape[1]:
        earlier, now, later = (of_scales(V, singular**2, k + step) for step in (-1, 0, 1))
        found |= {
            "misfit of k scales": now["misfit"],
            "misfit of k scales: last change": now["misfit"] - earlier["misfit"],
            "last component's misfit to the scales": now["last"],
            "last component's misfit to the scales: next change": later["last"] - now["last"],
            "smallness of the scales": now["smallness"],
            "correlation between the scales": now["correlation"],
        }
    return found if k < V.shape[1] else {}


def of_floor(white, clarity, k):
    clear = white * clarity
    return {
        "white floor here": log(white[k] + 1e-4),
        "white floor later": white[k + 1 :].sum(),
        "clear floor later": clear[k + 1 :].sum(),
    }
