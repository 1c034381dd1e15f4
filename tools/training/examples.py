"""Turn labelled cases into examples, by the same path and the same features that users get."""

import zlib
from typing import NamedTuple

import corpus
import numpy as np

from ebms._stages.run import run_one
from ebms._stages.settings import Settings
from ebms._stages.step1_open.convert import as_table
from ebms._stages.step1_open.covariance import as_covariance
from ebms._stages.step4_measure.digest import Digests
from ebms._stages.step5_decide.decide import model_shares, spiked
from ebms._stages.step5_decide.features import features

MOST_IMPUTED_CELLS = 60_000
LEADING, TRAILING = 13, 3  # counts that an example always has
OTHERS = 3  # and how many stand for the rest
# The shares of the real cases that come as correlations, with gaps, as equal noise or
# eigenvalues, and raw.
AS_MATRIX, WITH_GAPS, AS_EQUAL, RAW = 0.1, 0.05, 0.08, 0.12


class Labelled(NamedTuple):
    X: np.ndarray
    options: dict
    major: list  # any of these counts is right
    detectable: int | None  # None where it is not known
    n_samples: int | None = None  # where X is a covariance matrix
    only_eigenvalues: bool = False  # as `select_from_eigenvalues` would see it


class Example(NamedTuple):
    """Each array has an entry for each of some counts."""

    features: np.ndarray
    count: np.ndarray
    stands_for: np.ndarray  # so many counts, of which the others were left out
    floor: np.ndarray  # the probability that the model gives it
    major: np.ndarray  # whether it is right
    detectable: np.ndarray
    free: float  # the probability that is left for the curves
    group: str  # the design, or the source
    fold: int = -1  # of a real source
    clear: bool = True
    plain: bool = True  # whether a real case came as an analyst would prepare it


def with_gaps(case, rng):
    if case.X.size > MOST_IMPUTED_CELLS:
        return case
    gaps = rng.random(case.X.shape) < np.exp(rng.uniform(np.log(0.003), np.log(0.3)))
    X = np.where(gaps, np.nan, case.X)
    return case._replace(X=X, options=case.options | {"missing": "impute"})


def example(case, rng, **labels):
    """None where ebms refuses the case, or where no noise is left to judge."""
    table = as_covariance(case.X, case.n_samples) if case.n_samples else as_table(case.X)
    try:
        data, views, *_ = run_one(table, Settings(as_is=True, **case.options))
    except ValueError:
        return None
    views = views._replace(digests=Digests()) if case.only_eigenvalues else views
    m, least = views.size.short, min(case.major)
    if data.noise_free_rank is not None or least >= m:
        return None
    floor, above_noise = model_shares(views)[0], spiked(views).floor[0]
    # Where the detectable count is unknown, a draw from the spiked posterior stands in for it,
    # unless that leaves too few eigenvalues to show any noise.
    drawn = rng.choice(m, p=above_noise / above_noise.sum())
    detectable = np.clip(drawn if case.detectable is None else case.detectable, least, m - 1)
    is_labelled = case.detectable is not None or m - drawn >= min(4, m // 3)
    widest = np.argmax(-np.diff(views.given.cuts.log_values[0])) + 1
    near = np.add.outer([*case.major, detectable, above_noise.argmax(), widest], [-1, 0, 1])
    kept = np.r_[:LEADING, near.ravel(), np.flatnonzero(floor > 0.005), m - TRAILING : m]
    kept = np.unique(kept.clip(0, m - 1))
    rest = np.delete(np.arange(m), kept)
    others = rng.permutation(rest)[:OTHERS]
    counts, free = np.r_[kept, others], max(1 - floor.sum(), 0)
    found = features(views, np.arange(1))[:, 0, counts]
    return Example(
        features=found if free > 1e-3 else found * np.nan,
        count=counts,
        stands_for=np.r_[np.ones(len(kept)), np.full(len(others), max(len(rest) / OTHERS, 1))],
        floor=floor[counts],
        major=np.isin(counts, case.major),
        detectable=(counts == detectable) & is_labelled,
        free=free,
        **labels,
    )


def from_real(case, rng, **labels):
    X, options, way = case.X, case.options, 0.5 if case.raw else rng.random()
    labelled = plain = Labelled(X, options, list(range(case.low, case.high + 1)), None)
    if way < AS_MATRIX and len(X) >= 2 * X.shape[1] and options["scale"]:
        labelled = plain._replace(X=np.corrcoef(X.T), options={}, n_samples=len(X))
    elif way > 1 - WITH_GAPS:
        labelled = with_gaps(plain, rng)
    elif way > 1 - WITH_GAPS - AS_EQUAL:
        is_bare = rng.random() < 0.5
        labelled = plain._replace(options=options | {"noise": "equal"}, only_eigenvalues=is_bare)
    is_plain = labelled is plain and not case.raw
    return example(labelled, rng, clear=case.clear, plain=is_plain, **labels)


def real(folder, source, draws, seed):
    rng = np.random.default_rng([seed, zlib.crc32(source["name"].encode())])
    cases = corpus.cases(folder, source, draws, seed, RAW)
    return [from_real(case, rng, group=source["name"], fold=source.fold) for case in cases]


def inventories(folder, fold, draws, seed):
    """Questionnaires of one fold side by side, for counts that no single one reaches."""
    index, rng = corpus.sources(folder), np.random.default_rng([seed, fold])
    index = index[(index.fold == fold) & (index.design == "column_groups")]
    parts = [
        case
        for _, source in index.iterrows()
        for case in corpus.cases(folder, source, 8, seed)
        if case.clear and len(case.X) >= 400 and case.X.shape[1] <= 60
    ]
    chosen = (rng.permutation(len(parts))[: rng.integers(2, 7)] for _ in range(draws))
    cases = (corpus.side_by_side(rng, [parts[place] for place in some]) for some in chosen)
    return [from_real(case, rng, group="side by side", fold=fold) for case in cases]


def simulated(name, simulate, draws, seed):
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    return [example(simulate(rng), rng, group=name) for _ in range(draws)]
