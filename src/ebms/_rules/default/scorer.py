"""One small network scores every count with the same weights. tools/train_rule.py fits them."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np

from ..._base.typing import Floats

Weights = Mapping[str, Floats]


@cache
def weights() -> Weights:
    with (files(__package__) / "weights.npz").open("rb") as file, np.load(file) as stored:
        return {name: stored[name].astype(float) for name in stored.files}


def scores(features: Floats) -> Floats:
    """From (..., features) to (..., 2): for the major count, and for the detectable one."""
    w, flat = weights(), features.reshape(-1, features.shape[-1])
    first = np.maximum(flat @ w["first"] + w["first_bias"], 0)
    second = np.maximum(first @ w["second"] + w["second_bias"], 0)
    return np.asarray(second @ w["last"] + flat @ w["direct"]).reshape(*features.shape[:-1], 2)


def log_posteriors(features: Floats) -> Floats:
    """From (B, counts, features) to (2, B, counts)."""
    logs = np.moveaxis(scores(features), 2, 0)
    logs = logs - logs.max(axis=2, keepdims=True)
    return np.asarray(logs - np.log(np.exp(logs).sum(axis=2, keepdims=True)))
