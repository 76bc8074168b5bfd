"""Finding one form that can hold the values which a variable has on different paths. This writes no code."""

import operator
from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import reduce

import numpy as np

from engine.compiler import numbers
from engine.compiler.code import TRUE, whole
from engine.compiler.values import (
    NONE,
    UNSET,
    Choice,
    CompileError,
    Const,
    DeferredCall,
    Either,
    Maybe,
    Method,
    Number,
    PythonObject,
    Tuple,
    Value,
    Vector,
    form,
    is_number,
)

_NUMBERS = "number"
_OBJECTS = "object"
_COLOR_SIZES = {3, 4}
"""A colour is a name or this many numbers, so one variable may hold both."""


def unify(a: Value, b: Value) -> Value:
    """A value whose form can hold either of these. Its registers mean nothing."""
    if a is b or form(a) == form(b):
        return a
    for absent in (UNSET, NONE):
        if when_present(a, absent) is not a or when_present(b, absent) is not b:
            return _unify_optional(a, b, absent)
    if choices_of(a) and choices_of(b):
        distinct = {form(option): option for option in choices_of(a) + choices_of(b)}
        return Choice(whole(0), tuple(distinct.values()))
    family = _family(a)
    options = (*alternatives(a), *alternatives(b))
    if any(map(_is_text, options)):
        sizes = {_family(option) for option in options if not _is_text(option)}
        if len(sizes) == 1 and sizes <= _COLOR_SIZES:
            return _unify_in_family(a, b)
    elif family is not None and family == _family(b):
        return _unify_in_family(a, b)
    if isinstance(a, Method) and isinstance(b, Method) and a.function is b.function:
        return _unify_alike(a, b)
    if isinstance(a, DeferredCall) and isinstance(b, DeferredCall) and behaviour(a) == behaviour(b):
        return _unify_alike(a, b)
    raise CompileError(f"is {a} on one path and {b} on another")


def loosened(value: Value) -> Value:
    """The value with its constant numbers as ordinary Numbers. In a tuple, an enum's member stays one."""
    if isinstance(value, Const) and is_number(value.value):
        return numbers.constant(value.value)
    if isinstance(value, Tuple):
        items = [item if choices_of(item) else loosened(item) for item in value.items]
        return replace(value, items=tuple(items))
    return value


def behaviour(value: Value) -> Hashable:
    """A key that is equal for the values of one family which can share an option of an Either."""
    value = _as_option(value)
    if isinstance(value, Vector):
        return Vector, form(replace(value, locked=""))
    if isinstance(value, Tuple):
        return Tuple, value.cls
    if isinstance(value, Method):
        return Method, value.function
    if isinstance(value, DeferredCall):
        return form(replace(value, arguments=())), len(value.arguments)
    return Choice if choices_of(value) else form(value)


def alternatives(value: Value) -> tuple[Value, ...]:
    """The options of an Either. Any other value is its own only alternative."""
    return value.options if isinstance(value, Either) else (value,)


def choices_of(value: Value) -> tuple[PythonObject, ...]:
    """The objects that a Choice or a Const may be. A plain number has none, since it goes in a register."""
    if isinstance(value, Choice):
        return value.options
    if isinstance(value, Const) and (not is_number(value.value) or is_enum_member(value.value)):
        return (value.value,)
    return ()


def is_enum_member(constant: object) -> bool:
    """This tells a member of an IntEnum from a plain number."""
    return hasattr(constant, "name")


def is_numeric(value: Value) -> bool:
    """Whether the value is a number on every path."""
    return _family(value) == _NUMBERS


def when_present(value: Value, absent: Const) -> Value | None:
    """What the value is where it is not `absent`. Returns None if it always is."""
    if isinstance(value, Maybe) and value.absent is absent:
        return value.inner
    return None if value is absent else value


def widest_class(classes: Iterable[type]) -> type:
    """A class of number that loses nothing of any of these."""
    return reduce(_wider_class, classes)


def _wider_class(a: type, b: type) -> type:
    if numbers.is_bool(a) and numbers.is_bool(b):
        return bool
    if not numbers.is_float(a) and not numbers.is_float(b):
        return int
    return float if numbers.result_of(operator.add, a, b) is float else np.float64


def _unify_optional(a: Value, b: Value, absent: Const) -> Maybe:
    inners = filter(None, (when_present(a, absent), when_present(b, absent)))
    is_entity = any(isinstance(value, Maybe) and value.is_entity for value in (a, b))
    return Maybe(TRUE, reduce(unify, inners), absent, is_entity)


def _family(value: Value) -> Hashable:
    """A key that is equal for the values which one variable may hold. None mixes with nothing.

    The families are numbers, objects, and the sequences of each length.
    """
    match value:
        case Either(options=options):
            return _family(options[0])
        case Vector(size=size):
            return size
        case Tuple(items):
            return len(items)
        case Method(writes_code=False) | DeferredCall(type()):
            return _OBJECTS
        case Number():
            return _NUMBERS
        case Const(constant) if is_number(constant):
            return _NUMBERS
        case Choice(options=options) if options and all(map(is_number, options)):
            return _NUMBERS
    return _OBJECTS if value.is_object else None


def _is_text(value: Value) -> bool:
    choices = choices_of(value)
    return bool(choices) and all(type(choice) is str for choice in choices)


def _as_option(value: Value) -> Value:
    """The value as an Either holds it. Only a plain constant number changes, into a Number."""
    if choices_of(value) or isinstance(value, Tuple):
        return value
    return loosened(value)


def _unify_in_family(a: Value, b: Value) -> Value:
    """An Either with an option for each behaviour, or a plain value if there is only one."""
    by_behaviour: dict[Hashable, Value] = {}
    for alternative in (*alternatives(a), *alternatives(b)):
        option = _as_option(alternative)
        key = behaviour(option)
        by_behaviour[key] = _unify_alike(by_behaviour.get(key, option), option)
    options = tuple(by_behaviour.values())
    return Either(whole(0), options) if len(options) > 1 else options[0]


def _unify_alike(a: Value, b: Value) -> Value:
    """`unify`, for two values with the same behaviour."""
    if isinstance(a, Vector) and isinstance(b, Vector):
        return replace(a, locked=a.locked or b.locked)
    if isinstance(a, Tuple) and isinstance(b, Tuple):
        return replace(a, items=tuple(map(unify, a.items, b.items)))
    if isinstance(a, Method) and isinstance(b, Method):
        return replace(a, owner=unify(a.owner, b.owner))
    if isinstance(a, DeferredCall) and isinstance(b, DeferredCall):
        return replace(a, arguments=tuple(map(unify, a.arguments, b.arguments)))
    return unify(a, b)
