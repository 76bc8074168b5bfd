"""Bringing two sets of edits to one TOML document together."""

from typing import Any

from engine.errors import EngineError
from engine.persistence.scenes.toml import Keys, same

_ABSENT: Any = object()


def merged(base: Any, ours: Any, theirs: Any, keys: Keys = ()) -> Any:
    """`ours` and `theirs` were both edited from `base`. Raises where they changed one value differently."""
    if same(ours, base) or same(ours, theirs):
        return theirs
    if same(theirs, base):
        return ours
    is_new_entity = base is _ABSENT and len(keys) == 2 and keys[0].lower() == "entities"
    if is_new_entity or not (isinstance(ours, dict) and isinstance(theirs, dict)):
        raise EngineError(f"{'.'.join(keys)} has changed both in the file and in the world")
    before = base if isinstance(base, dict) else {}
    table = {}
    for key in theirs | ours:
        value = merged(
            before.get(key, _ABSENT), ours.get(key, _ABSENT), theirs.get(key, _ABSENT), (*keys, key)
        )
        if value is not _ABSENT:
            table[key] = value
    return table
