"""For plugins that work on any class of the game's, and that store what they are given."""

from typing import TypeVar

import numpy as np

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.extensions import service
from engine.ecs.reflect.field_values import FieldValues
from engine.ecs.reflect.fields import fields_of
from engine.ecs.reflect.kinds import Kind
from engine.ecs.registry import stored_name
from engine.ecs.tables import rows_of
from engine.ecs.views import without_live_views
from engine.maths.vec import Array

T = TypeVar("T")


def field_kinds(cls: type) -> dict[str, Kind | None]:
    """The public fields of a class, each with the Kind that checks its values, or None if it has none."""
    kinds = {}
    for name, field in fields_of(cls).items():
        kinds[name] = next((option.kind for option in field.shape.options if option.kind), None)
    return kinds


class _NamedClasses:
    """A service with the last answer of `classes_in_use`, which tweens ask for in every tick."""

    def __init__(self) -> None:
        self.classes: tuple[type, ...] = ()
        self.by_name: dict[str, type] = {}


def classes_in_use(world: BaseWorld) -> dict[str, type]:
    """The classes of the world's components and resources, by their `stored_name`."""
    core = internals(world)
    classes = (*core.store.tables, *core.resources)
    named = service(world, _NamedClasses)
    if named.classes != classes:
        named.by_name = {stored_name(cls): cls for cls in classes}
        named.classes = classes
    return dict(named.by_name)


def have_component(world: BaseWorld, entities: Array, component: type) -> Array:
    """As `world.has`, for an array of entities."""
    table = internals(world).store.tables.get(component)
    if table is None:
        return np.zeros(len(entities), bool)
    have_it: Array = table.slot_of[rows_of(world, entities)] != 0
    return have_it


def storable(world: BaseWorld, value: T) -> T:
    """Make an object of the game's, such as an event, fit to keep in a resource, and return it.

    Saves may then name its class, or the `cls` of a FieldValues. Each vector that it shares with a component
    is replaced by a copy.
    """
    core = internals(world)
    cls = value.cls if isinstance(value, FieldValues) else type(value)
    core.registry.add(cls, component=False)
    return without_live_views(value, core.store)
