"""Guessing what a game will use from the names in its code, so that its first lamp stalls no frame."""

import inspect
import sys
from collections.abc import Iterator
from types import CodeType

from engine.ecs.base_world import BaseWorld, internals


def names_in_use(world: BaseWorld) -> set[str]:
    """The world's components, and every name in the game's own modules and their functions."""
    inside = internals(world)
    names = {cls.__name__ for cls, table in inside.store.tables.items() if table.count}
    packages = {name.partition(".")[0] for name in inside.registry.modules} | {"__main__"}
    spaces = [vars(each) for name, each in list(sys.modules.items()) if name.partition(".")[0] in packages]
    for space in (*spaces, *inside.registry.modules.values()):
        own = [each for each in space.values() if getattr(each, "__module__", 0) == space["__name__"]]
        members = [
            member for each in own for member in (vars(each).values() if isinstance(each, type) else [each])
        ]
        names.update(space, *(_names_in(each.__code__) for each in members if inspect.isfunction(each)))
    return names


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)
