"""The carrier: the entity that stands for the character, which is the figure or an ancestor with its capsule.

While the figure is down, the carrier's colliders are not solid, and it is kept on the ground under the trunk.
So whatever follows it stays with the body, and it gets up where it lies.
"""

import copy

import numpy as np

from engine import Character, Collider, Mesh, RigidBody, Transform, Vehicle, World, raycast
from engine.kernels import V3, Array, affine, row_of, vec
from engine.plugin import LAYERS, family_of, have_role, hold, world_affine_of

from .components import RagdollFall, RagdollLimp

_ALL_LAYERS = tuple(range(LAYERS))
_DOWN = (0.0, -1.0, 0.0)
_CATCHING_UP = 3.0
"""How fast the carrier comes under the trunk, or drops over an edge, in standing heights a second."""


def find_carrier(world: World, figure: int, trunk: V3) -> int:
    """The nearest entity that walks, or else a parent that is only a capsule around the figure."""
    entity: int | None = figure
    while entity and not world.has(entity, RagdollLimp):
        if world.has(entity, Character) or _has_role(world, entity, "agent"):
            return entity
        entity = world.parent_of(entity)
    parent = world.parent_of(figure)
    if parent and not world.has(figure, Collider) and _stands_for_figure(world, parent, trunk):
        return parent
    return figure


def _stands_for_figure(world: World, parent: int, trunk: V3) -> bool:
    """A floor, a ship or a car that the figure rides on doesn't."""
    if world.has(parent, RagdollLimp) or world.has(parent, Vehicle) or world.has(parent, Mesh):
        return False
    if not world.has(parent, Collider):
        return _has_role(world, parent, "controllable")
    collider = world.get(parent, Collider)
    from_center = world.get(parent, Transform).to_local(trunk) - collider.center
    return collider.shape == "capsule" or bool((np.abs(from_center) < np.abs(collider.size) / 2).all())


def _has_role(world: World, entity: int, role: str) -> bool:
    return bool(have_role(world, np.array([row_of(world, entity)]), role)[0])


def coming_velocity(world: World, carrier: int) -> V3:
    """How fast physics was about to move the carrier. What has moved it in this tick doesn't count."""
    if world.has(carrier, Character):
        velocity = vec.of(world.get(carrier, Character).velocity)
    elif world.has(carrier, RigidBody) and world.get(carrier, RigidBody).kind != "fixed":
        return vec.of(world.get(carrier, RigidBody).velocity)
    else:
        return vec.ZERO
    if _has_role(world, carrier, "agent"):
        from engine import Agent  # A game that has no agents doesn't import navigation.

        if world.has(carrier, Agent):
            x, _, z = world.get(carrier, Agent).velocity
            velocity = vec.add(velocity, (x, 0.0, z))
    return velocity


def make_limp(world: World, carrier: int) -> tuple[int, ...]:
    """Take the carrier, and the colliders that it holds, out of physics. Returns those entities."""
    entities = []
    for entity in family_of(world, carrier):
        is_solid = world.has(entity, Collider) and not world.get(entity, Collider).sensor
        is_dynamic = _is_dynamic(world, entity)
        if entity != carrier and (is_dynamic or not is_solid):
            continue
        limp = RagdollLimp(was_dynamic=is_dynamic)
        if is_solid:
            collider = world.get(entity, Collider)
            limp.ignores = tuple(collider.ignores)
            collider.sensor = True
            collider.ignores = _ALL_LAYERS
        world.add(entity, limp)
        entities.append(entity)
    if world.has(carrier, RigidBody):
        body = world.get(carrier, RigidBody)
        body.velocity = vec.ZERO
        body.angular_velocity = vec.ZERO
        if _is_dynamic(world, carrier):
            body.kind = "kinematic"
    if world.has(carrier, Character):
        world.get(carrier, Character).velocity = vec.ZERO
        hold(world, np.array([row_of(world, carrier)], np.int32))
    return tuple(entities)


def _is_dynamic(world: World, entity: int) -> bool:
    if not world.has(entity, RigidBody) or world.has(entity, Character):
        return False
    return world.get(entity, RigidBody).kind == "dynamic"


def put_back(world: World, entities: Array) -> None:
    """The hook for those that lose their RagdollLimp."""
    for entity in entities.tolist():
        limp = world.get(entity, RagdollLimp)
        if limp.ignores is not None and world.has(entity, Collider):
            _make_solid(world.get(entity, Collider), limp.ignores)
        if limp.was_dynamic and world.has(entity, RigidBody):
            world.get(entity, RigidBody).kind = "dynamic"


def _make_solid(collider: Collider, ignores: tuple[int, ...]) -> None:
    collider.sensor = False
    if tuple(collider.ignores) == _ALL_LAYERS:  # Otherwise the game has set them since.
        collider.ignores = ignores


def collider_for_scene(world: World, entity: int, collider: Collider) -> Collider:
    if world.has(entity, RagdollLimp) and (ignores := world.get(entity, RagdollLimp).ignores) is not None:
        collider = copy.copy(collider)
        _make_solid(collider, ignores)
    return collider


def body_for_scene(world: World, entity: int, body: RigidBody) -> RigidBody:
    if world.has(entity, RagdollLimp) and world.get(entity, RagdollLimp).was_dynamic:
        body = copy.copy(body)
        body.kind = "dynamic"
    return body


def keep_with_trunk(world: World, figure: int, fall: RagdollFall, trunk: V3, dt: float) -> None:
    """Place the carrier, whatever else has moved or turned it in this tick."""
    step = _CATCHING_UP * fall.standing_height * dt
    ground = raycast(world, trunk, _DOWN, fall.standing_height, ignore=fall.body)
    if ground is None:
        fall.clearance = min(fall.clearance + step, fall.standing_height)
    elif ground.distance > 0:  # Otherwise the ray began inside something, such as an agent's capsule.
        fall.clearance = min(fall.clearance + step, ground.distance)
    x, y, z = vec.of(fall.carrier_offset)
    if distance := vec.length((x, 0.0, z)):
        share_left = max(1 - step / distance, 0.0)
        fall.carrier_offset = x * share_left, y, z * share_left
    put_carrier(world, figure, fall, (trunk[0] + x, trunk[1] + y - fall.clearance, trunk[2] + z))


def put_carrier(world: World, figure: int, fall: RagdollFall, position: V3) -> None:
    parent = world_affine_of(world, world.parent_of(fall.carrier))
    transform = world.get(fall.carrier, Transform)
    transform.position = affine.inverse_transform_point(parent, position) if parent else position
    transform.rotation = fall.carrier_rotation
    if figure != fall.carrier:
        world.get(figure, Transform).position = fall.figure_position
