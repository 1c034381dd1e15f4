"""Score weights through the public `select`."""

import warnings
import zlib
from unittest import mock

import corpus
import numpy as np
from failures import FAILURES
from fields import FIELDS

import ebms

# Each simulated design, with the options that it is scored under.
SIMULATED = {
    **{name: (draw, {}) for name, draw in FIELDS.items()},
    "panel, neighbours": (FIELDS["panel"], {"noise": "neighbours"}),
    "10 to 80 components": (FAILURES["many"], {}),
    "pure noise": (FAILURES["nothing"], {}),
}


def judged(X, options, low, high):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ebms.EbmsWarning)
        fit = ebms.select(X, **options)
    count, members = fit.n_components, fit.credible_set(0.95)
    return {
        "exact": low <= count <= high,
        "within one": low - 1 <= count <= high + 1,
        "claimed": fit.posterior.max(),
        "in 95% set": any(low <= k <= high for k in members),
        "size of set": len(members),
    }


def using(weights):
    doubles = {name: array.astype(float, order="C") for name, array in weights.items()}
    return mock.patch("ebms._rules.default.scorer.weights", return_value=doubles)


def real(weights, folder, source, draws, seed):
    labels = {"source": source["name"], "design": source.design}
    with using(weights):
        cases = corpus.cases(folder, source, draws, seed)
        return [judged(*case[:4]) | labels | {"clear": case.clear} for case in cases]


def simulated(weights, name, draws, seed):
    (draw, declared), found = SIMULATED[name], []
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    with using(weights):
        for _ in range(draws):
            X, rank, options = draw(rng)
            found.append(judged(X, options | declared, rank, rank) | {"design": name})
    return found
