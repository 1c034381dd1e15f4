"""Results as users store them: plain fields under a format version."""

from __future__ import annotations

from typing import Any

import numpy as np

# Raise it when a stored field changes, add the migration to `upgrade`, and keep a sample of
# every version in tests/data.
FORMAT_VERSION = 1


def upgrade(state: dict[str, Any]) -> dict[str, Any]:
    fields = dict(state)
    version = fields.pop("format_version", None)
    if version != FORMAT_VERSION:
        raise ValueError(
            f"This result has format_version={version!r}, and this release reads up to "
            f"{FORMAT_VERSION}: upgrade ebms, or check that ebms wrote it."
        )
    return fields


class Stored:
    """Base of the frozen results: read-only arrays and a versioned pickle."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)

    def __getstate__(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **vars(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgrade(state))
        self.__post_init__()


def to_plain(value: Any) -> Any:
    """For strict JSON, where a number that is not finite becomes null."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: to_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_plain(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value
