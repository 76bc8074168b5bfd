"""What a feature can tell the core, so that scenes, snapshots, saves and the App need not know of it."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeVar

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.internals import CustomState
from engine.ecs.plugin_loader import RankedList
from engine.ecs.registry import Traits
from engine.ecs.storage.table import ComponentTable
from engine.errors import require
from engine.maths.vec import Array

A = TypeVar("A")
W = TypeVar("W", bound=BaseWorld)


def declare(
    world: BaseWorld,
    *classes: type,
    component: bool = True,
    in_scenes: bool = True,
    entities_in_scenes: bool = True,
    in_checksum: bool = True,
    per_level: bool = False,
    scene_settings: bool = False,
    cosmetic: bool = False,
    cosmetic_pose: bool = False,
) -> None:
    """Let scenes and saves name these classes, and say how they are stored.

    Give `component=False` for resources, events and the values inside them. Without `in_scenes`,
    `save_scene` leaves them out, as suits what exists only in play. Without `entities_in_scenes`, it leaves
    out the entities that have them too, and their descendants. Without `in_checksum`, a replay doesn't
    compare them. A resource that is `per_level` is dropped when a scene replaces the world.
    The fields of one with `scene_settings` stand at the top of a scene file.
    What is `cosmetic` is only seen or heard, so the machines of an online match don't compare it.
    With `cosmetic_pose`, nor do they compare the Transform of an entity that has the component.
    """
    parts = internals(world)
    traits = Traits(
        in_scenes, in_checksum, per_level, scene_settings, entities_in_scenes, cosmetic, cosmetic_pose
    )
    for cls in classes:
        require(isinstance(cls, type), f"expected a class, not {cls!r}")
        cls = parts.entities.register(cls) if component else parts.registry.add(cls, component=False)
        parts.registry.declared[cls] = traits


def on_add(world: W, component: type, hook: Callable[[W, Array], object]) -> None:
    """Call `hook(world, entities)` as soon as entities have gained this component, by whatever call.

    `entities` is an array in id order. Replacing a component removes it and adds it.
    A restore calls no hooks: it puts back the state that they had made.
    """
    table = _watched_table(world, component)
    table.on_add = internals(world).entities.hooks.with_hook(table.on_add, hook)


def on_remove(world: W, component: type, hook: Callable[[W, Array], object]) -> None:
    """As `on_add`, just before they lose it or are despawned, while its values can still be read."""
    table = _watched_table(world, component)
    table.on_remove = internals(world).entities.hooks.with_hook(table.on_remove, hook)


def _watched_table(world: BaseWorld, component: type) -> ComponentTable:
    entities = internals(world).entities
    table = entities.table(component)
    if table not in entities.hooks.watched:
        entities.hooks.watch(table)
    return table


def service(world: BaseWorld, cls: type[A]) -> A:
    """The world's one `cls()`, made on first use. No snapshot, scene or inspector sees it."""
    services = world._internals.services
    if cls not in services:
        internals(world).plugins.wake_owner_of(cls)
    if cls not in services:  # the plugin may have made it
        services[cls] = cls()
    instance: A = services[cls]
    return instance


def add_state(
    world: W,
    name: str,
    *,
    save: Callable[[W], Any],
    restore: Callable[[W, Any], object],
    check: Callable[[Any], object] | None = None,
    without: Callable[[W, Any, Array], Any] | None = None,
    in_checksum: bool | Callable[[W], Any] = True,
) -> None:
    """Put state that is no component or resource, such as a solver's, into snapshots and saves under `name`.

    `save(world)` returns it as data that a component could hold, or None while there is none. The engine
    copies that. `restore(world, data)` runs once the components and resources are back, and gets None
    if there was none. `check(data)` may raise to refuse a file before the world is touched.
    `without(world, data, entities)` gives the data for a save that leaves those Transient entities out.
    `in_checksum` may be a function of the world, which gives something smaller to check than the data.
    """
    states = internals(world).states
    require(isinstance(name, str) and name, f"state needs a name, not {name!r}")
    require(name not in states, f"there is state named {name!r} already; was its plugin added twice?")
    fingerprint: Callable[[W], object] = _no_fingerprint
    if callable(in_checksum):
        fingerprint = in_checksum
    elif in_checksum:
        fingerprint = save
    rank = internals(world).plugins.rank()
    state = CustomState(save, restore, check, fingerprint, without or _unchanged, rank)
    internals(world).states = dict(sorted((states | {name: state}).items(), key=lambda item: item[1].rank))


def _no_fingerprint(world: BaseWorld) -> None:
    return None


def _unchanged(world: BaseWorld, data: A, entities: Array) -> A:
    return data


def on_scene_save(world: W, component: type[A], rewrite: Callable[[W, int, A], A | None]) -> None:
    """Have `save_scene` write `rewrite(world, entity, component)`, which must leave the original alone.

    If that gives None, the component is left out.
    """
    parts = internals(world)
    parts.scene_rewrites.setdefault(component, RankedList(parts.plugins)).append(rewrite)


def on_scene_reload(world: W, hook: Callable[[W], object]) -> None:
    """Call `hook(world)` after a hot reload or the load of a saved game has applied a scene file's edits."""
    internals(world).on_reload.append(hook)


def on_assets_patched(world: W, hook: Callable[[W], object]) -> None:
    """Call `hook(world)` on loading a saved game whose models or height pictures have been edited since."""
    internals(world).on_assets_patched.append(hook)


def on_resource_reset(world: W, hook: Callable[[W, type], object]) -> None:
    """Call `hook(world, cls)` when the resource of a class is replaced, or set afresh by a scene."""
    internals(world).on_resource_reset.append(hook)


def find_resource(world: BaseWorld, cls: type[A]) -> A | None:
    """The world's resource of this type, or None. Unlike `world.resource`, it makes none."""
    resource: A | None = world._internals.resources.get(cls)
    return resource


def remove_resource(world: BaseWorld, cls: type) -> None:
    """Drop the world's resource of this type, if it has one."""
    internals(world).resources.pop(cls, None)


class Timing(Protocol):
    """Where a world is in time. Its values are always current."""

    @property
    def rate(self) -> int:
        """Ticks a second."""

    @property
    def in_tick(self) -> bool:
        """Whether a tick is running. Otherwise a frame is, or the game's own code between them."""

    @property
    def alpha(self) -> float:
        """How far the present frame lies between the last two ticks, from 0 to 1. No tick may read it."""


def timing(world: BaseWorld) -> Timing:
    """The world's Timing."""
    return world._internals


def mark_derived(world: W, find: Callable[[W], Iterable[tuple[Any, ...]]]) -> None:
    """Tell `save_scene` what a feature works out again after every load, so that it isn't written.

    `find(world)` gives `(entity, component, field)` for each such field, which then stays as the file has
    it. The parent counts as a field of Transform. `(entity, component)` and `(entity,)` stand for a
    component and an entity that the feature makes.
    """
    internals(world).derived_finders.append(find)


def is_repeating(world: BaseWorld) -> bool:
    """Whether this tick must write no file: it is a repeat, or online, it is not yet known to be true."""
    return not internals(world).effects.may_last()


def describe(world: BaseWorld, entity: int) -> str:
    """An entity as the engine's errors name it, such as "entity 3 ('sun')"."""
    return internals(world).store.describe(entity)
