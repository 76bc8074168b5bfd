"""Reading and writing the field that a tween moves."""

from typing import Any

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.reflect import kinds
from engine.ecs.reflect.fields import fields_of
from engine.ecs.spatial.bodies import hold
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.tables import rows_of
from engine.ecs.world import World
from engine.features.tween.angles import ANGLES, read_angle, write_angle
from engine.maths.vec import Array

_POSITIONS = ("position", "world_position")
_ROTATIONS = ("rotation", "world_rotation")


def kind_of(cls: type, name: str) -> kinds.Kind | None:
    if cls is Transform and name in _ROTATIONS:
        return kinds.QUAT
    own = fields_of(cls).get(name)
    return next((option.kind for option in own.shape.options if option.kind), None) if own else None


def numbers_of(kind: kinds.Kind | None, value: Any) -> Array:
    return np.ravel(kind.check(value) if kind else value) * 1.0


class TweenedField:
    """One field of a class, on entities or, for entity 0, on the resource."""

    def __init__(self, world: World, cls: type, name: str) -> None:
        self._world = world
        self._cls = cls
        self._name = name
        self._table = table = internals(world).store.tables.get(cls)
        self._column = None
        if isinstance(table, ColumnTable) and name in table.columns and name not in table.pools:
            self._column = table[name]
        self.kind = kind_of(cls, name)
        self.is_angle = cls is Transform and name in ANGLES

    @property
    def rivals(self) -> tuple[str, ...]:
        """The fields that can't be tweened together with this one. They include itself."""
        if self._cls is Transform and self._name in _POSITIONS:
            return _POSITIONS
        if self._cls is Transform and self._name in _ROTATIONS:
            return (*_ROTATIONS, *ANGLES)
        if self.is_angle:
            return (*_ROTATIONS, self._name)
        return (self._name,)

    def has(self, ids: Array) -> Array:
        found: Array = self._slots(ids) != 0 if self._table else np.zeros(len(ids), bool)
        if self._cls in internals(self._world).resources:
            found |= ids == 0
        return found

    def start_values(self, ids: Array, goals: Array, are_in_sequence: Array) -> Array:
        """What the field holds now. Nothing lies between infinity and a goal, so that counts as the goal."""
        if self.is_angle:
            wanted = zip(ids.astype(int).tolist(), goals[:, 0], are_in_sequence, strict=True)
            values: Any = [[read_angle(self._world, entity, self._name, *rest)] for entity, *rest in wanted]
        elif self._column is not None and ids.all():
            values = self._column[self._slots(ids)].reshape(len(ids), -1)
        else:
            values = [np.ravel(self._read(owner)) for owner in self._owners(ids)]
        return np.where(np.isfinite(values), values, goals)

    def write(self, ids: Array, values: Array) -> None:
        if self.kind is kinds.COLOR:
            values = values.clip(0, 1)
        elif self.kind is kinds.INTEGER:
            values = values.round().astype(np.int64)
        if self.is_angle:
            for entity, (value,) in zip(ids.astype(int).tolist(), values.tolist(), strict=True):
                write_angle(self._world, entity, self._name, value)
        elif self._column is not None and ids.all():
            self._column[self._slots(ids)] = values.reshape(-1, *self._column.shape[1:])
        else:
            for owner, value in zip(self._owners(ids), values.tolist(), strict=True):
                self._assign(owner, value)
        if self._cls is Transform and self._name in _POSITIONS:
            hold(self._world, rows_of(self._world, ids.astype(np.int64)))

    def _read(self, owner: Any) -> Array:
        return numbers_of(self.kind, getattr(owner, self._name))

    def _assign(self, owner: Any, value: list[float]) -> None:
        was = getattr(owner, self._name)
        if len(value) == 1 and not np.ndim(was):
            setattr(owner, self._name, value[0])
        elif isinstance(was, np.ndarray):
            setattr(owner, self._name, np.reshape(value, was.shape))
        else:
            setattr(owner, self._name, tuple(value))

    def _slots(self, ids: Array) -> Array:
        assert self._table
        return self._table.slot_of[rows_of(self._world, ids.astype(np.int64))]

    def _owners(self, ids: Array) -> list[Any]:
        world = self._world
        entities = ids.astype(int).tolist()
        return [world.get(each, self._cls) if each else world.resource(self._cls) for each in entities]
