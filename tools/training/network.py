"""Fit the scorer by AdamW, to the log probability of the true counts."""

from typing import NamedTuple

import numpy as np

from ebms._rules.default.features import BLOCKS, KINDS


class Plan(NamedTuple):
    members: int = 3  # networks whose scores are averaged
    width: int = 48
    steps: int = 4000
    batch: int = 64
    rate: float = 6e-3
    decay: float = 0.1
    jitter: float = 0.05  # added to the standardised features
    dropout: float = 0.4  # of a whole family of features, so that none is leant on alone
    plain_dropout: float = 0.02  # in the designs that imitate no field, where no feature misleads
    real: float = 0.25  # the real sources' share of the weight
    unclear: float = 0.2  # the weight of a real case whose design is not its leading components
    detectable: float = 0.3  # the weight of that count's loss


# The blocks that are missing for each kind of input, and how often an example is shown that way.
EQUALISED = "equalising", "equalised spectrum", "equalised spread", "equalised clusters"
CLUSTERS = "clusters of rows", "clusters of columns"
ROWS = "spread of rows", "clusters of rows"
MASKS = {
    (): 0.76,
    EQUALISED: 0.04,  # a large sparse matrix
    (*EQUALISED, *CLUSTERS): 0.08,  # equal noise
    ROWS: 0.06,  # a covariance matrix
    (*EQUALISED, *CLUSTERS, *ROWS): 0.01,
    (*EQUALISED, *CLUSTERS, *ROWS, "spread of columns", "units"): 0.05,  # eigenvalues
}
PLAIN = "paper", "white", "coloured", "uneven", "crowded", "small", "strong", "dominant", "nothing"


def families():
    """Each feature's family: its block and its reason."""
    names = np.array(KINDS, object)
    for block, span in BLOCKS.items():
        names[span] += block
    return np.unique(names, return_inverse=True)[1]


class Pool:
    """The examples' rows end to end, standardised."""

    def __init__(self, examples):
        self.lengths = np.array([len(one.offset) for one in examples])
        self.features, self.offset, self.major, self.detectable = (
            np.concatenate([one[field] for one in examples]) for field in range(4)
        )
        self.groups, self.folds, self.clear = (
            np.array([one[j] for one in examples]) for j in (4, 5, 6)
        )
        some = self.features[self.rows(np.flatnonzero(self.folds < 0)[::5])]  # no real source
        self.mean, self.deviation = some.mean(axis=0), some.std(axis=0) + np.float32(0.05)
        self.features -= self.mean
        self.features /= self.deviation

    def rows(self, examples):
        lengths, starts = self.lengths[examples], self.lengths.cumsum() - self.lengths
        return np.arange(lengths.sum()) + (starts[examples] - lengths.cumsum() + lengths).repeat(
            lengths
        )

    def shares(self, plan, left_out):
        """Sources weigh alike, unless they have few clear cases."""
        groups = np.unique(self.groups, return_inverse=True)[1]
        clear, every = (np.bincount(groups, weights)[groups] for weights in (self.clear, None))
        real = np.where(self.clear, 1 / (clear + every / 16), plan.unclear / every)
        real *= (self.folds >= 0) & (self.folds != left_out)
        simulated = self.folds < 0
        return plan.real * real / real.sum() + (1 - plan.real) * simulated / simulated.sum()


def fit(pool, plan, seed, left_out=None):
    """The weights of scorer.py: the members side by side, for features as they come."""
    shares = pool.shares(plan, left_out)
    members = [
        _member(pool, shares, plan, np.random.default_rng([seed, j])) for j in range(plan.members)
    ]
    first, first_bias, second, second_bias, last, direct = zip(*members, strict=True)
    first = np.hstack(first) / pool.deviation[:, None]
    weights = {
        "first": first,
        "first_bias": np.hstack(first_bias) - pool.mean @ first,
        "second": np.array(second),
        "second_bias": np.array(second_bias),
        "last": np.array(last).swapaxes(1, 2) / plan.members,
        "direct": np.mean(direct, axis=0) / pool.deviation[:, None],
    }
    return {name: array.astype(np.float32) for name, array in weights.items()}


def _member(pool, shares, plan, rng):
    size, width, family = pool.features.shape[1], plan.width, families()
    start = [rng.normal(0, size**-0.5, (size, width)), np.zeros(width)]
    start += [rng.normal(0, width**-0.5, (width, width)), np.zeros(width)]
    weights = [np.float32(a) for a in (*start, np.zeros((width, 2)), np.zeros((size, 2)))]
    plain = np.isin(pool.groups, PLAIN)
    moments = [(np.zeros_like(w), np.zeros_like(w)) for w in weights]
    noise = plan.jitter * rng.standard_normal((2**14, size), np.float32)
    present, absent = np.ones((len(MASKS), size), np.float32), -pool.mean / pool.deviation
    for row, blocks in zip(present, MASKS, strict=True):
        for block in blocks:
            row[BLOCKS[block]] = 0
    for step, batch in enumerate(rng.choice(len(shares), (plan.steps, plan.batch), p=shares), 1):
        rows, lengths = pool.rows(batch), pool.lengths[batch]
        shown = present[rng.choice(len(MASKS), plan.batch, p=list(MASKS.values()))]
        dropout = np.where(plain[batch, None], plan.plain_dropout, plan.dropout)
        kept = (rng.random((plan.batch, family.max() + 1)) > dropout) / (1 - dropout)
        kept = np.float32(kept)[:, family]
        x = pool.features[rows] + noise[rng.integers(2**13) :][: len(rows)]
        x *= (shown * kept).repeat(lengths, axis=0)
        x += ((1 - shown) * absent * kept).repeat(lengths, axis=0)
        gradients = _gradients(weights, x, pool, rows, lengths, plan)
        rate = plan.rate * (1 - step / plan.steps) + 1e-5
        for w, g, (mean, square) in zip(weights, gradients, moments, strict=True):
            mean += 0.1 * (g - mean)
            square += 0.01 * (g * g - square)
            w -= rate * (
                mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
                + plan.decay * w
            )
    return weights


def _gradients(weights, x, pool, rows, lengths, plan):
    first, first_bias, second, second_bias, last, direct = weights
    starts = lengths.cumsum() - lengths

    def by_example(ufunc, values):
        return ufunc.reduceat(values, starts).repeat(lengths, axis=0)

    a = np.maximum(x @ first + first_bias, 0)
    b = np.maximum(a @ second + second_bias, 0)
    scores = b @ last + x @ direct + pool.offset[rows, None]
    odds = np.exp(np.maximum(scores - by_example(np.maximum, scores), -60))
    right = odds[:, 0] * pool.major[rows]  # any count in the range is right
    target = np.c_[right / by_example(np.add, right), pool.detectable[rows]]
    at_scores = (
        (odds / by_example(np.add, odds) - target) * np.float32([1, plan.detectable]) / len(lengths)
    )
    at_scores[np.abs(at_scores) < 1e-12] = 0  # subnormal numbers are slow
    at_b = at_scores @ last.T * (b > 0)
    at_a = at_b @ second.T * (a > 0)
    return (
        x.T @ at_a,
        at_a.sum(axis=0),
        a.T @ at_b,
        at_b.sum(axis=0),
        b.T @ at_scores,
        x.T @ at_scores,
    )
