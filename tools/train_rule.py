"""Fit the default rule's weights, and score fits that left out whole studies.

    OPENBLAS_NUM_THREADS=1 python tools/train_rule.py --corpus FOLDER

benchmarks/corpus.py describes the folder. Each of five folds is scored by a fit that started afresh
without it. The weights that are saved saw all of them, and the manual credits them.
"""

import argparse
import sys
from itertools import chain
from multiprocessing import Pool
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parent.parent
sys.path.append(str(ROOT / "benchmarks"))

import corpus  # noqa: E402
from training import examples, network, scoring  # noqa: E402
from training.simulations import DESIGNS  # noqa: E402

WEIGHTS = ROOT / "src" / "ebms" / "_rules" / "default" / "weights.npz"
SEED = 1
DRAWS, SIMULATIONS = 48, 300  # from each source, and for each share of a design
SCORED_SIMULATIONS = 100


def gathered(function, jobs):
    with Pool() as processes:
        return list(chain.from_iterable(processes.starmap(function, jobs, chunksize=1)))


def all_examples(folder, sources):
    real = gathered(examples.real, [(folder, source, DRAWS, SEED) for source in sources])
    return real + gathered(examples.simulated, [(name, SIMULATIONS, SEED) for name in DESIGNS])


def fits(pool):
    """By the fold that was left out, or None."""
    folds = [None, *range(corpus.FOLDS)]
    with Pool() as processes:
        found = processes.starmap(network.fit, [(pool, network.Plan(), SEED, k) for k in folds], 1)
    return dict(zip(folds, found, strict=True))


def table(weights, folder, sources):
    """Means over the sources, which weigh alike, and then over simulations with new seeds."""
    jobs = [
        (weights[one.fold], folder, one, corpus.SCORED_DRAWS, corpus.SCORING_SEED)
        for one in sources
    ]
    real = pd.DataFrame(gathered(scoring.real, jobs))
    jobs = [
        (weights[None], name, SCORED_SIMULATIONS, corpus.SCORING_SEED) for name in scoring.SIMULATED
    ]
    simulated = pd.DataFrame(gathered(scoring.simulated, jobs))
    parts = {"all real cases": real, "clear cases": real[real.clear]}
    parts |= {f"clear, {design}": part for design, part in real[real.clear].groupby("design")}
    rows = {
        name: part.drop(columns=["design", "clear"]).groupby("source").mean().mean()
        for name, part in parts.items()
    }
    return pd.concat([pd.DataFrame(rows).T, simulated.groupby("design", sort=False).mean()])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--corpus", type=Path, required=True)
    folder = parser.parse_args().corpus
    sources = [source for _, source in corpus.sources(folder).iterrows()]
    weights = fits(network.Pool(all_examples(folder, sources)))
    np.savez_compressed(WEIGHTS, **weights[None])
    credits = corpus.sources(folder)[["name", "field", "credit", "licence", "repo"]]
    credits.to_csv(ROOT / "docs" / "training_sources.csv", index=False)
    print(table(weights, folder, sources).round(3).to_string())
