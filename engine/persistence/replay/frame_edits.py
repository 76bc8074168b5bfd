"""What frame systems write to cosmetic components, kept so that a rollback can write it again.

Only online play loads this module.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import NamedTuple

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.reflect.fields import attributes
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.world import World
from engine.maths.vec import Array
from engine.persistence.replay.restore import is_editable

_RESOURCE = 0
"""It stands in place of an entity."""
_SNAPSHOT_REACH = 64
"""A rollback may start from a snapshot that is up to so many ticks older than the last confirmed one."""
_CONTAINERS = (np.ndarray, dict, list)
_MISSING = object()


class _ObjectEdit(NamedTuple):
    """New values for some fields of a plain component, or of a resource."""

    cls: type
    entity: int
    values: dict[str, object]


class _ColumnEdit(NamedTuple):
    """New values for one field of a column component."""

    cls: type
    field: str
    entities: Array
    values: Array | list[object]
    """A list for a pooled field, whose indices may not last."""


class FrameEdits:
    """The fields that frames have changed, by the tick that came next."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._internals = internals(world)
        self._edits: dict[int, list[_ObjectEdit | _ColumnEdit]] = {}

    @contextmanager
    def noting(self) -> Iterator[None]:
        """The block runs the frame systems."""
        objects = {key: _copies(attributes(each)) for key, each in self._cosmetic_objects().items()}
        columns = {
            (table, field): table[field][: table.end].tobytes()
            for table in self._internals.store.column_tables
            if table.count and self._internals.registry.traits(table.cls).cosmetic
            for field in table.columns
        }
        yield
        edits: list[_ObjectEdit | _ColumnEdit] = []
        for key, each in self._cosmetic_objects().items():
            if key in objects and (values := _changed_values(objects[key], attributes(each))):
                edits.append(_ObjectEdit(*key, values))
        for (table, field), before in columns.items():
            if edit := self._column_edit(table, field, before):
                edits.append(edit)
        if edits:
            self._edits.setdefault(self._world.tick, []).extend(edits)
        self._forget_old()

    def repeat(self) -> None:
        """Write again what the frames wrote when the world was last at this tick."""
        for edit in self._edits.get(self._world.tick, ()):
            if isinstance(edit, _ObjectEdit):
                self._write_object(edit)
            else:
                self._write_column(edit)

    def _forget_old(self) -> None:
        speculation = self._internals.effects.speculation
        oldest = self._world.tick - _SNAPSHOT_REACH - (speculation.unconfirmed_ticks if speculation else 0)
        while self._edits and (first := next(iter(self._edits))) < oldest:
            del self._edits[first]

    def _cosmetic_objects(self) -> dict[tuple[type, int], object]:
        """Of the resources, only those that a game sets count, and not such as the particles."""
        traits = self._internals.registry.traits
        store = self._internals.store
        objects: dict[tuple[type, int], object] = {}
        for cls, table in store.tables.items():
            if table.count and cls not in store.column_table_of and traits(cls).cosmetic and is_editable(cls):
                objects.update({(cls, entity): each for entity, each in table.objects.items()})
        for cls, resource in self._internals.resources.items():
            if traits(cls).cosmetic and traits(cls).in_scenes and is_editable(cls):
                objects[cls, _RESOURCE] = resource
        return objects

    def _column_edit(self, table: ColumnTable, field: str, before: bytes) -> _ColumnEdit | None:
        column = table[field]
        width = column[:1].nbytes
        after = column[: len(before) // width].tobytes()
        if after == before:
            return None
        differs = np.frombuffer(before, np.uint8) != np.frombuffer(after, np.uint8)
        entities, rows = self._internals.store.members(table)
        slots = table.slot_of[rows]
        is_edited = np.isin(slots, differs.reshape(-1, width).any(axis=1).nonzero()[0])
        values = column[slots[is_edited]]
        if pool := table.pools.get(field):
            return _ColumnEdit(table.cls, field, entities[is_edited], [pool.values[each] for each in values])
        return _ColumnEdit(table.cls, field, entities[is_edited], values)

    def _write_object(self, edit: _ObjectEdit) -> None:
        if edit.entity == _RESOURCE:
            target = self._internals.resources.get(edit.cls)
        else:
            target = self._internals.store.tables[edit.cls].objects.get(edit.entity)
        if target is not None:
            for name, value in _copies(edit.values).items():
                object.__setattr__(target, name, value)

    def _write_column(self, edit: _ColumnEdit) -> None:
        store = self._internals.store
        table = store.column_table_of[edit.cls]
        slots = table.slot_of[store.rows.directory.rows_of(edit.entities)]
        values = (
            table.pools[edit.field].indices(edit.values) if isinstance(edit.values, list) else edit.values
        )
        table[edit.field][slots[slots != 0]] = values[slots != 0]


def _copies(values: dict[str, object]) -> dict[str, object]:
    """A container is copied, since it may be edited in place."""
    return {name: copy(value) if isinstance(value, _CONTAINERS) else value for name, value in values.items()}


def _changed_values(before: dict[str, object], after: dict[str, object]) -> dict[str, object]:
    changed = {}
    for name, value in after.items():
        old = before.get(name, _MISSING)
        if value is not old and not _has_same_items(old, value):
            changed[name] = value
    return _copies(changed) if changed else changed


def _has_same_items(old: object, new: object) -> bool:
    if isinstance(old, np.ndarray) and isinstance(new, np.ndarray):
        return old.tobytes() == new.tobytes()
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(old[key] is new[key] for key in old)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(first is second for first, second in zip(old, new, strict=True))
    return False
