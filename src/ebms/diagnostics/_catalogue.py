"""Every finding: its code, the class of its warning, its message and its remedy."""

from typing import NamedTuple

NO_ACTION = "No action is needed if you expected this."


class Entry(NamedTuple):
    category: str | None  # the name of a warning class, or None for a note
    message: str  # a format string
    remedy: str


ABOUT_DATA = {
    "zero_eigenvalues": Entry(
        "InfluenceWarning",
        "{count} eigenvalue(s) are zero. Copies or totals behind them can count as components, "
        "and a list padded with zeros hides the noise.",
        "Use select or select_from_covariance, which can tell.",
    ),
    "maybe_truncated": Entry(
        "RangeWarning",
        "The eigenvalues do not end as noise does, so the list may be cut off.",
        "Pass n_features; and if these are only the leading eigenvalues, total_variance too.",
    ),
    "too_few_eigenvalues": Entry(
        "RangeWarning",
        "The {count} leading eigenvalues do not clearly reach the noise, so more components may "
        "lie beyond them.",
        "Treat the answer as a lower bound. Give more eigenvalues, or select on fewer rows or "
        "columns, where all are computed.",
    ),
    "missing_code": Entry(
        "InfluenceWarning",
        "The value {value} lies apart from all others in {which}, like a code for a missing value.",
        "If it is one, list it in na_values, with missing='drop' or missing='impute'.",
    ),
    "isolated_zeros": Entry(
        "InfluenceWarning",
        "Exact zeros lie far below all other values in {which}, as when zero stands for an "
        "undetected value among logarithms.",
        "If so, keep the columns that have no zero, or pass na_values=[0] with missing='impute'.",
    ),
    "straight_lining": Entry(
        "InfluenceWarning",
        "{share:.0%} of the rows give the same answer to every item, although some items run "
        "against others. Such careless answers can add a component.",
        "Leave out the rows whose answers are all equal, and compare.",
    ),
    "covariance_repaired": Entry(
        "NoiseWarning",
        "The matrix was slightly indefinite (as correlations, it had the eigenvalue {value:.2g}) "
        "and was repaired; no correlation changed by more than {change:.2g}.",
        "Use more digits, or ebms.select with missing='impute' in place of pairwise deletion.",
    ),
    "dependence_in_covariance": Entry(
        "InfluenceWarning",
        "The matrix has rank {rank}, less than its rows should give. Some may be repeated, which "
        "can mimic components.",
        "Check n_samples, or use ebms.select, which sets repeated rows aside.",
    ),
    "tied_eigenvalues": Entry(
        "NoiseWarning",
        "The last {count} eigenvalues are equal, which no sample gives. If the matrix was shrunk "
        "or given a ridge, its real noise is counted as components.",
        "Pass the matrix as it was before that.",
    ),
    "noise_variance_conflict": Entry(
        "NoiseWarning",
        "The data suggest a noise variance {direction} than the one given, which {effect} "
        "components.",
        "Check that noise_variance is a variance in the units of X, and compare with the result "
        "without it.",
    ),
    "ambiguous_rank": Entry(
        "GapWarning",
        "The data have exact rank {rank}. They could be free of noise, with that count, or "
        "noisy with redundant rows or columns; the numbers cannot tell.",
        "If some are copies or combinations of others, remove them; if none is, use the rank.",
    ),
    "rare_answers": Entry(
        "SampleSizeWarning",
        "Most items are so lopsided that few rows give the rare answer to two of them, which "
        "biases polychoric correlations and can add a component.",
        "Merge or drop the rarest items, or compare with noise='unequal'.",
    ),
    "mostly_missing": Entry(
        "SampleSizeWarning",
        "With {share:.0%} of the cells missing, components can be lost or mimicked.",
        "Leave out the emptiest rows and columns, and compare.",
    ),
    "set_aside": Entry(None, "Set aside as {reason}: {which}.", NO_ACTION),
    "constraints": Entry(
        None,
        "The {side} obey {count} exact linear constraint(s), such as a constant sum; those "
        "directions were not counted.",
        NO_ACTION,
    ),
    "noise_free": Entry(
        None,
        "The data have rank {rank} to within their own precision: there is no noise.",
        "If they were reconstructed from a fit, use the original data.",
    ),
    "lost_rank": Entry(
        None,
        "The data have rank {rank}, as after interpolation or projection. Signal and noise were "
        "told apart within that rank.",
        "If you know that they hold no noise, the count is the rank.",
    ),
    "missing_dropped": Entry(None, "Left out for missing values: {which}.", NO_ACTION),
    "missing_imputed": Entry(
        None,
        "Missing cells were imputed: {count:,}, or {share:.1%} of all.",
        "This assumes that they are missing at random.",
    ),
    "weightless_rows": Entry(None, "Left out for a weight of 0: {which}.", NO_ACTION),
    "weighted": Entry(
        None,
        "The weights were taken as {kind}, with the sampling error of {size:,} independent rows.",
        "Use weight_kind to say which kind they are.",
    ),
    "weights_not_counted": Entry(
        None,
        "The weights were taken as {kind} and define the eigenvalues. The heaviest of {size:,} "
        "effective rows would pass for components, so the largest weights were cut for counting.",
        NO_ACTION,
    ),
    "one_triangle": Entry(None, "The {which} triangle was copied to the other.", NO_ACTION),
    "tail_completed": Entry(
        None,
        "Only the first {count} eigenvalues were measured. The others follow a noise law fitted "
        "to those and to the total variance.",
        NO_ACTION,
    ),
}


