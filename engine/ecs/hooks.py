"""Calling the `on_add` and `on_remove` hooks: once for each gain of a component, and once for each loss."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

import numpy as np

from engine.compiler.runtime.arrays import distinct
from engine.ecs.plugin_loader import PluginLoader, RankedList
from engine.ecs.storage.store import EntityStore
from engine.ecs.storage.table import ComponentTable, Hook
from engine.maths.vec import Array

Change: TypeAlias = tuple[ComponentTable, Array]
"""Some entities, in id order, that gain or lose a component."""
HeldGains: TypeAlias = dict[ComponentTable, list[Array]]
"""The entities whose `on_add` hooks have been put off, by table."""


class Hooks:
    """A hook may make changes of its own, so each call is checked against the world as it then is."""

    def __init__(self, world: object, store: EntityStore, plugins: PluginLoader) -> None:
        self._world = world
        self._store = store
        self.watched: list[ComponentTable] = []
        """The tables with hooks, in the order of their plugins."""
        self._plugins = plugins
        self._ranks: dict[int, int] = {}
        """The rank of each hook's plugin, by the hook's `id()`."""
        self._ranked_tables: RankedList[ComponentTable] = RankedList(plugins)
        self._unannounced: list[Change] = []
        """Components that exist, though their `on_add` is still to come or their `on_remove` has been called.

        No other hook is called for these.
        """
        self._held: HeldGains | None = None

    def with_hook(self, hooks: list[Hook], hook: Hook) -> list[Hook]:
        """A table's list of hooks with one more, in the order of their plugins."""
        self._ranks.setdefault(id(hook), self._plugins.rank())
        return sorted([*hooks, hook], key=lambda each: self._ranks[id(each)])

    def watch(self, table: ComponentTable) -> None:
        self._ranked_tables.append(table)
        self.watched = self._ranked_tables.items

    def replace(self, old: ComponentTable, new: ComponentTable) -> None:
        """Hand a table's hooks to that of its class's new definition."""
        new.on_add = old.on_add
        new.on_remove = old.on_remove
        self._ranked_tables.items = [new if table is old else table for table in self.watched]
        self.watched = self._ranked_tables.items

    def announce(self, gains: list[Change]) -> None:
        """Call the `on_add` hooks for components that have just been added, unless they are being held."""
        if self._held is not None:
            for table, entities in gains:
                self._held.setdefault(table, []).append(entities)
            return
        gains = [(table, self._announced(table, entities)) for table, entities in gains]
        outer_count = len(self._unannounced)
        self._unannounced += gains
        try:
            for table, entities in gains:
                del self._unannounced[outer_count]
                self._call(table.on_add, self._having(table, entities))
        finally:
            del self._unannounced[outer_count:]

    @contextmanager
    def removing(self) -> Iterator[None]:
        """The block calls `call_on_remove` for some components, and then takes them away."""
        outer_count = len(self._unannounced)
        try:
            yield
        finally:
            del self._unannounced[outer_count:]

    def call_on_remove(self, table: ComponentTable, entities: Array) -> bool:
        """Call the hooks for those of the entities that have one. Returns whether any was called."""
        if not (table.on_remove and table.count):
            return False
        entities = self._announced(table, self._having(table, entities))
        if len(entities):
            self._unannounced.append((table, entities))
            self._call(table.on_remove, entities)
        return bool(len(entities))

    def release_held(self, outer: HeldGains | None) -> None:
        """Announce what was put off since `hold`, which returned `outer`."""
        held = self._held or {}
        self._held = outer
        self.announce([(table, distinct(np.concatenate(batches))) for table, batches in held.items()])

    def hold(self) -> HeldGains | None:
        """Put off `announce` until `release_held`, which takes what this returns."""
        outer = self._held
        self._held = {}
        return outer

    def _having(self, table: ComponentTable, entities: Array) -> Array:
        """Those of the entities that have the component."""
        directory = self._store.rows.directory
        if len(entities) == 1:
            return entities if table.slot_at[directory.row_of(entities.item())] else entities[:0]
        having: Array = entities[table.slot_of[directory.rows_of(entities)] != 0]
        return having

    def _announced(self, table: ComponentTable, entities: Array) -> Array:
        """Those of the entities that are not in `_unannounced` for this table."""
        for other, unannounced in self._unannounced:
            if other is table and len(entities) and len(unannounced):
                entities = entities[
                    unannounced.take(unannounced.searchsorted(entities), mode="clip") != entities
                ]
        return entities

    def _call(self, hooks: list[Hook], entities: Array) -> None:
        if hooks and len(entities):
            entities.flags.writeable = False
            for hook in hooks:
                hook(self._world, entities)
