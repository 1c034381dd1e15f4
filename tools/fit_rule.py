"""Fit every constant of the default rule, and score it on cases left out of the fit.

    python tools/fit_rule.py [--real FOLDER] [--write] [--folds]

The constants maximise the log posterior of the true counts, on the simulations of benchmarks/ and
on real data of known rank. FOLDER has CSV files and an index.csv with the columns name, file,
field, kind ("data" or "correlation"), n, scale, truth_low and truth_high. The search starts from
the current constants, which also decide the noise models that are tried on each case.
"""

import argparse
import re
import sys
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "benchmarks"))

from fields import FIELDS, filtered_spectra  # noqa: E402
from scenarios import FAMILIES, log_uniform, tiered  # noqa: E402

from ebms import _core  # noqa: E402
from ebms._api.without_rows import prepare_covariance  # noqa: E402
from ebms._inputs.table import as_table  # noqa: E402
from ebms._pipeline import noise_choice  # noqa: E402
from ebms._pipeline.fit import rescaled_nodes  # noqa: E402
from ebms._pipeline.prepare import prepare  # noqa: E402
from ebms._rules import constants, guarded, tiers, views  # noqa: E402
from ebms._rules.rule import credible  # noqa: E402
from ebms._settings import Settings  # noqa: E402
from ebms.simulate import spiked  # noqa: E402

DRAWS = {"paper": 450, "white": 600, "coloured": 600, "crowded": 300, "steep": 400, "tiered": 300}
DRAWS |= {"fading": 200, "uneven": 500, "linked": 150, "understated": 120}
DRAWS |= dict.fromkeys(FIELDS, 400) | {"counts": 120, "biwhitened": 400}
DRAWS |= {"small": 600, "filtered": 150}
DESIGNS = FAMILIES | FIELDS | {"biwhitened": FIELDS["counts"], "filtered": filtered_spectra}
SUBSAMPLES, REAL_WEIGHT = 5, 6  # of each real set, and the weight of it and of each of them
NAMES = [*constants.Tiers._fields, *constants.Views._fields]
SIGNED = {"rise", "crowding", "correlation", "correlation_white", "major_shrink", "minor_rise"}
SIGNED |= {"each_white", "rise_white", "crowding_white", "minor_fall", *constants.Views._fields}
IS_SIGNED = np.isin(NAMES, list(SIGNED))
FREE = np.array([name not in ("certainty", "mistaken") for name in NAMES])
PRIOR_PRECISION = 1 / 3**2  # on each constant, or its log if it must be positive
PATCH_WEIGHT = 4  # the one design whose components fade through the limit of detection
AS_GIVEN = 0.15
MISLABELLED = -7.0  # the least log posterior that one case can cost


class Case(NamedTuple):
    group: str
    name: str
    low: int
    high: int
    detectable: int | None
    weights: tuple[float, float]  # of the two counts
    tried: list  # the spectra under each noise model
    views: dict
    nodes: object


def case(group, data, low, high, detectable=None, weights=(1, 0.15), name=""):
    tried = noise_choice.candidates(noise_choice.as_given(data.spectrum))
    if group == "biwhitened":
        tried = noise_choice.analyse(data.spectrum, "counts", scale=False)
    seen = noise_choice.views_of(tried) if len(tried) > 1 else {}
    shown = noise_choice.weighed(tried)[0]
    nodes = shown.spectra, rescaled_nodes(shown.spectrum, "guarded")
    spectra = [analysis.spectra for analysis in tried]
    return Case(group, name, low, high, detectable, weights, spectra, seen, nodes)


def prepared(X, **options):
    return prepare(as_table(X), Settings(**options))


def simulated(seed, share=1.0):
    for index, (group, draws) in enumerate(DRAWS.items()):
        rng = np.random.default_rng([seed, index])
        for _ in range(int(share * draws)):
            if group == "tiered":  # over white noise, nothing says which components are minor
                X, d, t = tiered(rng)
                yield case(group, prepared(X), d, d, t, (0.15, 0.5))
                continue
            if group == "understated":  # a covariance matrix from more rows than it is said to be
                p, d = int(log_uniform(rng, 15, 120)), int(rng.integers(6))
                n, spikes = int(p * log_uniform(rng, 1.2, 10)), log_uniform(rng, 4, 100, d)
                X = spiked(int(n * log_uniform(rng, 1.1, 10)), p, spikes, seed=rng)
                yield case(group, prepare_covariance(np.cov(X.T), n, Settings())[0], d, d, d)
                continue
            X, d, *options = DESIGNS[group](rng)
            is_white = group in ("paper", "white", "crowded", "small", "steep", "patches")
            weights = (PATCH_WEIGHT if group == "patches" else 1, 0.15)
            yield case(group, prepared(X, **dict(*options)), d, d, d if is_white else None, weights)


