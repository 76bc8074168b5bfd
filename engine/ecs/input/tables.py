"""Checks that the TOML files of this package share."""

from collections.abc import Collection
from typing import Any

from engine.errors import EngineError, require, suggest


def keyed(table: Any, allowed: Collection[str], what: str) -> dict[str, Any]:
    """The table with its keys in lower case, all of which must be allowed."""
    require(isinstance(table, dict), f"{what} must be a table of {', '.join(allowed)}, not {table!r}")
    folded = {key.lower(): value for key, value in table.items()}
    require(len(folded) == len(table), f"{what} has a key twice, in different letter cases")
    for key in folded:
        if key not in allowed:
            raise EngineError(f"{what} has no {key!r}{suggest(key, allowed)}")
    return folded