ABOUT_ANSWER = {
    "edge_of_range": Entry(
        "RangeWarning",
        "The answer, {d}, is bounded by an end of the candidates; the truth may lie beyond it.",
        "Widen min_components and max_components if you set them; otherwise the data have too "
        "few rows or columns to show their noise.",
    ),
    "edge_of_phi_grid": Entry(
        "RangeWarning",
        "The given phi does not cover the values at which the evidence has a plausible peak.",
        "Give a wider grid, or leave phi=None.",
    ),
    "prior_conflict": Entry(
        "RangeWarning",
        "The prior overrules the data, which give the answer a probability below 0.01.",
        "Compare with the result for prior=None.",
    ),
    "no_clear_gap": Entry(
        None,
        "No count has a probability of two thirds.",
        "Report the 95% set rather than one number.",
    ),
    "short_floor": Entry(
        "GapWarning",
        "Only {left} eigenvalues lie below the {d} components. They may be the noise, or a few "
        "relations that nearly hold; the eigenvalues cannot tell.",
        "If some columns nearly repeat or add up others, leave those out and count again.",
    ),
    "no_two_phase_curve": Entry(
        "GapWarning",
        "No evidence curve rises faster than it falls, so the paper's screen on phi was skipped.",
        "Use the default, rule='guarded'.",
    ),
    "noise_unmodelled": Entry(
        "NoiseWarning",
        "This rule assumes that white noise follows the components, and here it does not.",
        "Compare with the default, rule='guarded', which allows for that.",
    ),
    "unequal_noise": Entry(
        "NoiseWarning",
        "The columns' noise variances differ, by about {spread:.0%} of their mean.",
        "Compare with the result for noise='unequal'.",
    ),
    "different_scales": Entry(
        "NoiseWarning",
        "The columns' standard deviations differ by a factor of {ratio:.3g}, so a PCA of the "
        "unscaled data follows the largest.",
        "Use scale=True if the columns have different units.",
    ),
    "influential_row": Entry(
        "InfluenceWarning",
        "A component rests on {which}, alone or with very few others (leverage {leverage:.2f}).",
        "Check that row for errors, and compare with the result without it.",
    ),
    "small_group": Entry(
        "InfluenceWarning",
        "A component rests on about {members:.0f} similar cases, such as a family or a batch. "
        "Among them is {which}.",
        "If those are not what you are counting, keep one of each such group.",
    ),
    "heywood_case": Entry(
        "InfluenceWarning",
        "A Heywood case: the factors leave {which} no variance of its own.",
        "Try fewer factors, or leave out an item that nearly repeats another.",
    ),
    "influential_column": Entry(
        "InfluenceWarning",
        "A component rests on {which} alone (leverage {leverage:.2f}).",
        "If that column is only noisier or in other units, use noise='unequal' or scale=True.",
    ),
    "few_rows": Entry(
        "SampleSizeWarning",
        "{n} rows are too few to tell {d} component(s) from noise reliably.",
        "Treat the answer as a lower bound, or collect more rows.",
    ),
    "limits_extrapolated": Entry(
        "SampleSizeWarning",
        "The rows of the fit are worth about {worth:.0f} independent ones, and this level needs "
        "{needed:.0f}. So the limits are extrapolated, and may be far off.",
        "Lower the level, or fit more rows, over more time or batches.",
    ),
    "replicated_rows": Entry(
        "NoiseWarning",
        "Rows of the fit that lie apart share their noise, as replicates do. The limits are then "
        "too tight for rows of a new sample or batch.",
        "Pass groups=, with the sample or batch of each row.",
    ),
    "many_far_rows": Entry(
        "InfluenceWarning",
        "{share:.1%} of the fit's rows lie far from the rest, and were left out of the limits. "
        "New rows like them are flagged.",
        "If they are ordinary, pass robust=False.",
    ),
    "far_rows": Entry(
        None, "{share:.2%} of the fit's rows lie far out, and set no limits.", NO_ACTION
    ),
    "wandering_series": Entry(
        "NoiseWarning",
        "Even what remains wanders from row to row (lag-1 correlation {correlation:.2f}). Random "
        "walks and trends then form components, though they have nothing in common.",
        "If the rows are a time series, difference each column until it is stationary.",
    ),
    "serial_dependence": Entry(
        None,
        "What remains is correlated from one row to the next (lag-1 correlation "
        "{correlation:.2f}).",
        "If the rows are a time series, noise='neighbours' filters that out.",
    ),
}

# These put the major count in doubt, but not the data or a given number of their components.
ABOUT_COUNT = frozenset(
    {
        "edge_of_range", "edge_of_phi_grid", "prior_conflict", "no_clear_gap", "no_two_phase_curve",
        "noise_unmodelled", "few_rows", "too_few_eigenvalues", "ambiguous_rank", "short_floor",
    }
)  # fmt: skip
