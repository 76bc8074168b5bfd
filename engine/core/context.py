"""One esper context.

Changes go through esper's public functions. Its private names are used here alone, for what
it has no call for: reading without switching context, reviving an id on restore, and forgetting
a second deletion, which would otherwise break every later `esper.process()`. So esper is pinned.
"""

import itertools
import weakref
from typing import Any

import esper

Processor = esper.Processor
_names = (f"ecliptic-{number}" for number in itertools.count())


class _Probe:
    """No entity has one, so esper's cached list of them lasts until any structural change."""


def _delete(name: str) -> None:
    if esper.current_world == name:
        esper.switch_world("default")
    if name in esper.list_worlds():
        esper.delete_world(name)


class Context:
    """The entities that esper holds for one World."""

    create = staticmethod(esper.create_entity)
    add = staticmethod(esper.add_component)
    remove = staticmethod(esper.remove_component)
    process = staticmethod(esper.process)

    def __init__(self) -> None:
        self.name = next(_names)
        esper.switch_world(self.name)
        self.entities: dict[int, dict[type, Any]] = esper._entities
        self.members: dict[type, set[int]] = esper._components
        self.doomed: set[int] = esper._dead_entities
        self._counter = esper._entity_count
        self.accept()
        weakref.finalize(self, _delete, self.name)

    def changed(self) -> bool:
        """Become esper's current context, and say whether anyone changed it since `accept`."""
        if esper.current_world != self.name:
            esper.switch_world(self.name)
        return esper.get_component(_Probe) is not self._probe

    def accept(self) -> None:
        self._probe = esper.get_component(_Probe)

    def was_cleared(self) -> bool:
        """Whether `esper.clear_database()` has restarted the ids."""
        return esper._entity_count is not self._counter

    def delete(self, entity: int) -> None:
        esper.delete_entity(entity, True)
        self.doomed.discard(entity)

    def revive(self, entity: int) -> None:
        self.entities[entity] = {}

    def next_id(self) -> int:
        upcoming = next(self._counter)
        self.count_from(upcoming)
        return upcoming

    def count_from(self, next_id: int) -> None:
        self._counter = esper._entity_count = itertools.count(next_id)
