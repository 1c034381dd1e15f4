"""Turn cases into examples, by the same path and the same features that users get."""

import warnings
import zlib
from contextlib import suppress
from functools import partial
from typing import NamedTuple
from unittest import mock

import corpus
import numpy as np

import ebms
from ebms._rules.default.features import dense, features

from .simulations import DESIGNS

LEADING, OTHERS = 14, 5  # counts that an example always has, and how many stand for the rest
AS_MATRIX = 0.15  # of the tall real cases are given as their correlations


class Example(NamedTuple):
    features: np.ndarray  # a row for each of some counts
    offset: np.ndarray  # the log of the number of counts that a row stands for
    major: np.ndarray  # 1 for each right count
    detectable: np.ndarray  # a distribution
    group: str  # the design, or the source
    fold: int = -1  # of a real source
    clear: bool = True


class Measured(Exception):
    """Ends a call where the rule would begin."""


def stop(data, views):
    raise Measured(views if data.noise_free_rank is None else None)


def example(call, low, high, detectable, rng, **labels):
    """Where the detectable count is unknown, the laws of noise in both views stand in for it."""
    views = None
    both_views = mock.patch("ebms._measure.ONE_PLACE", np.inf)
    with (
        mock.patch("ebms._run.score", stop),
        both_views,
        suppress(ValueError),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")
        try:
            call()
        except Measured as measured:
            (views,) = measured.args
    if views is None or low >= (size := views.given.cuts.log_values.shape[1]):
        return None
    seen = [views.given, views.equalised] if views.resolved[0] else [views.given]
    cuts = np.array([view.cuts.posterior()[0] for view in seen])
    target = (
        cuts.mean(axis=0) if detectable is None else np.eye(1, size, min(detectable, size - 1))[0]
    )
    target[low], target[:low] = target[: low + 1].sum(), 0
    near = np.add.outer([low, target.argmax(), *cuts.argmax(axis=1)], range(-2, 3))
    counts = np.unique(np.r_[:LEADING, near.ravel()].clip(0, size - 1))
    rest = np.delete(np.arange(size), counts)
    drawn = rng.permutation(rest)[:OTHERS]
    offset = np.r_[0 * counts, np.full(len(drawn), np.log(max(len(rest) / OTHERS, 1)))]
    counts = np.r_[counts, drawn]
    target = target[counts] * np.exp(offset)
    arrays = (
        dense(features(views))[0, counts],
        offset,
        (low <= counts) & (counts <= high),
        target / target.sum(),
    )
    return Example(*(np.asarray(a, np.float32) for a in arrays), **labels)


def real(folder, source, draws, seed):
    rng, found = np.random.default_rng(seed), []
    for X, options, low, high, clear in corpus.cases(folder, source, draws, seed):
        call, labels = (
            partial(ebms.select, X, as_is=True, **options),
            {"fold": source.fold, "clear": clear},
        )
        if len(X) >= 2 * X.shape[1] and options["scale"] and rng.random() < AS_MATRIX:
            call = partial(ebms.select_from_covariance, np.corrcoef(X.T), len(X))
        found.append(example(call, low, high, None, rng, group=source["name"], **labels))
    return [one for one in found if one]


def simulated(name, draws, seed):
    (simulate, share), found = DESIGNS[name], []
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    for _ in range(round(share * draws)):
        call, major, detectable = simulate(rng)
        found.append(example(call, major, major, detectable, rng, group=name))
    return [one for one in found if one]
