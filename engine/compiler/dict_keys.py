"""Finding a key among a dict's keys, which are known at compile time."""

import operator
from collections.abc import Sequence
from functools import partial

import numpy as np

from engine.compiler import numbers
from engine.compiler.code import FALSE, TRUE, Reg, whole
from engine.compiler.comparisons import are_same
from engine.compiler.phi import as_number, look_up, split_eithers
from engine.compiler.translation import Translation
from engine.compiler.values import NONE, Choice, Const, Either, Maybe, Number, PythonObject, Value, lift

MISSING = -1
_MOST_COMPARED = 8
"""With more keys than this, looking a whole number up in a table is quicker than comparing it with each."""
_LONGEST_TABLE = 4096


def key_position(builder: Translation, keys: Sequence[PythonObject], key: Value) -> Reg:
    """Its position among the keys, or MISSING. That is a constant if it is known at compile time."""
    positions = {candidate: position for position, candidate in enumerate(keys)}
    match key:
        case Const(constant):
            return whole(positions.get(constant, MISSING))
        case Choice(index, options):
            return look_up(builder, index, [whole(positions.get(option, MISSING)) for option in options])
        case Maybe(is_present, inner, is_entity=False):
            if_none = key_position(builder, keys, NONE)
            return builder.select(is_present, key_position(builder, keys, inner), if_none)
        case Either():
            found = split_eithers(builder, [key], partial(_position_as_number, builder, keys))
            return as_number(builder, found).reg
        case Number(reg, cls) if numbers.is_integer(cls) and _are_close_integers(keys):
            lowest = int(min(keys))
            table = [whole(positions.get(number, MISSING)) for number in range(lowest - 1, max(keys) + 1)]
            return look_up(builder, builder.op("sub", reg, lowest - 1), table)
    return key.position_among(builder, tuple(keys)) or _position_by_comparing(builder, keys, key)


def _position_as_number(builder: Translation, keys: Sequence[PythonObject], key: Value) -> Value:
    return Number(key_position(builder, keys, key), int)


def _are_close_integers(keys: Sequence[PythonObject]) -> bool:
    if len(keys) <= _MOST_COMPARED or not all(isinstance(key, int | np.integer) for key in keys):
        return False
    return int(max(keys)) - int(min(keys)) < _LONGEST_TABLE


def _position_by_comparing(builder: Translation, keys: Sequence[PythonObject], key: Value) -> Reg:
    found = whole(MISSING)
    for position, candidate in enumerate(keys):
        is_match = are_same(builder, operator.eq, key, lift(candidate))
        if is_match == TRUE:
            return whole(position)
        if is_match != FALSE:
            found = builder.select(is_match, whole(position), found)
    return found
