"""Finding the names of controls that a game's code mentions, before it has asked about them."""

import sys
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType

_LIBRARIES = sys.stdlib_module_names | {"engine", "numpy", "esper", "pygame"}
"""The packages whose code is not the game's."""
_LARGEST_COLLECTION = 256
"""A larger one is taken for data, and not for a table of keys."""
_MOST_OBJECTS = 50_000
_WRAPPED_ATTRIBUTES = ("__wrapped__", "function")
"""Where a decorator, a kernel or a compiled system keeps the game's function."""


def mentioned_names(systems: Iterable[object], names: Container[str]) -> set[str]:
    """Those of `names` that are in the systems' code, or in the game's functions and tables that it uses."""
    found = set()
    seen: dict[int, object] = {}
    waiting = list(systems)
    while waiting and len(seen) < _MOST_OBJECTS:
        value = waiting.pop()
        if isinstance(value, str):
            if value.lower() in names:
                found.add(value.lower())
        elif id(value) not in seen:
            seen[id(value)] = value
            waiting.extend(_parts_of(value))
    return found


def _parts_of(value: object) -> Iterator[object]:
    if isinstance(value, dict | tuple | list | set | frozenset):
        if len(value) <= _LARGEST_COLLECTION:
            yield from value
            if isinstance(value, dict):
                yield from value.values()
    elif isinstance(value, MethodType):
        yield from (value.__func__, value.__self__)
    elif isinstance(value, partial):
        yield from (value.func, value.args, value.keywords)
    elif isinstance(value, property):
        yield value.fget
    elif isinstance(value, FunctionType) and _is_the_games(value.__globals__.get("__name__")):
        yield from _parts_of_function(value)
    elif isinstance(value, type):
        if _is_the_games(value.__module__):
            yield from vars(value).values()
            yield from value.__bases__
    elif _is_the_games(type(value).__module__):
        yield type(value)
        yield from getattr(value, "__dict__", {}).values()
    else:
        yield from map(getattr(value, "__dict__", {}).get, _WRAPPED_ATTRIBUTES)


def _parts_of_function(function: FunctionType) -> Iterator[object]:
    yield from (function.__defaults__, function.__kwdefaults__)
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # the variable has no value yet
            yield cell.cell_contents
    codes = [function.__code__]
    while codes:
        code = codes.pop()
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        yield from code.co_consts
        for name in code.co_names:
            value = function.__globals__.get(name)
            if not isinstance(value, ModuleType):
                yield value
            elif _is_the_games(value.__name__):
                yield from map(vars(value).get, code.co_names)


def _is_the_games(module: object) -> bool:
    return module == "__main__" or str(module).partition(".")[0] not in _LIBRARIES
