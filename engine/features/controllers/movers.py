"""Refusing components that would fight over where one entity is.

Components that walk an entity (Agent, Controllable, root motion) work with any body: see physics/walking.py.
Those that put it in an exact place can't share it with anything that has a will of its own.
"""

from engine.ecs.base_world import column_table, internals
from engine.ecs.tables import members
from engine.ecs.world import World
from engine.errors import EngineError
from engine.features.animation.sockets import Socket
from engine.features.camera.boom import Boom
from engine.features.camera.follow import Follow
from engine.features.camera.free_look import FreeLook
from engine.features.camera.look_at import LookAt
from engine.features.camera.turntable import Turntable
from engine.features.controllers.people import FirstPerson, ThirdPerson
from engine.features.movement.controllable import Controllable
from engine.features.movement.orbiting import Orbit
from engine.features.navigation.components import Agent, Obstacle
from engine.features.physics.components import Character, Collider, RigidBody
from engine.features.physics.vehicle import Vehicle, Wheel
from engine.features.physics.walking import are_simulated
from engine.features.terrain.terrain import Terrain
from engine.plugin import describe

_PLACERS = Orbit, Socket, Wheel, Boom, Follow, FreeLook, Turntable
_RIVALS: dict[type, tuple[type, ...]] = {
    FirstPerson: (ThirdPerson, Agent, Controllable, Vehicle, *_PLACERS),
    ThirdPerson: (Agent, Controllable, Vehicle, *_PLACERS),
    Agent: (Vehicle, *_PLACERS),
    Character: (Vehicle, Terrain, *_PLACERS),
    Vehicle: (Controllable, LookAt),
    RigidBody: _PLACERS,
}
"""A RigidBody counts only while it is dynamic."""


def check_movers(world: World, dt: float) -> None:
    """Raise for an entity with two components that would each move it their own way."""
    inside = internals(world)
    tables = inside.store.tables
    for first, rivals in _RIVALS.items():
        if first not in tables or not tables[first].count:
            continue
        for second in rivals:
            if second not in tables or not tables[second].count:
                continue
            both = inside.select((first, second))
            entities = both.entities
            if len(entities) and first is RigidBody:
                entities = entities[are_simulated(world, both.rows)]
            if len(entities):
                raise EngineError(_refusal(world, int(entities[0]), first, second))
    if all(cls in tables and tables[cls].count for cls in (Agent, RigidBody)):
        _check_footing(world)
    if all(cls in tables and tables[cls].count for cls in (Agent, Obstacle)):
        _check_obstacles(world)


def _check_obstacles(world: World) -> None:
    table, _, rows, slots = members(world, Obstacle)
    agents = column_table(world, Agent)
    store = internals(world).store
    rows = rows[table["active"][slots]]
    while len(rows):
        bearers = rows[agents.slots_of(rows) != 0]
        if len(bearers):
            raise EngineError(
                f"{describe(world, store.rows.ids.item(bearers[0]))} is an Agent that carries an active "
                "Obstacle, from which it would flee for ever; agents keep clear of each other without one"
            )
        rows = store.rows.tree.parent[rows]
        rows = rows[rows != 0]


def _check_footing(world: World) -> None:
    both = internals(world).select((Agent, RigidBody))
    is_bare = column_table(world, Collider).slots_of(both.rows) == 0
    for entity in both.entities[is_bare & are_simulated(world, both.rows)].tolist():
        if not _has_collider_below(world, entity):
            raise EngineError(
                f"{describe(world, entity)} has an Agent and a dynamic RigidBody, which would fall through "
                "the floor; give it a Collider"
            )


def _has_collider_below(world: World, entity: int) -> bool:
    children = [child for child in world.children_of(entity) if not world.has(child, RigidBody)]
    return any(world.has(child, Collider) or _has_collider_below(world, child) for child in children)


def _refusal(world: World, entity: int, first: type, second: type) -> str:
    if first is RigidBody:
        both = f"{second.__name__} and a dynamic RigidBody"
        remedy = 'make the RigidBody "kinematic"'
    else:
        both = f"{first.__name__} and {second.__name__}"
        remedy = "remove one, or put it on a child"
    return f"{describe(world, entity)} has {both}, which can't both say where it is; {remedy}"
