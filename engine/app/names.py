"""Guessing whether a game will ever have a point light or a spot light, by searching its code for them.

The first such lamp changes the shaders, and compiling new ones in mid-play would stall a frame. So a window
starts with the shaders for lamps if the world has one, or if the name PointLight or SpotLight appears in the
game's modules: as a global, or in the bytecode of a function or a method. A wrong guess changes no picture.
It costs either one stall, or slightly slower shaders.
"""

import inspect
import sys
from collections.abc import Iterator, Mapping
from types import CodeType

from engine.ecs.base_world import BaseWorld, internals

_LAMPS = {"PointLight", "SpotLight"}


def may_use_lamps(world: BaseWorld) -> bool:
    """Whether the world has a lamp, or the game's code names one."""
    names = {cls.__name__ for cls, table in internals(world).store.tables.items() if table.count}
    for module_globals in _game_modules(world):
        names.update(module_globals)
        for code in _code_defined_in(module_globals):
            names.update(_names_in(code))
    return not names.isdisjoint(_LAMPS)


def _game_modules(world: BaseWorld) -> Iterator[Mapping[str, object]]:
    """The globals of the main module, and of every module in a package that the game's systems are in."""
    registered = internals(world).registry.modules
    packages = {name.partition(".")[0] for name in registered} | {"__main__"}
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in packages:
            yield vars(module)
    yield from registered.values()


def _code_defined_in(module_globals: Mapping[str, object]) -> Iterator[CodeType]:
    """That of a module's own functions and of its own classes' methods, leaving out what it imports."""
    for value in module_globals.values():
        if getattr(value, "__module__", None) != module_globals["__name__"]:
            continue
        members = vars(value).values() if isinstance(value, type) else [value]
        yield from (member.__code__ for member in members if inspect.isfunction(member))


def _names_in(code: CodeType) -> Iterator[str]:
    """The globals and attributes that some code uses, with those of the functions nested in it."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
