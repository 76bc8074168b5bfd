"""Guessing what a game will use later, by searching the bytecode of its functions for some names.

Two things would stall a frame if they first came in mid-play: a point light or a spot light, which needs
other shaders, and a sound, which needs the decoder and the mixer. So before a window's first frame, the
game's own modules are searched for the names of those things, and what they need is loaded then. A wrong
guess changes nothing that is seen or heard. It costs either one stall, or a slower start and slightly slower
shaders.
"""

import inspect
import sys
from collections.abc import Iterator, Mapping
from types import CodeType
from typing import NamedTuple

from engine.ecs.base_world import BaseWorld, internals

_LAMP_NAMES = {"PointLight", "SpotLight"}
_SOUND_NAMES = {"Audio", "Sound", "play_sound"}


class Forecast(NamedTuple):
    """What a game may come to use."""

    lamps: bool
    """Whether the world has a lamp, or one is named among a module's globals or in a function."""
    sound: bool
    """Whether sound is named in a function."""


def forecast(world: BaseWorld) -> Forecast:
    components = {cls.__name__ for cls, table in internals(world).store.tables.items() if table.count}
    global_names: set[str] = set()
    in_functions: set[str] = set()
    for module_globals in _game_modules(world):
        global_names.update(module_globals)
        for code in _code_defined_in(module_globals):
            in_functions.update(_names_in(code))
    return Forecast(
        lamps=not _LAMP_NAMES.isdisjoint(components | global_names | in_functions),
        sound=not _SOUND_NAMES.isdisjoint(in_functions),
    )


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