def real(folder):
    """Each set, and subsamples that give it other sizes. Only the whole set keeps its name."""
    rng = np.random.default_rng(0)
    for row in pd.read_csv(folder / "index.csv").itertuples():
        X = pd.read_csv(folder / row.file).dropna().to_numpy(float)
        for copy in range(SUBSAMPLES + 1):
            if row.kind == "correlation":
                n = int(min(row.n, 3000) * rng.uniform(0.6, 2)) if copy else row.n
                drawn = rng.multivariate_normal(np.zeros(len(X)), X, 3 * n)
                data = prepare_covariance(np.corrcoef(drawn.T) if copy else X, n, Settings())[0]
            else:
                rows, columns = (
                    np.sort(rng.permutation(size)[: int(size * rng.uniform(0.45, 0.95))])
                    if copy and size > least
                    else np.arange(size)
                    for size, least in zip(X.shape, (20, 60), strict=True)
                )
                part = X[np.ix_(rows, columns)]
                if copy == SUBSAMPLES and len(X) > 5 * X.shape[1]:  # a study ten times as large
                    part = X[rng.integers(len(X), size=10 * len(X))]
                    part = part + 0.02 * rng.permutation(part)
                data = prepared(part, scale=bool(row.scale))
            truth, name = (row.truth_low, row.truth_high), "" if copy else row.name
            yield case(f"real {row.field}", data, *truth, weights=(REAL_WEIGHT, 0), name=name)


def natural(points):
    return np.where(IS_SIGNED, points, np.exp(points * ~IS_SIGNED))


def readings(case, values):
    """The average and the first, with a line for each row of `values`."""
    split = len(constants.Tiers._fields)
    table = np.ascontiguousarray(values[:, :split])
    found = [tiers.weigh(spectra, table) for spectra in case.tried]
    if not case.views:
        return found[0], found[0]
    seen = zip(case.views.items(), found, strict=True)
    seen = {name: view._replace(table=one.table) for (name, view), one in seen}
    return views.averaged(seen, constants.Views(*values[:, split:].T))[0], found[0]


def merit(case, values):
    """The reading of the data as they are counts a little too, as it serves noise="equal"."""
    found, as_given = readings(case, values)
    share = AS_GIVEN if case.views else 0
    total = case.weights[0] * (1 - share) * log_right(case, found.log_major)
    total += case.weights[0] * share * log_right(case, as_given.log_major)
    if case.detectable is not None:
        right = found.detectable_posterior[:, case.detectable]
        total += case.weights[1] * np.log(right + np.exp(MISLABELLED))
    return total


def fit(cases, point, rounds):
    """By the method of Berndt, Hall, Hall and Hausman, with Marquardt's damping."""
    # The constants of the noise law come last, as the core recomputes it where they change.
    order = sorted(np.flatnonzero(FREE), key=lambda j: NAMES[j].startswith("roughness"))
    moves = np.eye(len(NAMES))[order]
    step = np.array([0.05 if NAMES[j].startswith("roughness") else 1e-4 for j in order])
    weights = np.array([max(case.weights[0], 1) for case in cases])

    def penalty(points):
        return PRIOR_PRECISION * (points[..., FREE] ** 2).sum(axis=-1) / 2

    last = np.zeros(len(order))
    for _ in range(rounds):
        values = natural(np.vstack([point, point + step[:, None] * moves]))
        merits = np.array([merit(case, values) for case in cases])
        slopes = (merits[:, 1:] - merits[:, :1]) / step
        slope = slopes.sum(axis=0) - PRIOR_PRECISION * point[order]
        curvature = (slopes / weights[:, None]).T @ slopes
        steps = [
            np.linalg.solve(curvature + (PRIOR_PRECISION + damping) * np.eye(len(order)), slope)
            for damping in (0, 1, 6, 50, 1000)
        ]
        longer = [2 * steps[0], 2 * steps[1], 2 * steps[2], 4 * steps[1], 2 * steps[1] + last]
        trials = point + np.array([0 * slope, *steps, *longer]) @ moves
        totals = sum(merit(case, natural(trials)) for case in cases) - penalty(trials)
        point, last = trials[np.nanargmax(totals)], moves @ (trials[np.nanargmax(totals)] - point)
        print(f"log posterior {np.nanmax(totals):.1f}", file=sys.stderr, flush=True)
        if np.nanmax(totals) < totals[0] + 0.3:
            break
    return point


