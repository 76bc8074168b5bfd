"""Which entities have one type of component, and the table for plain objects."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from engine.ecs.journal import TopicKind
from engine.ecs.storage.arrays import IdBuffer, enlarged, zeros
from engine.ecs.storage.rows import EntityRows
from engine.maths.vec import Array

Hook: TypeAlias = Callable[[Any, Array], object]
"""A function of the world and some entities."""
Component: TypeAlias = Any
"""An object of any class that a game uses as a component."""
Prepared: TypeAlias = Any
"""The components of a bulk call, in the form that one kind of table wants them."""
Duplicator: TypeAlias = Callable[[Component], Component]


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
        """The same as a memoryview, which is quicker for one row."""
        self.objects: dict[int, Component] = {}
        """By entity: every plain component, or the handles that someone has asked for."""
        # The entities whose changes have yet to be written to the journal.
        self.gained = IdBuffer()
        self.lost = IdBuffer()
        self.replaced = IdBuffer()
        self.changes: list[tuple[TopicKind, IdBuffer]] = [
            ("gained", self.gained),
            ("lost", self.lost),
            ("replaced", self.replaced),
        ]
        self.version = 0
        """It rises whenever some of those changes are written to the journal."""
        self.on_add: list[Hook] = []
        self.on_remove: list[Hook] = []

    def grow_rows(self, capacity: int, used: int) -> None:
        """Follow the store's rows to a larger capacity. `used` is how many rows have been handed out."""
        self.slot_of = enlarged(self.slot_of, capacity, used if self.count else 0)
        self.slot_at = self.slot_of.data

    @abstractmethod
    def rows(self, all_rows: EntityRows) -> Array:
        """The rows that have one, in no particular order."""

    @abstractmethod
    def component(self, entity: int, row: int) -> Component:
        """The component of an entity that has one."""

    @abstractmethod
    def components(self, entities: list[int], rows: Array) -> list[Component]:
        """As `component`, for many entities."""

    @abstractmethod
    def is_taken(self, component: Component) -> bool:
        """Whether this very object is on an entity."""

    @abstractmethod
    def place(self, entity: int, row: int, component: Component) -> None:
        """Give one to an entity that is being spawned."""

    @abstractmethod
    def attach(self, entity: int, row: int, component: Component) -> None:
        """Give one to a living entity, in place of any that it has."""

    @abstractmethod
    def prepare_many(self, component: Component, count: int, duplicate: Duplicator) -> Prepared:
        """Check what a bulk call was given, and return it as `attach_many` takes it."""

    @abstractmethod
    def attach_many(self, entities: Array, rows: Array, prepared: Prepared, *, spawning: bool) -> None:
        """As `attach`, for many entities. `spawning` says that they are all new."""

    @abstractmethod
    def detach(self, entity: int, row: int, *, despawning: bool) -> None:
        """Take one from an entity that has it."""

    @abstractmethod
    def detach_many(self, entities: Array, rows: Array, *, despawning: bool) -> None:
        """As `detach`, for many entities."""

    @abstractmethod
    def repack(self, entities: Array, rows: Array, new_rows: Array, all_rows: EntityRows) -> None:
        """Start again with just these entities, in id order, whose `rows` become `new_rows`."""

    def _note_attached(self, entities: Array, had: Array) -> None:
        """Count the entities of a bulk call that gain one, and those that have theirs replaced."""
        if had.any():
            self.replaced.batches.append(entities[had])
            entities = entities[~had]
        self.gained.batches.append(entities)
        self.count += len(entities)

    def _with_objects(self, entities: Array) -> list[int]:
        """Those of the entities that are in `objects`. It loops over whichever of the two is cheaper."""
        if not self.objects:
            return []
        if len(entities) <= 8 * len(self.objects):
            return [entity for entity in entities.tolist() if entity in self.objects]
        holders = np.fromiter(self.objects, np.int64, len(self.objects))
        in_both: list[int] = holders[np.isin(holders, entities)].tolist()
        return in_both


class ObjectTable(ComponentTable):
    """Plain components. They need no slots, so `slot_of` has 1 for each entity with one."""

    def __init__(self, cls: type, capacity: int) -> None:
        super().__init__(cls, capacity)
        self._taken: set[int] = set()  # the id() of each object

    def rows(self, all_rows: EntityRows) -> Array:
        return all_rows.directory.rows_of(np.fromiter(self.objects, np.int64, len(self.objects)))

    def component(self, entity: int, row: int) -> Component:
        return self.objects[entity]

    def components(self, entities: list[int], rows: Array) -> list[Component]:
        return list(map(self.objects.__getitem__, entities))

    def is_taken(self, component: Component) -> bool:
        return id(component) in self._taken

    def place(self, entity: int, row: int, component: Component) -> None:
        self.objects[entity] = component
        self._taken.add(id(component))
        self.slot_at[row] = 1
        self.count += 1
        self.gained.singles.append(entity)

    def attach(self, entity: int, row: int, component: Component) -> None:
        if self.slot_at[row]:
            self._taken.discard(id(self.objects[entity]))
            self._taken.add(id(component))
            self.objects[entity] = component
            self.replaced.singles.append(entity)
        else:
            self.place(entity, row, component)

    def prepare_many(self, component: Component, count: int, duplicate: Duplicator) -> list[Component]:
        return [duplicate(component) for _ in range(count)]

    def attach_many(self, entities: Array, rows: Array, prepared: list[Component], *, spawning: bool) -> None:
        had = self.slot_of[rows] != 0
        self._taken.difference_update(map(id, map(self.objects.get, entities[had].tolist())))
        self._taken.update(map(id, prepared))
        self.objects.update(zip(entities.tolist(), prepared, strict=True))
        self.slot_of[rows] = 1
        self._note_attached(entities, had)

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

    def repack(self, entities: Array, rows: Array, new_rows: Array, all_rows: EntityRows) -> None:
        self.objects = {entity: self.objects[entity] for entity in entities.tolist()}
        self._taken = set(map(id, self.objects.values()))
        self.count = len(entities)
        self.slot_of = zeros(len(all_rows.ids), np.int32)
        self.slot_of[new_rows] = 1
        self.slot_at = self.slot_of.data
