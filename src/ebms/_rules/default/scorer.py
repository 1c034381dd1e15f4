"""An average of small networks scores every count alike. tools/train_rule.py fits them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from ..._base.typing import Floats
from .features import Part

Weights = Mapping[str, Floats]


@cache
def weights() -> Weights:
    """The first layer has the members side by side, and then two units that skip the others."""
    with (files(__package__) / "weights.npz").open("rb") as file, np.load(file) as stored:
        return {name: stored[name].astype(float) for name in stored.files}


def scores(parts: Sequence[Part]) -> Floats:
    """For the major count, and for the detectable one: (2, B, counts)."""
    w, (_, stack, counts) = weights(), parts[0].table.shape
    sums = [np.tensordot(table, w["first"][span], (0, 0)) for span, _, table in parts]
    for (_, items, table), more in zip(parts[1:], sums[1:], strict=True):
        sums[0][items, : table.shape[2]] += more
    first = sums[0].reshape(stack * counts, -1)
    found, width = first[:, -2:].copy(), w["second"].shape[1]
    first += w["first_bias"]
    np.maximum(first, 0, out=first)
    for member, (second, bias, last) in enumerate(
        zip(w["second"], w["second_bias"], w["last"], strict=True)
    ):
        hidden = first[:, member * width :][:, :width] @ second
        hidden += bias
        found += np.maximum(hidden, 0, out=hidden) @ last
    return found.T.reshape(2, stack, counts).copy()
