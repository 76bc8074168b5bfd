"""Reading and changing a scene's nested TOML tables. Keys match in any letter case, as they do in a load.

No table is ever changed in place. So revisions can share tables, and `is` tells which ones an edit touched.
"""

from typing import Any, TypeAlias

from engine.persistence.scenes.toml import KeyPath, key_in

RawValue: TypeAlias = Any
"""A value as the file has it, which may be of any of TOML's types, or else ABSENT."""
RawTable: TypeAlias = dict[str, RawValue]

ABSENT: RawValue = object()
"""Stands for the value of a key that isn't there. Writing it removes the key."""


def value_at(table: RawValue, keys: KeyPath) -> RawValue:
    """The value at the end of a path of keys, or ABSENT."""
    value = table
    for key in keys:
        if not isinstance(value, dict):
            return ABSENT
        value = value.get(key_in(value, key), ABSENT)
    return value


def with_value(table: RawTable, keys: KeyPath, value: RawValue, *, keep_empty: bool = False) -> RawTable:
    """A copy of a table with one value set or removed. A key that was there keeps its spelling and place.

    A table that a removal leaves empty is removed too, unless `keep_empty`.
    """
    key = key_in(table, keys[0])
    if len(keys) > 1:
        inner = table.get(key)
        if not isinstance(inner, dict):
            if value is ABSENT:
                return table
            inner = {}
        value = with_value(inner, keys[1:], value, keep_empty=keep_empty)
        if not value and not keep_empty:
            value = ABSENT
    copy = dict(table)
    if value is ABSENT:
        copy.pop(key, None)
    else:
        copy[key] = value
    return copy


def without(table: RawTable, *keys: str) -> RawTable:
    """A copy of a table without the value at the end of a path of keys."""
    return with_value(table, keys, ABSENT)
