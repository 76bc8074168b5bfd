"""Noticing any edit to what the engine draws, while no ticks run."""

from collections import deque
from collections.abc import Iterable

import numpy as np

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.changes import ChangeDetector
from engine.ecs.component import ColumnComponent
from engine.ecs.hierarchy.ancestors import PINNED
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.reflect.fields import attributes, is_built_in, per_class
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.storage.table import ComponentTable
from engine.ecs.tables import parents_by_row, table_of
from engine.maths.vec import Array
from engine.persistence.world_state import is_state

_ATOMS = frozenset({type(None), bool, int, float, str, bytes})


class WorldWatch:
    """A copy of the engine's own components and resources, to compare them with. It errs toward a change.

    A game's own classes are left out, since only the game's own code can draw those.
    """

    def __init__(self, world: BaseWorld) -> None:
        self.world = world
        self._detector = ChangeDetector(world)
        for table in _built_in_tables(world):
            if isinstance(table, ColumnTable):
                self._detector.watch(table.cls)
        self._detector.changed_rows()
        self._outline = _outline(world)
        self._objects = _ObjectCopies(self._outline)

    def has_changed(self) -> bool:
        """Whether anything differs from the copy. Once it has, make another WorldWatch."""
        if len(self._detector.changed_rows()):
            return True
        return not (are_equal(_outline(self.world), self._outline) and self._objects.are_unchanged())


def are_equal(first: object, second: object) -> bool:
    """As `==`, for containers that may hold arrays. An array is equal only to itself."""
    try:
        return bool(first == second)
    except ValueError:  # numpy won't say whether two arrays are equal
        return False


def _built_in_tables(world: BaseWorld) -> list[ComponentTable]:
    return [table for cls, table in internals(world).store.tables.items() if table.count and is_built_in(cls)]


def _outline(world: BaseWorld) -> list[object]:
    """All that no column holds: who has what, the hierarchy, and the live containers of plain objects."""
    parts = internals(world)
    transforms = table_of(world, Transform)
    is_pinned = transforms["interpolates"][: transforms.end] == PINNED
    outline: list[object] = [
        parts.store.epoch,
        parents_by_row(world)[: transforms.end].tobytes(),
        transforms["previous"][np.flatnonzero(is_pinned)].tobytes(),
    ]
    for table in _built_in_tables(world):
        outline += [table.cls, table.version]
        if isinstance(table, ColumnTable):
            outline += [pool.values for pool in table.pools.values()]
        else:
            outline.append(table.objects)
    outline += [value for cls, value in parts.resources.items() if is_built_in(cls) and is_state(value)]
    return outline


class _ObjectCopies:
    """A shallow copy of each thing that can be edited in place, among some values and all that they hold.

    Comparing them takes no Python for each one.
    """

    def __init__(self, values: Iterable[object]) -> None:
        self._containers: list[object] = []
        self._container_copies: list[object] = []
        self._arrays: list[Array] = []
        self._with_slots: list[object] = []
        seen = set()
        waiting = list(values)
        while waiting:
            value = waiting.pop()
            if id(value) not in seen:
                seen.add(id(value))
                waiting += [part for part in self._note(value) if type(part) not in _ATOMS]
        self._array_copies = list(map(np.ndarray.tobytes, self._arrays))
        self._slot_copies = [dict(attributes(value)) for value in self._with_slots]

    def are_unchanged(self) -> bool:
        return (
            are_equal(self._containers, self._container_copies)
            and list(map(np.ndarray.tobytes, self._arrays)) == self._array_copies
            and are_equal(list(map(attributes, self._with_slots)), self._slot_copies)
        )

    def _note(self, value: object) -> Iterable[object]:
        """Copy one value if it can change, and return what it holds."""
        if isinstance(value, tuple | frozenset):
            return value
        if isinstance(value, dict | list | set | deque):
            self._containers.append(value)
            self._container_copies.append(value.copy())
            return value.values() if isinstance(value, dict) else value
        if isinstance(value, np.ndarray):
            if value.flags.writeable:
                self._arrays.append(value)
        elif _is_engine_data(type(value)):
            if hasattr(value, "__dict__"):
                return [vars(value)]
            self._with_slots.append(value)
            return attributes(value).values()
        return ()


@per_class
def _is_engine_data(cls: type) -> bool:
    """A world, an App and a column component's handle are not data, and a path's assets have a version."""
    if issubclass(cls, BaseWorld | ColumnComponent | str | type) or not is_state(cls):
        return False
    return any(map(is_built_in, cls.__mro__))
