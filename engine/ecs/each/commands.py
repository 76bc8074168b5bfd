"""Changes that an `each` function asks for, which are made once every entity has had its turn."""

import dis
import inspect
from functools import lru_cache
from types import CodeType
from typing import Any, TypeAlias

import numpy as np

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.each.changes import Change, apply_changes
from engine.ecs.each.detaching import detached, with_fields
from engine.ecs.each.spawns import Spawn, SpawnBatch, own_copy, spawn_all, spawn_batch
from engine.ecs.reflect.fields import per_class, shapes_of
from engine.errors import EngineError, require
from engine.maths import vec
from engine.maths.vec import V3, Vector

_Event: TypeAlias = Any
"""An instance of any dataclass or NamedTuple of the game's."""
_Sound: TypeAlias = Any
"""A Sound or a file's path. Sound belongs to a plugin, so it can't be named here."""

NO_ENTITY_YET = (
    "commands.spawn gives no result to use, since the entity doesn't exist yet; "
    "call it on a line of its own, and give the new entity a field that refers to this one"
)


class Commands:
    """A parameter of an `each` system. What it is told is carried out in id order when the system ends."""

    def __init__(self) -> None:
        self._changes: list[Change] = []
        self._spawns: list[Spawn] = []
        self._spawn_batch: SpawnBatch | None = None
        """Compiled code gives many spawns in this form, and then none in `_spawns`."""
        self._events: list[object] = []
        self._delays: dict[int, float] = {}
        """The `after` of each event that `emit` was given, by its index. Compiled code adds others itself."""
        self._sounds: list[tuple[_Sound, V3 | None]] = []
        self._despawns: list[int] = []

    def spawn(self, *components: object, parent: int | None = None) -> None:
        """Make an entity with these components and tags. The new ids follow the order of those that ask."""
        frame = inspect.currentframe()
        caller = frame and frame.f_back
        assert caller
        require(_drops_result(caller.f_code, caller.f_lasti), NO_ENTITY_YET)
        self._queue_spawn(_entity_id(parent), *map(own_copy, components))

    def despawn(self, entity: int | None) -> None:
        """Remove an entity and its descendants, if it is still there."""
        self._despawns.append(_entity_id(entity))

    def emit(self, event: object, after: float = 0.0) -> None:
        """Send an event, which is a dataclass of numbers, vectors and entities: now, or `after` seconds."""
        require(not isinstance(event, type), "give emit an event, not its class")
        self._delays[len(self._events)] = after
        self._events.append(_with_floats(detached(event)))

    def play_sound(self, sound: _Sound, position: Vector | None = None) -> None:
        """Play a Sound or a file once: from a place in the world, or else in both ears."""
        self._sounds.append((sound, None if position is None else vec.of(position, "position")))

    def add(self, entity: int, tag: object) -> None:
        """Give an entity a component. Given a class, an entity that has one already keeps it."""
        component = tag if isinstance(tag, type) else own_copy(tag)
        self._changes.append((_entity_id(entity), True, component))

    def remove(self, entity: int, tag: type) -> None:
        """Take a component off an entity, if it has one."""
        require(isinstance(tag, type), "give remove a component's class, with no () after it")
        self._changes.append((_entity_id(entity), False, tag))

    # Compiled code calls the next two, since its arguments need no copying.

    def _queue_spawn(self, parent: int, *components: object) -> None:
        self._spawns.append(Spawn(parent, components))

    def _queue_event(self, event: object) -> None:
        self._events.append(event)

    def _carry_out(self, world: BaseWorld) -> None:
        """Add and remove components, spawn, emit, play sounds, and then despawn."""
        if self._changes:
            apply_changes(self._changes, world)
        if self._spawn_batch:
            spawn_batch(world, self._spawn_batch)
        elif self._spawns:
            spawn_all(world, self._spawns)
        if self._delays:
            for index, event in enumerate(self._events):
                world.emit(event, self._delays.get(index, 0.0))
        elif self._events:
            world._emit_all(self._events)
        if self._sounds:
            play_sound = internals(world).plugins.offered("play_sound")
            for sound, position in self._sounds:
                play_sound(world, sound, position)
        if self._despawns:
            world.despawn_many(self._despawns)


@lru_cache(maxsize=1024)
def _drops_result(code: CodeType, call_offset: int) -> bool:
    """Whether the result of the call at this offset is thrown away."""
    next_offset = call_offset + 1
    for instruction in dis.get_instructions(code):
        if instruction.offset < next_offset or instruction.opname in ("EXTENDED_ARG", "NOP"):
            continue
        if instruction.opname != "JUMP_FORWARD":
            return instruction.opname == "POP_TOP"
        next_offset = instruction.argval
    return False


def _entity_id(entity: object) -> int:
    """An entity as a plain int, with 0 for None."""
    if entity is None:
        return 0
    if not isinstance(entity, int | np.integer):
        raise EngineError(f"expected an entity, not {entity!r}; take a parameter `entity: Entity`")
    return int(entity)


def _with_floats(event: _Event) -> object:
    """The event with a float in each field that is declared as one."""
    replacements: dict[str, object] = {}
    for name in float_fields(type(event)):
        value = getattr(event, name, None)
        if isinstance(value, int | np.number):
            replacements[name] = float(value)
    return with_fields(event, replacements)


@per_class
def float_fields(cls: type) -> list[str]:
    return [name for name, shape in shapes_of(cls).items() if shape.cls is float]
