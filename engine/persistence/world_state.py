"""All of a world's simulation state as plain values. Snapshots, saves and checksums are made from it."""

from collections.abc import Mapping
from dataclasses import dataclass

from engine.ecs.base_world import internals
from engine.ecs.devices.frame import InputFrame
from engine.ecs.extensions import describe
from engine.ecs.journal import Pending
from engine.ecs.reflect.aliases import FieldValue, Memo
from engine.ecs.world import World
from engine.maths.vec import Array

RESTORING = "restoring"
"""While a state is being restored, the copier's memo holds the world under this key."""


@dataclass
class StoredTable:
    """The values of one column component, in id order."""

    entities: Array
    columns: dict[str, Array]
    pools: dict[str, list[object]]
    """For each field that is not stored as numbers, its distinct values. Its column holds their indices."""


@dataclass(frozen=True)
class HandleRef:
    """Stands for an entity's column component where an object refers to it, as in `pose: Transform`."""

    entity: int
    cls: type

    def __deepcopy__(self, memo: Memo) -> object:
        """A restore turns it back into the live component."""
        if RESTORING in memo:
            return memo[RESTORING].get(self.entity, self.cls)
        return self


@dataclass(eq=False, repr=False)
class WorldState:
    """A world between two ticks. Everything is in id order, whatever rows its entities had."""

    tick: int
    last_id: int
    entities: Array
    parents: Array
    """The parent of each of `entities`, or 0."""
    names: dict[int, str]
    tables: dict[type, StoredTable]
    """The column components."""
    components: dict[type, dict[int, object]]
    """All other components, by entity."""
    resources: dict[type, object]
    pending: Pending
    """The events and changes that some system has yet to read."""
    random: Mapping[str, FieldValue]
    """The state of `world.random`'s bit generator."""
    input: InputFrame
    """The last tick's input."""
    queued_input: list[tuple[str, FieldValue]]
    """Input that a program has fed in, and that no tick has had: each control's name with its value."""
    plugin_states: dict[str, object]
    """What the `save` of each `add_state` gave, by name."""
    sleeping_plugins: frozenset[str]
    """The plugins that were not installed, and whose systems therefore have no readers in `pending`."""


def is_state(resource: object) -> bool:
    """Whether snapshots and saves hold a resource."""
    return not getattr(resource, "__transient__", False)


def external_objects(world: World) -> dict[str, object]:
    """What the state may refer to but doesn't own: the world, its generator and transient resources."""
    externals: dict[str, object] = {"world": world, "random": world.random}
    for cls, resource in internals(world).resources.items():
        if not is_state(resource):
            externals[cls.__name__] = resource
    return externals


def describe_part(world: World, part: type | str, entity: int = 0) -> str:
    """How an error names a component, a resource or an event, or else the plugin's state of a name."""
    name = f"state {part!r}" if isinstance(part, str) else part.__name__
    if entity:
        return f"the {name} of {describe(world, entity)}"
    return f"the {name}"
