"""Refusing what can't go with a dynamic body. A body's kind may change at any time, so roles can't say it."""

from typing import TypeAlias

from engine import EngineError, World
from engine.kernels import Members, cached_columns, members
from engine.plugin import components_in_role, describe, have_colliders

from .components import Collider, RigidBody
from .simulated import is_dynamic_or_character

_Suspects: TypeAlias = list[tuple[type, Members]]
"""Each component of some role that a body has, with the bodies that have it."""


def check_bodies(world: World, dt: float) -> None:
    """Raise for a dynamic body that something else places, or that an agent walks with no collider."""
    placed, walked = cached_columns(world, _find_suspects)
    for placer, bodies in placed:
        _refuse_placed_bodies(world, placer, bodies)
    for agent, bodies in walked:
        _refuse_agents_without_colliders(world, agent, bodies)


def _find_suspects(world: World) -> tuple[_Suspects, _Suspects]:
    return _bodies_with_role(world, "placer"), _bodies_with_role(world, "agent")


def _bodies_with_role(world: World, role: str) -> _Suspects:
    suspects = []
    for component in components_in_role(world, role):
        bodies = members(world, RigidBody, component)
        if len(bodies.rows):
            suspects.append((component, bodies))
    return suspects


def _refuse_placed_bodies(world: World, placer: type, bodies: Members) -> None:
    _, entities, rows, _ = bodies
    simulated = entities[is_dynamic_or_character(world, rows)]
    if len(simulated):
        raise EngineError(
            f"{describe(world, int(simulated[0]))} has {placer.__name__} and a dynamic RigidBody, "
            'which can\'t both say where it is; make the RigidBody "kinematic"'
        )


def _refuse_agents_without_colliders(world: World, agent: type, bodies: Members) -> None:
    _, entities, rows, _ = bodies
    for entity in entities[is_dynamic_or_character(world, rows) & ~have_colliders(world, rows)].tolist():
        if not _has_collider_below(world, entity):
            raise EngineError(
                f"{describe(world, entity)} has an {agent.__name__} and a dynamic RigidBody, which would "
                "fall through the floor; give it a Collider"
            )


def _has_collider_below(world: World, entity: int) -> bool:
    """Whether a descendant has a Collider that belongs to this entity's body."""
    children = [child for child in world.children_of(entity) if not world.has(child, RigidBody)]
    return any(world.has(child, Collider) or _has_collider_below(world, child) for child in children)
