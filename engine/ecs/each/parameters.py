"""Reading the annotations of an `each` function, which say what its parameters get."""

import inspect
from types import FunctionType
from typing import Literal, NamedTuple

from engine.ecs.base_world import BaseWorld
from engine.ecs.each.commands import Commands
from engine.ecs.each.others import Others
from engine.ecs.each.random import Random
from engine.ecs.reflect import kinds
from engine.ecs.reflect.fields import read_shapes
from engine.ecs.reflect.shapes import Shape
from engine.errors import EngineError

Role = Literal[
    "component",
    "optional component",
    "resource",
    "absent",
    "entity",
    "dt",
    "tick",
    "others",
    "random",
    "commands",
]
"""A parameter is "absent" while it is annotated as `C | None`, and the world has no C of any kind."""

_CLASS_FORMS = ("record", "object")
"""The forms of annotation that name one class, which could be a component or a resource."""
_CHOICES = (
    "a ColumnComponent, Entity, `dt: float`, `tick: int`, a resource's class, Others[C], Random or Commands"
)


class Parameter(NamedTuple):
    """One parameter of an `each` function.

    An annotation can't tell a resource from a plain component. Any class that is not a ColumnComponent
    has the role "resource" until the system runs, and can ask the world.
    """

    name: str
    role: Role
    cls: type
    """The class of its value. For `Others[C]`, it is C."""
    is_optional: bool = False
    """Whether it is annotated as `C | None`."""


def location_of(function: FunctionType) -> str:
    """The file, line and name of a function, to start an error message with."""
    code = function.__code__
    return f"{code.co_filename}:{code.co_firstlineno}: in {function.__name__}"


def read_parameters(function: FunctionType) -> list[Parameter]:
    """The parameters that the engine will fill. One that has no role but has a default keeps its default."""
    shapes = read_shapes(function)
    parameters = []
    for name, declared in inspect.signature(function, follow_wrapped=True).parameters.items():
        try:
            if declared.kind in (declared.VAR_POSITIONAL, declared.VAR_KEYWORD):
                raise EngineError("can't be starred; name each parameter")
            parameters.append(_read_parameter(name, shapes.get(name)))
        except EngineError as error:
            if declared.default is declared.empty:
                raise EngineError(f"{location_of(function)}, the parameter {name!r} {error}") from None
    return parameters


def _read_parameter(name: str, shape: Shape | None) -> Parameter:
    """The message of an error that this raises goes after the words "the parameter 'name'"."""
    if shape is None:
        raise EngineError(f"needs an annotation, to say what it gets: {_CHOICES}")
    if shape.kind is kinds.ENTITY:
        return Parameter(name, "entity", int)
    cls = shape.cls
    if name == "dt" and cls is float:
        return Parameter(name, "dt", float)
    if name == "tick" and cls is int:
        return Parameter(name, "tick", int)
    if cls in (int, float):
        raise EngineError(
            "is a number, but only `dt: float`, `tick: int` and `entity: Entity` are; "
            "put others in a resource"
        )
    if cls is None or cls.__module__ == "builtins" or shape.form not in _CLASS_FORMS:
        raise EngineError(f"must be annotated as {_CHOICES}")
    if cls is Others:
        if not shape.parts or shape.parts[0].form not in _CLASS_FORMS:
            raise EngineError("must name a component, as in Others[Transform]")
        return Parameter(name, "others", shape.parts[0].cls)
    role = _role_of_class(cls)
    if role == "component" and shape.optional:
        role = "optional component"
    return Parameter(name, role, cls, shape.optional)


def _role_of_class(cls: type) -> Role:
    if issubclass(cls, BaseWorld):
        raise EngineError(
            "asks for the world, which one entity can't have; use Others and Commands, or @app.system"
        )
    if cls is Random:
        return "random"
    if cls is Commands:
        return "commands"
    if cls.__name__ in ("Random", "Generator") and "random" in cls.__module__:
        raise EngineError("would not repeat in a replay; import Random from engine")
    return "component" if hasattr(cls, "__columns__") else "resource"
