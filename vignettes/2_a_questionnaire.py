"""
A questionnaire
===============

From a file of answers to the tables of a factor analysis. The data are the answers of 2,000 adults
to 18 questions on mood, disability and medication, from the US National Health and Nutrition
Examination Survey of 2017 to 2018 (National Center for Health Statistics; public domain).
"""

# %%
# The file
# --------
# Some questions take yes or no and others a rating, and a few people left a question out.
import warnings
from importlib.resources import files

import numpy as np

import ebms

warnings.simplefilter("ignore", ebms.EbmsWarning)  # the summaries show them

answers = ebms.read(files("ebms.datasets") / "health_survey.csv")
age = answers.pop("age")
assert 0 < answers.isna().any(axis=1).mean() < 0.05
answers.iloc[:5, ::3]

# %%
# The factors
# -----------
# Low mood and disability are likely to go together, which calls for an oblique rotation. The
# summary ends with the fit of each count that the data leave open.
fit = ebms.factors(answers, missing="impute").rotate("oblimin")
assert fit.n_factors == 3
fit.summary()

# %%
# The nine questions of the PHQ-9 depression scale share one factor. Difficulty in walking, dressing
# and doing errands make another, and the two questions on medication the third. All three are
# positively correlated. Hearing and sight have little in common with the rest. A fourth factor
# would fit only a little better.
home = fit.loadings.abs().idxmax(axis=1)
groups = home.iloc[:9], home["hard_to_walk":"hard_to_do_errands"], home.filter(like="medication")
assert [group.nunique() for group in groups] == [1, 1, 1]
assert len({group.iloc[0] for group in groups}) == 3
assert (fit.factor_correlations > 0).all(axis=None)
assert set(fit.communalities.nsmallest(2).index) == {"hard_to_hear", "hard_to_see"}
assert 0 < fit.rmsea - fit.fit_table().rmsea[4] < 0.01
fit.plot()

# %%
# Would another sample agree?
# ---------------------------
# The bootstrap repeats the whole analysis, rotation included. All three factors come back, with a
# congruence above 0.95.
stability = fit.stability(resamples=100, seed=0, progress=False)
assert np.median(stability.congruence, axis=0).min() > 0.95
stability.summary()

# %%
# Use the scores
# --------------
# Everyone has scores, also those who left a question out. Disability rises with age, and low mood
# hardly does.
with_age = fit.scores.corrwith(age)
assert with_age[home["hard_to_walk"]] > 0.2 > 0.1 > abs(with_age[home["feeling_down"]])
with_age.round(2)

# %%
# The tables for the paper
# ------------------------
# ``ebms FILE --factors --missing impute --rotate oblimin --loadings table.xlsx`` saves them as one
# workbook. In Python they are pandas frames.
fit.to_frame().round(2)

# %%
fit.fit_table().round(3)
