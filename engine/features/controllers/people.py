"""The FirstPerson and ThirdPerson controllers."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from engine import Boom, Character, Collider, RigidBody
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.input.input import Input
from engine.ecs.input.mouse_look import mouse_turn
from engine.ecs.world import World
from engine.features.controllers.walking import Walker, shape, walk
from engine.graphics.components.camera import Camera
from engine.graphics.components.mesh import Mesh, outline_of
from engine.maths import quat, vec
from engine.maths.rotations import damping

EYES_BELOW_TOP, TURN_SPEED, FACING_HALF_LIFE = 0.15, 2.5, 0.06
MASS, STRENGTH = 70.0, 500.0


@dataclass
class FirstPerson(Walker):
    """A player seen from within. WASD walks, the mouse looks, Shift sprints, C crouches and Space jumps.

    Its Collider becomes a capsule of `height` and `radius`, standing at the entity's origin, or at the
    foot of its Mesh. A jump counts up to `forgiveness` seconds after an edge, or before a landing.
    It makes a `camera`, unless it is given one.
    """


@dataclass
class ThirdPerson(Walker):
    """As FirstPerson, seen from a Boom `distance` behind. It faces the way that it walks."""

    _: KW_ONLY
    distance: float = 5.0


def equip_people(world: World, dt: float) -> None:
    """Give each new controller its shape, its weight and its camera."""
    for cls in (FirstPerson, ThirdPerson):
        for entity, (own,) in world.query(cls):
            if own._feet is None:
                _equip(world, entity, own)


def _equip(world: World, entity: int, own: Walker) -> None:
    pose, body = world.get(entity, Transform), world.get(entity, RigidBody)
    character = world.get(entity, Character)
    heights = outline_of(world, entity)[:, 1] * pose.scale[1] if world.has(entity, Mesh) else [0.0]
    own._feet, own._stature = float(min(heights)), own.height
    shape(world, entity, own)
    if (body.mass, character.strength) == (RigidBody().mass, Character().strength):
        body.mass, character.strength = MASS, STRENGTH
    if not (own.camera and world.exists(own.camera)):
        own.camera = world.spawn(_own_camera(own), parent=entity)
    if isinstance(own, FirstPerson):
        world.set_parent(own.camera, entity)
        world.teleport(own.camera, _eyes(own, pose))
    elif isinstance(own, ThirdPerson) and not world.has(own.camera, Boom):
        world.add(own.camera, _own_boom(entity, own, pose))


def _own_camera(own: Walker) -> Camera:
    return Camera(fov=1.15 if isinstance(own, FirstPerson) else 0.95)


def _own_boom(entity: int, own: ThirdPerson, pose: Transform) -> Boom:
    mount = (0, (own._feet or 0.0) + 0.85 * own.height, 0)
    return Boom(
        entity,
        mount,
        own.distance,
        yaw=pose.yaw,
        pitch=-0.3,
        turn_with_target=False,
        mouse="off",
        yaw_axis="",
        pitch_axis="",
    )


def equipment(world: World) -> Iterator[tuple[Any, ...]]:
    """What `equip_people` has made or set, and the game has not changed since."""
    for cls in (FirstPerson, ThirdPerson):
        for entity, (own, body, character) in world.query(cls, RigidBody, Character):
            if own._feet is None:
                continue
            for name in ("shape", "size", "center"):
                yield entity, Collider, name
            if (body.mass, character.strength) == (MASS, STRENGTH):
                yield entity, RigidBody, "mass"
                yield entity, Character, "strength"
            if own.camera and world.exists(own.camera):
                yield from _camera_equipment(world, entity, own, own.camera)


def _camera_equipment(world: World, entity: int, own: Walker, camera: int) -> Iterator[tuple[Any, ...]]:
    made: dict[type, Any] = {Camera: _own_camera(own)}
    if isinstance(own, ThirdPerson) and world.has(camera, Boom):
        made[Boom] = _own_boom(entity, own, world.get(entity, Transform))
        if replace(world.get(camera, Boom), mount=made[Boom].mount) == made[Boom]:
            made[Boom] = world.get(camera, Boom)
            yield camera, Boom
    if isinstance(own, FirstPerson):
        yield camera, Transform, "position"
        yield camera, Transform, "parent"
    components = {type(each): each for each in world.components(camera) if not isinstance(each, Transform)}
    if components == made and not (world.name_of(camera) or world.children_of(camera)):
        yield (camera,)
        yield entity, type(own), "camera"


def bindings_read(world: World) -> tuple[str, ...]:
    if world.count(FirstPerson) or world.count(ThirdPerson):
        return "move", "strafe", "look_sideways", "look_up", "boost", "crouch", "jump"
    return ()


def _eyes(own: Walker, pose: Transform) -> vec.V3:
    return 0.0, ((own._feet or 0.0) + own._stature - EYES_BELOW_TOP) / pose.scale[1], 0.0


def control_people(world: World, dt: float) -> None:
    """Apply this tick's input to each FirstPerson and ThirdPerson."""
    equip_people(world, dt)
    for entity, (first, pose) in world.query(FirstPerson, Transform):
        left, up = _look(world, first, dt)
        if left:
            pose.turn(vec.Y, left, "world")
        yaw = quat.to_yaw_pitch_roll(quat.of(pose.world_rotation))[0]
        walk(world, entity, first, world.resource(Input).player(first.player), yaw, dt)
        if first.camera and world.exists(first.camera):
            head = world.get(first.camera, Transform)
            head.position, head.pitch = _eyes(first, pose), min(max(head.pitch + up, -1.55), 1.55)
    for entity, (third, pose) in world.query(ThirdPerson, Transform):
        (left, up), yaw = _look(world, third, dt), 0.0
        if third.camera and world.has(third.camera, Boom):
            arm = world.get(third.camera, Boom)
            arm.yaw, arm.pitch, arm.length = (
                arm.yaw + left,
                min(max(arm.pitch + up, -arm.pitch_limit), arm.pitch_limit),
                third.distance,
            )
            arm.mount, yaw = (
                (arm.mount[0], (third._feet or 0.0) + 0.85 * third._stature, arm.mount[2]),
                arm.yaw,
            )
        way = walk(world, entity, third, world.resource(Input).player(third.player), yaw, dt)
        if any(way):
            facing, share = quat.facing(way, vec.Y, quat.IDENTITY), damping(FACING_HALF_LIFE, dt)
            pose.world_rotation = quat.slerp(quat.of(pose.world_rotation), facing, share)


def _look(world: World, own: Walker, dt: float) -> tuple[float, float]:
    """Radians to the left and up. The mouse is the first player's."""
    state = world.resource(Input)
    left, up = mouse_turn(state, "off" if own.player else own.mouse, own.sensitivity)
    keys = state.player(own.player)
    return left + keys.axis("look_sideways") * TURN_SPEED * dt, up + keys.axis("look_up") * TURN_SPEED * dt
