"""Calling what features asked to hear of: each gain of a component once, and each loss once."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np

from engine.compiler.runtime.arrays import distinct
from engine.ecs.plugin_loader import PluginLoader, RankedList
from engine.ecs.storage.store import Store
from engine.ecs.storage.table import ComponentTable, Hook
from engine.maths.vec import Array

Change: TypeAlias = tuple[ComponentTable, Array]
"""Some entities, in id order, that gain or lose a component."""


class Hooks:
    """A hook may make changes of its own, so each call is checked against the world as it then is."""

    def __init__(self, world: Any, store: Store, plugins: PluginLoader) -> None:
        self._world, self._store = world, store
        self.watched: list[ComponentTable] = []
        """The tables with hooks, in the order of their plugins."""
        self._ranked: RankedList[ComponentTable] = RankedList(plugins)
        self._unknown: list[Change] = []
        """Components that are there, though their hooks have yet to hear of them, or have heard them go."""
        self._held: dict[ComponentTable, list[Array]] | None = None

    def watch(self, table: ComponentTable) -> None:
        self._ranked.append(table)
        self.watched = self._ranked.items

    def replace(self, old: ComponentTable, new: ComponentTable) -> None:
        """Hand a table's hooks to that of its class's new definition."""
        new.on_add = old.on_add
        new.on_remove = old.on_remove
        self._ranked.items = [new if table is old else table for table in self.watched]
        self.watched = self._ranked.items

    def announce(self, gains: list[Change]) -> None:
        if self._held is not None:
            for table, entities in gains:
                self._held.setdefault(table, []).append(entities)
            return
        gains, mark = [(table, self._known(table, entities)) for table, entities in gains], len(self._unknown)
        self._unknown += gains
        try:
            for table, entities in gains:
                del self._unknown[mark]
                self._call(table.on_add, self._having(table, entities))
        finally:
            del self._unknown[mark:]

    @contextmanager
    def parting(self) -> Iterator[None]:
        """The block says `farewell` to some components, and then takes them away."""
        mark = len(self._unknown)
        try:
            yield
        finally:
            del self._unknown[mark:]

    def farewell(self, table: ComponentTable, entities: Array) -> bool:
        """For those of the entities that have one. Returns whether any hook was called."""
        if not (table.on_remove and table.count):
            return False
        entities = self._known(table, self._having(table, entities))
        if len(entities):
            self._unknown.append((table, entities))
            self._call(table.on_remove, entities)
        return bool(len(entities))

    def release_held(self, outer: dict[ComponentTable, list[Array]] | None) -> None:
        held, self._held = self._held or {}, outer
        self.announce([(table, distinct(np.concatenate(batches))) for table, batches in held.items()])

    def hold(self) -> dict[ComponentTable, list[Array]] | None:
        """Put off `announce` until `release_held`, which takes what this returns."""
        outer, self._held = self._held, {}
        return outer

    def _having(self, table: ComponentTable, entities: Array) -> Array:
        directory = self._store.rows.directory
        if len(entities) == 1:
            return entities if table.slot_at[directory.row_of(entities.item())] else entities[:0]
        return entities[table.slot_of[directory.rows_of(entities)] != 0]  # type: ignore[no-any-return]

    def _known(self, table: ComponentTable, entities: Array) -> Array:
        for other, unknown in self._unknown:
            if other is table and len(entities) and len(unknown):
                entities = entities[unknown.take(unknown.searchsorted(entities), mode="clip") != entities]
        return entities

    def _call(self, hooks: list[Hook], entities: Array) -> None:
        if hooks and len(entities):
            entities.flags.writeable = False
            for hook in hooks:
                hook(self._world, entities)
