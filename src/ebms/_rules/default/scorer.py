"""An average of small networks scores every count alike. tools/train_rule.py fits them."""

from __future__ import annotations

from functools import cache
from importlib.resources import files

import numpy as np

from ... import _core
from ..._base.typing import Floats
from .features import Part


@cache
def weights() -> dict[str, Floats]:
    """A count's features x get the scores x @ direct, plus for each member m

    last[m] @ relu(relu(x @ first + first_bias)[its units] @ second[m] + second_bias[m]).
    """
    with (files(__package__) / "weights.npz").open("rb") as file, np.load(file) as stored:
        return {name: stored[name].astype(float, order="C") for name in stored.files}


def scores(parts: list[Part]) -> Floats:
    """For the major count, and for the detectable one: (2, B, counts)."""
    return _core.score(parts, **weights())
