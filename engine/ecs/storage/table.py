"""Which entities have one type of component, and the table for plain objects."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from engine.ecs.storage.arrays import IdBuffer, enlarged, zeros
from engine.ecs.storage.rows import Rows
from engine.maths.vec import Array

Hook: TypeAlias = Callable[[Any, Array], object]


class ComponentTable(ABC):
    """The components of one type. An entity has one if its row has a slot here. Slot 0 is no one's."""

    def __init__(self, cls: type, capacity: int) -> None:
        self.cls: Any = cls
        self.count = 0
        """How many entities have one."""
        self.requires: tuple[type, ...] = getattr(cls, "__requires__", ())
        self.slot_of = zeros(capacity, np.int32)
        """Each row's slot. This is the one record of who has the component."""
        self.slot_at = self.slot_of.data
        self.objects: dict[int, Any] = {}
        """By entity: every plain component, or the handles that someone has asked for."""
        self.gained, self.lost, self.replaced = IdBuffer(), IdBuffer(), IdBuffer()
        """The entities that the journal has yet to hear of."""
        self.version = 0
        """It rises when the journal hears that an entity gained or lost one, or had it replaced."""
        self.on_add: list[Hook] = []
        self.on_remove: list[Hook] = []

    def grow_rows(self, capacity: int, used: int) -> None:
        self.slot_of = enlarged(self.slot_of, capacity, used if self.count else 0)
        self.slot_at = self.slot_of.data

    @abstractmethod
    def rows(self, among: Rows) -> Array:
        """The rows that have one, in no particular order."""

    @abstractmethod
    def component(self, entity: int, row: int) -> Any:
        """The component of an entity that has one."""

    @abstractmethod
    def components(self, entities: list[int], rows: Array) -> list[Any]: ...

    @abstractmethod
    def is_taken(self, component: Any) -> bool:
        """Whether this very object is on an entity."""

    @abstractmethod
    def place(self, entity: int, row: int, component: Any) -> None:
        """Give one to an entity that is being spawned."""

    @abstractmethod
    def attach(self, entity: int, row: int, component: Any) -> None:
        """Give one to a living entity, in place of any that it has."""

    @abstractmethod
    def prepare_many(self, given: Any, count: int, duplicate: Callable[[Any], Any]) -> Any:
        """Check what a bulk call was given, and return it as `attach_many` takes it."""

    @abstractmethod
    def attach_many(self, entities: Array, rows: Array, prepared: Any, *, spawning: bool) -> None: ...

    @abstractmethod
    def detach(self, entity: int, row: int, *, despawning: bool) -> None:
        """Take one from an entity that has it."""

    @abstractmethod
    def detach_many(self, entities: Array, rows: Array, *, despawning: bool) -> None: ...

    @abstractmethod
    def repack(self, entities: Array, rows: Array, new_rows: Array, among: Rows) -> None:
        """Start again with just these entities, in id order, whose `rows` become `new_rows`."""

    def _note_many(self, entities: Array, had: Array) -> None:
        """Count the entities of a bulk call that gain one, and those that have theirs replaced."""
        if had.any():
            self.replaced.batches.append(entities[had])
            entities = entities[~had]
        self.gained.batches.append(entities)
        self.count += len(entities)

    def _held_among(self, entities: Array) -> list[int]:
        """Those of the entities that have objects, at a cost that follows the fewer of the two."""
        if not self.objects:
            return []
        if len(entities) <= 8 * len(self.objects):
            return [entity for entity in entities.tolist() if entity in self.objects]
        held = np.fromiter(self.objects, np.int64, len(self.objects))
        return held[np.isin(held, entities)].tolist()  # type: ignore[no-any-return]


class ObjectTable(ComponentTable):
    """Plain components. They need no slots, so `slot_of` has 1 for each entity with one."""

    def __init__(self, cls: type, capacity: int) -> None:
        super().__init__(cls, capacity)
        self._taken: set[int] = set()  # the id() of each object

    def rows(self, among: Rows) -> Array:
        return among.directory.rows_of(np.fromiter(self.objects, np.int64, len(self.objects)))

    def component(self, entity: int, row: int) -> Any:
        return self.objects[entity]

    def components(self, entities: list[int], rows: Array) -> list[Any]:
        return list(map(self.objects.__getitem__, entities))

    def is_taken(self, component: Any) -> bool:
        return id(component) in self._taken

    def place(self, entity: int, row: int, component: Any) -> None:
        self.objects[entity] = component
        self._taken.add(id(component))
        self.slot_at[row] = 1
        self.count += 1
        self.gained.singles.append(entity)

    def attach(self, entity: int, row: int, component: Any) -> None:
        if self.slot_at[row]:
            self._taken.discard(id(self.objects[entity]))
            self._taken.add(id(component))
            self.objects[entity] = component
            self.replaced.singles.append(entity)
        else:
            self.place(entity, row, component)

    def prepare_many(self, given: Any, count: int, duplicate: Callable[[Any], Any]) -> list[Any]:
        return [duplicate(given) for _ in range(count)]

    def attach_many(self, entities: Array, rows: Array, prepared: list[Any], *, spawning: bool) -> None:
        had = self.slot_of[rows] != 0
        self._taken.difference_update(map(id, map(self.objects.get, entities[had].tolist())))
        self._taken.update(map(id, prepared))
        self.objects.update(zip(entities.tolist(), prepared, strict=True))
        self.slot_of[rows] = 1
        self._note_many(entities, had)

    def detach(self, entity: int, row: int, *, despawning: bool) -> None:
        self.slot_at[row] = 0
        self._taken.discard(id(self.objects.pop(entity)))
        self.count -= 1
        self.lost.singles.append(entity)

    def detach_many(self, entities: Array, rows: Array, *, despawning: bool) -> None:
        self.slot_of[rows] = 0
        self._taken.difference_update(map(id, map(self.objects.pop, entities.tolist())))
        self.count -= len(entities)
        self.lost.batches.append(entities)

    def repack(self, entities: Array, rows: Array, new_rows: Array, among: Rows) -> None:
        self.objects = {entity: self.objects[entity] for entity in entities.tolist()}
        self._taken, self.count = set(map(id, self.objects.values())), len(entities)
        self.slot_of = zeros(len(among.ids), np.int32)
        self.slot_of[new_rows] = 1
        self.slot_at = self.slot_of.data
