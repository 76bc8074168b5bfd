"""Reading and writing the field that a tween moves."""

import copy
from functools import cache

import numpy as np

from engine import ColumnComponent, EngineError, Transform, World
from engine.kernels import Array, Table, rows_of, table_of
from engine.plugin import Kind, field_kinds, find_resource, have_component, hold, suggest

from .angles import ANGLES, start_angle, write_angle

RESOURCE = 0
"""Stands in for the entity, in a tween of a resource."""
_POSITIONS = ("position", "world_position")
_ROTATIONS = ("rotation", "world_rotation")


def checked_goal(owner: object, name: str, value: object) -> Array:
    """A goal for a field of a component or a resource, as numbers. Raises if it can't be tweened to that."""
    cls: type = type(owner)
    if name.startswith("_") or not hasattr(owner, name):
        raise EngineError(f"{cls.__name__} has no field {name!r}{suggest(name, field_kinds(cls))}")
    present_value = getattr(owner, name)
    try:
        kind = _kind_of(cls, name)
        goal = _as_numbers(kind, value)
        is_quantity = kind is None or kind.name not in ("entity", "boolean")
        if is_quantity and goal.shape == _as_numbers(kind, present_value).shape and np.isfinite(goal).all():
            setattr(copy.copy(owner), name, present_value)  # This raises if the field is read-only.
            return goal
    except (EngineError, TypeError, ValueError, AttributeError):
        pass
    raise EngineError(
        f"can't tween {cls.__name__}.{name} from {present_value!r} to {value!r}; "
        "it must be a number, a vector, a colour or a rotation that can be set"
    )


@cache
def _kind_of(cls: type, name: str) -> Kind | None:
    if cls is Transform and name in _ROTATIONS:
        name = "rotation"
    return field_kinds(cls).get(name)


def _as_numbers(kind: Kind | None, value: object) -> Array:
    """A value as a flat array of floats. Multiplying refuses text, which `astype` would parse."""
    if kind:
        value = kind.check(value)
    numbers: Array = np.asarray(value).ravel() * 1.0
    return numbers


class TweenedField:
    """One field of a class, on entities or on the resource. It is valid for one tick.

    Its methods take an array of entities, in which RESOURCE stands for the resource. Values are a row of
    floats for each entity.
    """

    def __init__(self, world: World, cls: type, name: str) -> None:
        self._world = world
        self._cls = cls
        self._name = name
        self._kind = _kind_of(cls, name)
        self._kind_name = self._kind.name if self._kind else None
        self._is_position = cls is Transform and name in _POSITIONS
        self.is_angle = cls is Transform and name in ANGLES
        self.is_rotation = self._kind_name == "rotation"

    @property
    def rivals(self) -> tuple[str, ...]:
        """The fields that can't be tweened together with this one. They include itself."""
        if self._is_position:
            return _POSITIONS
        if self._cls is Transform and self.is_rotation:
            return (*_ROTATIONS, *ANGLES)
        if self.is_angle:
            return (*_ROTATIONS, self._name)
        return (self._name,)

    def exists_on(self, entities: Array) -> Array:
        """Which of the entities still have the field."""
        exists = have_component(self._world, entities, self._cls)
        if find_resource(self._world, self._cls) is not None:
            exists |= entities == RESOURCE
        return exists

    def start_values(self, entities: Array, goals: Array, are_in_sequence: Array) -> Array:
        """What the field holds now. Nothing lies between infinity and a goal, so that counts as the goal."""
        if self.is_angle:
            values = self._start_angles(entities, goals, are_in_sequence)
        elif table := self._table_for(entities):
            values = table[self._name][self._slots(table, entities)].reshape(len(entities), -1)
        else:
            owners = self._owners(entities)
            values = np.array([_as_numbers(self._kind, getattr(owner, self._name)) for owner in owners])
        return np.where(np.isfinite(values), values, goals)

    def write(self, entities: Array, values: Array) -> None:
        """Set the field. An easing may overshoot, so colours are kept within their range."""
        if self._kind_name == "color":
            values = values.clip(0, 1)
        elif self._kind and self._kind.dtype is np.int64:
            values = values.round().astype(np.int64)

        if self.is_angle:
            for entity, (angle,) in zip(entities.tolist(), values.tolist(), strict=True):
                write_angle(self._world, entity, self._name, angle)
        elif table := self._table_for(entities):
            column = table[self._name]
            column[self._slots(table, entities)] = values.reshape(-1, *column.shape[1:])
        else:
            for owner, numbers in zip(self._owners(entities), values.tolist(), strict=True):
                self._assign(owner, numbers)

        if self._is_position:
            hold(self._world, rows_of(self._world, entities))  # A body must not fall meanwhile.

    def _start_angles(self, entities: Array, goals: Array, are_in_sequence: Array) -> Array:
        angles = []
        for entity, (goal,), is_in_sequence in zip(entities.tolist(), goals, are_in_sequence, strict=True):
            angles.append([start_angle(self._world, entity, self._name, goal, is_in_sequence)])
        return np.array(angles)

    def _assign(self, owner: object, numbers: list[float]) -> None:
        """Set the field of one object, to the same type of value that it holds now."""
        old_value = getattr(owner, self._name)
        if len(numbers) == 1 and not np.ndim(old_value):
            setattr(owner, self._name, numbers[0])
        elif isinstance(old_value, np.ndarray):
            setattr(owner, self._name, np.reshape(numbers, old_value.shape))
        else:
            setattr(owner, self._name, tuple(numbers))

    def _table_for(self, entities: Array) -> Table | None:
        """The table in which the field is a column of numbers. With None, each object must be visited."""
        is_column = self._kind is not None and issubclass(self._cls, ColumnComponent)
        is_property = self._cls is Transform and self._name == "world_rotation"
        if not is_column or is_property or RESOURCE in entities:
            return None
        table = table_of(self._world, self._cls)
        return None if self._name in table.pools else table

    def _slots(self, table: Table, entities: Array) -> Array:
        return table.slots(rows_of(self._world, entities))

    def _owners(self, entities: Array) -> list[object]:
        world = self._world
        return [
            world.resource(self._cls) if entity == RESOURCE else world.get(entity, self._cls)
            for entity in entities.tolist()
        ]
