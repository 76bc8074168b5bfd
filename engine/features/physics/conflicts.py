"""Refusing what can't go with a dynamic body. A body's kind may change at any time, so roles can't say it."""

from engine import EngineError, World
from engine.kernels import members
from engine.plugin import components_in_role, describe, have_colliders

from .components import Collider, RigidBody
from .simulated import is_dynamic_or_character


def check_bodies(world: World, dt: float) -> None:
    """Raise for a dynamic body that something else places, or that an agent walks with no collider."""
    for placer in components_in_role(world, "placer"):
        _refuse_placed_bodies(world, placer)
    for agent in components_in_role(world, "agent"):
        _refuse_agents_without_colliders(world, agent)


def _refuse_placed_bodies(world: World, placer: type) -> None:
    _, entities, rows, _ = members(world, RigidBody, placer)
    if not len(rows):
        return
    simulated = entities[is_dynamic_or_character(world, rows)]
    if len(simulated):
        raise EngineError(
            f"{describe(world, int(simulated[0]))} has {placer.__name__} and a dynamic RigidBody, "
            'which can\'t both say where it is; make the RigidBody "kinematic"'
        )


def _refuse_agents_without_colliders(world: World, agent: type) -> None:
    _, entities, rows, _ = members(world, RigidBody, agent)
    if not len(rows):
        return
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
