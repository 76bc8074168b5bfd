"""Refusing components that would fight over where one entity is, without either knowing the other.

Components that walk an entity work with any body: see `bodies`. Those that put it in an exact place can't
share it with anything that has a will of its own.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.plugin_loader import PluginLoader, RankedList
from engine.errors import EngineError, require
from engine.maths.vec import Array

W = TypeVar("W", bound=BaseWorld)


class _RoleDeclaration(NamedTuple):
    """What `declare_role` was told."""

    component: type
    role: str
    refuses: tuple[str, ...]


class _Roles:
    """The roles that a world's components have. It is one of the world's services."""

    def __init__(self, plugins: PluginLoader) -> None:
        self.declarations: RankedList[_RoleDeclaration] = RankedList(plugins)
        self.in_use: dict[str, list[type]] = {}
        """For each role, its components that some entity has."""
        self.counted_at: tuple[int, int] | None = None
        """The store's version and epoch when `in_use` was worked out."""
        self.checked_at: tuple[int, int] | None = None
        """The store's version and epoch when no entity was found with rival components."""


def declared_roles(world: BaseWorld) -> list[_RoleDeclaration]:
    """What each call of `declare_role` was told."""
    roles: _Roles | None = internals(world).services.get(_Roles)
    return roles.declarations.items if roles else []


def declare_role(world: BaseWorld, component: type, role: str, *, refuses: Sequence[str] = ()) -> None:
    """Say how a component moves its entity, and the roles of those that it can't share the entity with.

    The next tick raises for an entity that has both. The engine's roles are "placer" (it sets the position
    in every tick, as Orbit does), "aimer" (LookAt), "player" (FirstPerson), "agent", "controllable",
    "vehicle", "character", "ground" (Terrain), "limb" (a ragdoll's, which cameras pass) and "limp" (a
    character whose ragdoll has fallen, so that it doesn't walk). A bake of light leaves out a "mover"
    (Obstacle), which is any other component that may move its entity. A plugin may make up more roles.
    """
    require(isinstance(refuses, list | tuple), f"refuses is a list of roles, not {refuses!r}")
    parts = internals(world)
    declaration = _RoleDeclaration(parts.entities.register(component), role, tuple(refuses))
    roles: _Roles = parts.services.setdefault(_Roles, _Roles(parts.plugins))
    roles.declarations.append(declaration)
    roles.counted_at = None
    roles.checked_at = None
    parts.store.cached_columns.clear()  # They may have been chosen by role.


def add_movers(world: W, find: Callable[[W], Iterable[int]]) -> None:
    """`find(world)` gives entities that a plugin will move, though no component of theirs says so.

    A bake of light leaves them out.
    """
    internals(world).mover_finders.append(find)


def moved_entities(world: BaseWorld) -> list[int]:
    """The living entities that the functions given to `add_movers` find."""
    found = [entity for find in internals(world).mover_finders for entity in find(world)]
    return [entity for entity in found if world.exists(entity)]


def components_in_role(world: BaseWorld, role: str) -> Sequence[type]:
    """The components with this role that some entity has, in the order of their plugins."""
    parts = world._internals
    roles: _Roles | None = parts.services.get(_Roles)
    if roles is None:
        return ()
    store = parts.store
    if store.unrecorded or roles.counted_at != (store.version, store.epoch):
        roles.in_use = defaultdict(list)
        for declaration in _declarations_in_use(world, roles):
            roles.in_use[declaration.role].append(declaration.component)
        roles.counted_at = None if store.unrecorded else (store.version, store.epoch)
    return roles.in_use.get(role, ())


def have_role(world: BaseWorld, rows: Array, role: str) -> Array:
    """Whether each row has a component with this role."""
    has_role = np.zeros(len(rows), bool)
    for component in components_in_role(world, role):
        has_role |= internals(world).store.tables[component].slot_of[rows] != 0
    return has_role


def check_movers(world: BaseWorld, dt: float) -> None:
    """Raise for an entity with two components that would each move it their own way."""
    parts = world._internals
    roles: _Roles | None = parts.services.get(_Roles)
    now = parts.store.version, parts.store.epoch
    if roles is None or roles.checked_at == now:
        return
    for declaration in _declarations_in_use(world, roles):
        for role in declaration.refuses:
            for rival in components_in_role(world, role):
                _refuse_pair(world, declaration.component, rival)
    roles.checked_at = now


def _declarations_in_use(world: BaseWorld, roles: _Roles) -> list[_RoleDeclaration]:
    """Those whose components some entity has, each with its class's latest definition."""
    parts = internals(world)
    in_use = []
    for declaration in roles.declarations:
        component = parts.registry.current(declaration.component)
        table = parts.store.tables.get(component)
        if table and table.count:
            in_use.append(_RoleDeclaration(component, declaration.role, declaration.refuses))
    return in_use


def _refuse_pair(world: BaseWorld, first: type, second: type) -> None:
    if first is second:
        return
    parts = internals(world)
    entities = parts.select((first, second)).entities
    if len(entities):
        raise EngineError(
            f"{parts.store.describe(int(entities[0]))} has {first.__name__} and {second.__name__}, "
            "which can't both say where it is; remove one, or put it on a child"
        )
