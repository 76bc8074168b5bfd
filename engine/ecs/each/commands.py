"""Changes that an `each` function asks for, which are made once every entity has had its turn."""

import copy
from collections import Counter, defaultdict
from typing import Any, TypeAlias

import numpy as np

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.reflect.fields import attributes, per_class, shapes_of
from engine.ecs.tables import rows_of
from engine.errors import EngineError, require

_Change: TypeAlias = tuple[int, bool, object]
"""An entity, whether this is an addition, and a component or its class.

It is a plain tuple because a system may make one for each entity, and a NamedTuple is slower to make.
"""
_Event: TypeAlias = Any
"""An instance of any dataclass or NamedTuple of the game's."""


class Commands:
    """A parameter of an `each` system. What it is told is carried out in id order when the system ends."""

    def __init__(self) -> None:
        self._despawns: list[int] = []
        self._events: list[object] = []
        self._changes: list[_Change] = []

    def despawn(self, entity: int | None) -> None:
        """Remove an entity and its descendants, if it is still there."""
        self._despawns.append(_entity_id(entity))

    def emit(self, event: object) -> None:
        """Send an event, which is a dataclass of numbers, vectors and entities."""
        require(not isinstance(event, type), "give emit an event, not its class")
        self._events.append(_detached(event))

    def add(self, entity: int, tag: object) -> None:
        """Give an entity a component. Given a class, an entity that has one already keeps it."""
        self._changes.append((_entity_id(entity), True, tag))

    def remove(self, entity: int, tag: type) -> None:
        """Take a component off an entity, if it has one."""
        require(isinstance(tag, type), "give remove a component's class, with no () after it")
        self._changes.append((_entity_id(entity), False, tag))

    def _carry_out(self, world: BaseWorld) -> None:
        """Add and remove components, then emit, then despawn. `Each` calls this when its run has ended."""
        if self._changes:
            _apply_changes(self._changes, world)
        for event in self._events:
            world.emit(event)
        if self._despawns:
            world.despawn_many(self._despawns)


def _apply_changes(changes: list[_Change], world: BaseWorld) -> None:
    """Make the changes in few bulk calls, while keeping the order of each entity's own.

    Every entity's first change is made in the first round of calls, its second in the next, and so on.
    """
    if len({entity for entity, _, _ in changes}) == 1:
        _apply_to_one_entity(changes, world)
        return
    receivers = [entity for entity, is_addition, _ in changes if is_addition]
    internals(world).entities.rows_of(np.array(receivers, np.int64))  # raises if one is gone

    # A batch's key is its round, whether it adds, and its class. Components given with their values can't
    # be added in bulk, and have None for a class.
    batches: dict[tuple[int, bool, type | None], list[_Change]] = defaultdict(list)
    next_round: Counter[int] = Counter()
    for change in changes:
        entity, is_addition, component = change
        cls = component if isinstance(component, type) else None
        batches[next_round[entity], is_addition, cls].append(change)
        next_round[entity] += 1

    for key in sorted(batches, key=lambda key: key[0]):
        _, is_addition, cls = key
        if cls is None:
            for entity, _, component in batches[key]:
                world.add(entity, component)
            continue
        entities = [entity for entity, _, _ in batches[key]]
        if is_addition:
            _add_where_missing(world, entities, cls)
        else:
            world.remove_many(entities, cls)


def _apply_to_one_entity(changes: list[_Change], world: BaseWorld) -> None:
    """There is nothing to batch, and a call for one entity is several times as quick as a bulk call."""
    entity, _, _ = changes[0]
    if any(is_addition for _, is_addition, _ in changes):
        internals(world).entities.row_of(entity)  # raises if it is gone
    for _, is_addition, component in changes:
        if not isinstance(component, type):
            world.add(entity, component)
        elif world.has(entity, component):
            if not is_addition:
                world.remove(entity, component)
        elif is_addition:
            world.add(entity, component())


def _add_where_missing(world: BaseWorld, entities: list[int], cls: type) -> None:
    ids = np.array(entities, np.int64)
    slots = internals(world).entities.table(cls).slot_of[rows_of(world, ids)]
    lacking = ids[slots == 0]
    if len(lacking):
        world.add_many(lacking, cls())


def _entity_id(entity: object) -> int:
    """An entity as a plain int, with 0 for None."""
    if entity is None:
        return 0
    if not isinstance(entity, int | np.integer):
        raise EngineError(f"expected an entity, not {entity!r}; take a parameter `entity: Entity`")
    return int(entity)


def _detached(event: _Event) -> object:
    """The event with its own copy of any live view of a column, and a float in each field declared as one."""
    fields = event._asdict() if hasattr(event, "_asdict") else attributes(event)
    replacements: dict[str, object] = {}
    for name, value in fields.items():
        if isinstance(value, np.ndarray) and value.base is not None:
            replacements[name] = value.copy()
    for name in _float_fields(type(event)):
        if isinstance(fields.get(name), int | np.number):
            replacements[name] = float(fields[name])

    if not replacements:
        return event
    if hasattr(event, "_replace"):
        return event._replace(**replacements)
    event = copy.copy(event)
    for name, value in replacements.items():
        object.__setattr__(event, name, value)  # its class may be frozen
    return event


@per_class
def _float_fields(cls: type) -> list[str]:
    return [name for name, shape in shapes_of(cls).items() if shape.cls is float]
