"""What each parameter of a function of one entity gets, from its annotation."""

import inspect
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from engine.ecs.base_world import BaseWorld
from engine.ecs.each.commands import Commands
from engine.ecs.each.others import Others
from engine.ecs.each.random import Random
from engine.ecs.reflect import kinds
from engine.ecs.reflect.fields import read_shapes
from engine.ecs.reflect.shapes import Shape
from engine.errors import EngineError

Role = Literal["component", "resource", "entity", "dt", "tick", "others", "random", "commands"]
_CHOICES = (
    "a ColumnComponent, Entity, `dt: float`, `tick: int`, a resource's class, Others[C], Random or Commands"
)


class Parameter(NamedTuple):
    """A class that is no ColumnComponent counts as a resource until the system runs, and can look."""

    name: str
    role: Role
    cls: Any = None


def where(function: Callable[..., Any]) -> str:
    """The start of a message about a function."""
    return f"{function.__code__.co_filename}:{function.__code__.co_firstlineno}: in {function.__name__}"


def parameters_of(function: Any) -> list[Parameter]:
    """One with a default and no role keeps its default, and so must come last."""
    if not inspect.isfunction(function):
        raise EngineError(f"each takes a plain function, not {function!r}; give keywords by name")
    shapes, found = read_shapes(function), []
    for name, given in inspect.signature(function, follow_wrapped=True).parameters.items():
        try:
            if given.kind in (given.VAR_POSITIONAL, given.VAR_KEYWORD):
                raise EngineError("can't be starred; name each parameter")
            found.append(Parameter(name, *_role(name, shapes.get(name))))
        except EngineError as fault:
            if given.default is given.empty:
                raise EngineError(f"{where(function)}, the parameter {name!r} {fault}") from None
    return found


def _role(name: str, shape: Shape | None) -> tuple[Role, Any]:
    if shape is None:
        raise EngineError(f"needs an annotation, to say what it gets: {_CHOICES}")
    if shape.kind is kinds.ENTITY:
        return "entity", None
    cls = shape.cls
    if (name, cls) in (("dt", float), ("tick", int)):
        return "dt" if cls is float else "tick", None
    if cls in (int, float):
        raise EngineError(
            "is a number, but only `dt: float`, `tick: int` and `entity: Entity` are; "
            "put others in a resource"
        )
    if cls is None or cls.__module__ == "builtins" or shape.form not in ("record", "object"):
        raise EngineError(f"must be annotated as {_CHOICES}")
    if shape.optional:
        raise EngineError("can't be optional; write one system with it, and one with `without=`")
    if cls is Others:
        if not shape.parts or shape.parts[0].form not in ("record", "object"):
            raise EngineError("must name a component, as in Others[Transform]")
        return "others", shape.parts[0].cls
    if issubclass(cls, BaseWorld):
        raise EngineError(
            "asks for the world, which one entity can't have; use Others and Commands, or @app.system"
        )
    if cls in (Random, Commands):
        return "random" if cls is Random else "commands", None
    if cls.__name__ in ("Random", "Generator") and "random" in cls.__module__:
        raise EngineError("would not repeat in a replay; import Random from engine")
    return "component" if hasattr(cls, "__columns__") else "resource", cls
