"""Noticing a frame system that makes entities or components come or go, which online play can't share.

Only online play and the sync test load this module.
"""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.ordering import ScheduledSystem
from engine.ecs.schedule import Schedule

SPAWNING_ADVICE = (
    "Online, every machine must have the same entities and components, but each has its own frames. "
    "So the machines drift apart, and a rollback undoes the change.\n"
    "Make the change in a tick system. To only show something, use `Gizmos` or `@app.hud`."
)


class EntityCensus:
    """How many entities and components a world has at one moment."""

    def __init__(self, world: BaseWorld) -> None:
        self._store = internals(world).store
        self._last_id = self._store.rows.directory.last_id
        self._entities = self._store.rows.count
        self._components = {cls: table.count for cls, table in self._store.tables.items()}

    def change(self) -> str:
        """What has been done since then, such as "spawns an entity", or else ""."""
        if self._store.rows.directory.last_id != self._last_id:
            return "spawns an entity"
        if self._store.rows.count != self._entities:
            return "despawns an entity"
        for cls, table in self._store.tables.items():
            before = self._components.get(cls, 0)
            if table.count > before:
                return f"adds {cls.__name__} to an entity"
            if table.count < before:
                return f"removes {cls.__name__} from an entity"
        return ""


class FrameSpawnWatch:
    """Reports each such system once in a match."""

    def __init__(self, world: BaseWorld, schedule: Schedule) -> None:
        self._world = world
        self._schedule = schedule
        self._reported: set[ScheduledSystem] = set()

    def watching(self) -> AbstractContextManager[None]:
        """The block runs the frame systems."""
        return self._schedule.watched(self._watch)

    def _watch(self, entry: ScheduledSystem, run: Callable[[], None]) -> None:
        if entry.phase != "frame" or entry in self._reported:
            run()
            return
        census = EntityCensus(self._world)
        run()
        if change := census.change():
            self._reported.add(entry)
            print(f"The frame system `{entry.name}` {change} in a match. {SPAWNING_ADVICE}", file=sys.stderr)
