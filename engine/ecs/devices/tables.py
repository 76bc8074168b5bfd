"""Checks that the TOML files of this package share."""

from collections.abc import Collection
from typing import Any, TypeAlias

from engine.errors import EngineError, require, suggest

TomlTable: TypeAlias = dict[str, Any]
"""A table as a file gave it. Its values have yet to be checked."""


def checked_table(table: object, allowed: Collection[str], what: str) -> TomlTable:
    """The table with its keys in lower case, all of which must be allowed. `what` names it in errors."""
    if not isinstance(table, dict):
        raise EngineError(f"{what} must be a table of {', '.join(allowed)}, not {table!r}")
    folded = {key.lower(): value for key, value in table.items()}
    require(len(folded) == len(table), f"{what} has a key twice, in different letter cases")
    for key in folded:
        if key not in allowed:
            raise EngineError(f"{what} has no {key!r}{suggest(key, allowed)}")
    return folded
