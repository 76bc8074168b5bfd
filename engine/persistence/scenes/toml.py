"""The values of a TOML file: their types, finding their keys in any letter case, and their text."""

import datetime
import json
import math
import re
from collections.abc import Collection
from typing import TypeAlias

import numpy as np

from engine.errors import EngineError, suggest

TomlValue: TypeAlias = (
    str | bool | int | float | datetime.date | datetime.time | list["TomlValue"] | dict[str, "TomlValue"]
)
"""TOML has no null, so wherever a value may be None, that means that it is absent."""
TomlTable: TypeAlias = dict[str, TomlValue]
KeyPath: TypeAlias = tuple[str, ...]
"""The keys that lead from the top of a document to a value."""

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_LISTS_OF_ROWS = ("cells", "points", "paints")
_NUMBER_TYPES = (int, float, np.floating)


def same_value(one: object, other: object) -> bool:
    """Whether two values of a file load alike. `==` would take false for 0, and -0.0 for 0.0."""
    if one != other:
        return False
    if isinstance(one, dict) and isinstance(other, dict):
        return all(same_value(item, other[key]) for key, item in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return all(map(same_value, one, other))
    if isinstance(one, bool) != isinstance(other, bool):
        return False
    if one == 0 and isinstance(one, _NUMBER_TYPES) and isinstance(other, _NUMBER_TYPES):
        return math.copysign(1, one) == math.copysign(1, other)
    return True


def common_ends(one: list[TomlValue], other: list[TomlValue]) -> tuple[int, int]:
    """How many items two lists share at their start, and how many of the others at their end."""
    shortest = min(len(one), len(other))
    first = 0
    while first < shortest and same_value(one[first], other[first]):
        first += 1
    last = 0
    while first + last < shortest and same_value(one[-1 - last], other[-1 - last]):
        last += 1
    return first, last


def key_in(keys: Collection[str], name: str) -> str:
    """The key as it was typed, in any letter case, or `name` if it isn't there."""
    if name in keys:
        return name
    folded = name.casefold()
    for key in keys:
        if key.casefold() == folded:
            return key
    return name


def item_key(index: int) -> str:
    """What stands for an item of a list in a KeyPath."""
    return f"[{index}]"


def match_choice(name: str, choices: Collection[str], complaint: str) -> str:
    """The choice that `name` means, in any letter case. If none does, the error starts with `complaint`."""
    choice = key_in(choices, name)
    if choice not in choices:
        raise EngineError(f"{complaint} {name!r}{suggest(name, choices)}")
    return choice


def table_or_empty(value: TomlValue | None) -> TomlTable:
    """The value itself if it is a table, or else a new and empty one."""
    return value if isinstance(value, dict) else {}


def toml_key(key: str) -> str:
    """A key's text, in quotes if it needs them."""
    return key if _BARE_KEY.fullmatch(key) else toml_value(key)


def has_a_line_for_each_row(value: TomlValue, key: str) -> bool:
    """A grid's cells, a curve's points and a terrain's paints are written so, to keep diffs small."""
    if key.lower() not in _LISTS_OF_ROWS or not isinstance(value, list) or not value:
        return False
    return isinstance(value[0], list | dict)


def toml_value(value: TomlValue, key: str = "") -> str:
    """The text of a key's value. tomlkit takes a hundred times as long over a large scene."""
    if isinstance(value, list) and has_a_line_for_each_row(value, key):
        return "[\n" + "".join(f"  {toml_value(row)},\n" for row in value) + "]"
    if isinstance(value, dict):
        return inline_table([f"{toml_key(key)} = {toml_value(item, key)}" for key, item in value.items()])
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    if isinstance(value, datetime.date):
        return value.isoformat()
    # TOML's strings are JSON's, except that the delete character must be escaped too.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def inline_table(pairs: list[str]) -> str:
    """The text of a table, from that of each `key = value`."""
    if not pairs:
        return "{}"
    return "{ " + ", ".join(pairs) + " }"
