"""What a function of one entity asks to be done once every entity has had its turn."""

import copy
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.reflect.fields import attributes, per_class, shapes_of
from engine.ecs.tables import rows_of
from engine.errors import EngineError, require


class Commands:
    """A parameter of an `each` system. What it is told is carried out in id order when the system ends."""

    def __init__(self) -> None:
        self._doomed: list[int] = []
        self._events: list[object] = []
        self._changes: list[tuple[int, bool, Any]] = []

    def despawn(self, entity: int | None) -> None:
        """Remove an entity and its descendants, if it is still there."""
        self._doomed.append(_id(entity))

    def emit(self, event: object) -> None:
        """Send an event, which is a dataclass of numbers, vectors and entities."""
        require(not isinstance(event, type), "give emit an event, not its class")
        self._events.append(_settled(event))

    def add(self, entity: int, tag: object) -> None:
        """Give an entity a component. Given a class, an entity that has one already keeps it."""
        self._changes.append((_id(entity), True, tag))

    def remove(self, entity: int, tag: type) -> None:
        """Take a component off an entity, if it has one."""
        require(isinstance(tag, type), "give remove a component's class, with no () after it")
        self._changes.append((_id(entity), False, tag))


def carry_out(commands: Commands, world: BaseWorld) -> None:
    if commands._changes:
        _change(commands._changes, world)
    for event in commands._events:
        world.emit(event)
    if commands._doomed:
        world.despawn_many(commands._doomed)


def _change(asked: list[tuple[int, bool, Any]], world: BaseWorld) -> None:
    """Each entity's first change goes in the first bulk call, its second in the next, and so on."""
    entities = internals(world).entities
    entities.rows_of(np.array([entity for entity, adds, _ in asked if adds], np.int64))
    rounds: dict[tuple[int, bool, type | None], list[Any]] = defaultdict(list)
    turns: Counter[int] = Counter()
    for entity, adds, tag in asked:
        named = isinstance(tag, type)
        rounds[turns[entity], adds, tag if named else None].append(entity if named else (entity, tag))
        turns[entity] += 1
    for (_, adds, cls), changes in sorted(rounds.items(), key=lambda each: each[0][0]):
        if cls is None:
            for entity, component in changes:
                world.add(entity, component)
        elif adds:
            ids = np.array(changes, np.int64)
            lacking = ids[entities.table(cls).slot_of[rows_of(world, ids)] == 0]
            if len(lacking):
                world.add_many(lacking, cls())
        else:
            world.remove_many(changes, cls)


def _id(entity: Any) -> int:
    if entity is not None and not isinstance(entity, int | np.integer):
        raise EngineError(f"expected an entity, not {entity!r}; take a parameter `entity: Entity`")
    return int(entity or 0)


def _settled(event: Any) -> Any:
    """With its own copy of each live view, and floats where its class says so."""
    fields = event._asdict() if hasattr(event, "_asdict") else attributes(event)
    new: dict[str, Any] = {
        k: v.copy() for k, v in fields.items() if isinstance(v, np.ndarray) and v.base is not None
    }
    new |= {
        k: float(fields[k]) for k in _float_fields(type(event)) if isinstance(fields.get(k), int | np.number)
    }
    if new and hasattr(event, "_replace"):
        return event._replace(**new)
    event = copy.copy(event) if new else event
    for name, value in new.items():
        object.__setattr__(event, name, value)
    return event


@per_class
def _float_fields(cls: type) -> list[str]:
    return [name for name, shape in shapes_of(cls).items() if shape.cls is float]