def with_evidence(case, point):
    """The log posterior of d, as a function of the power on the paper's evidence."""
    log_major = readings(case, natural(point[None]))[0].log_major
    leading = log_major > log_major.max() - guarded.PLAUSIBLE
    (values, dof, p, *_), (table, counts) = case.nodes
    last = values.shape[1] - 1
    arguments = leading.view(np.uint8), False, 0, last, None, guarded.SPACING
    mass = _core.choose(values, dof, p, table, counts, *arguments)[0][:, 1]
    if leading.sum() == 1:
        return lambda power: log_major[0]
    return lambda power: (
        log_major + np.log(guarded.evidence_factor(log_major, leading, mass, power))
    )[0]


def log_right(case, log_major):
    return np.log(np.exp(log_major[..., case.low : case.high + 1]).sum(-1) + np.exp(MISLABELLED))


def fit_power(cases, point):
    curves = [(case, with_evidence(case, point)) for case in cases]
    return minimize_scalar(
        lambda power: -sum(c.weights[0] * log_right(c, curve(power)) for c, curve in curves),
        bounds=(0, 2),
        options={"xatol": 0.01},
    ).x


def scores(cases, point, power):
    rows = []
    for case in cases:
        curve, found = with_evidence(case, point), readings(case, natural(point[None]))[0]
        posterior, truth = np.exp(curve(power)), slice(case.low, case.high + 1)
        d, inside = posterior.argmax(), credible(posterior, 0.95)
        miss, t = max(case.low - d, d - case.high, 0), case.detectable
        rows.append(
            {
                "group": case.group,
                "name": case.name,
                "exact": miss == 0,
                "within one": miss <= 1,
                "claimed": posterior.max(),
                "covered": inside[truth].any(),
                "set size": inside.sum(),
                "exact t": np.nan if t is None else found.detectable[0] == t,
                "covered t": np.nan
                if t is None
                else credible(found.detectable_posterior[0], 0.95)[t],
                "no evidence": case.low <= curve(0).argmax() <= case.high,
                "its gain": log_right(case, curve(power)) - log_right(case, curve(0)),
            }
        )
    return pd.DataFrame(rows).set_index(["group", "name"]).astype(float)


def show(title, table):
    by_group = table.groupby("group", sort=False).mean()
    by_group.loc["all"] = table.mean()
    print(f"\n{title}\n{by_group.round(3).to_string()}", flush=True)


def write(values):
    path = ROOT / "src/ebms/_rules/constants.py"
    text = path.read_text()
    for name, value in values.items():
        text = re.sub(rf"(?m)^(    {name}: float = )\S+", rf"\g<1>{float(f'{value:.3g}'):g}", text)
    path.write_text(text)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--real", type=Path, metavar="FOLDER")
    parser.add_argument("--write", action="store_true", help="update _rules/constants.py")
    parser.add_argument("--folds", action="store_true", help="refit without each field in turn")
    parser.add_argument("--rounds", type=int, default=25)
    options = parser.parse_args()
    cases = [*simulated(seed=1), *(real(options.real) if options.real else ())]
    start = np.array([*constants.TIERS, *constants.VIEWS])
    point = fit(cases, np.where(IS_SIGNED, start, np.log(abs(start))), options.rounds)
    power = fit_power(cases, point)
    if options.write:
        write(dict(zip(NAMES, natural(point), strict=True)) | {"power": power})
    fresh = list(simulated(seed=2, share=0.5))
    show("Fresh simulations", scores(fresh, point, power))
    whole = [case for case in cases if case.name]
    if whole:
        show("Real sets, in the fit", scores(whole, point, power))
    if options.folds:
        left_out = []
        for group in [*dict.fromkeys(case.group for case in whole), *FIELDS]:
            refitted = fit([case for case in cases if case.group != group], point, 3)
            left_out.append(scores([c for c in whole + fresh if c.group == group], refitted, power))
        table = pd.concat(left_out)
        is_real = table.index.get_level_values("name") != ""
        show("Real sets, each field left out of the fit", table[is_real])
        show("Simulated fields, each left out of the fit", table[~is_real])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
