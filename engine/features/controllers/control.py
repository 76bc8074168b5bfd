"""Applying the players' input to their controllers and their cameras."""

from engine import Boom, Character, Input, PlayerInput, Transform, World
from engine.kernels import Q4, V3, Poses, affine, kernel, poses_by_row, quat, row_of, vec, world_affine
from engine.maths import damping
from engine.plugin import mouse_turn

from .components import FirstPerson, ThirdPerson, Walker
from .equipment import SHOULDER_HEIGHT, equip_if_new, eye_position
from .walking import walk

_TURN_SPEED = 2.5
"""The radians a second at which keys and sticks turn the view."""
_HEAD_PITCH_LIMIT = 1.55
"""A little short of straight up and down."""
_FACING_HALF_LIFE = 0.06
"""In seconds: how fast a ThirdPerson turns to face the way that it walks."""


def bindings_read(world: World) -> tuple[str, ...]:
    """The bindings that the world's controllers read."""
    if world.count(FirstPerson) or world.count(ThirdPerson):
        return "move", "strafe", "look_sideways", "look_up", "boost", "crouch", "jump"
    return ()


def control_people(world: World, dt: float) -> None:
    """Apply this tick's input to each FirstPerson and ThirdPerson."""
    # One may have been spawned in this tick, so that it is not yet equipped.
    for entity, (first_person, transform) in world.query(FirstPerson, Transform):
        equip_if_new(world, entity, first_person)
        if first_person.active:
            _control_first_person(world, entity, first_person, transform, dt)
        else:
            world.get(entity, Character).walk(vec.ZERO)
    for entity, (third_person, transform) in world.query(ThirdPerson, Transform):
        equip_if_new(world, entity, third_person)
        if third_person.active:
            _control_third_person(world, entity, third_person, transform, dt)
        else:
            world.get(entity, Character).walk(vec.ZERO)


def _control_first_person(
    world: World, entity: int, walker: FirstPerson, transform: Transform, dt: float
) -> None:
    """Looking sideways turns the body, and looking up tilts only the camera."""
    controls = world.resource(Input).player(walker.player)
    left, up = _look(walker, controls, dt)
    yaw = _turn_body(poses_by_row(world), row_of(world, entity), left)
    walk(world, entity, walker, controls, yaw, dt)
    if walker.camera and world.exists(walker.camera):
        head = world.get(walker.camera, Transform)
        head.position = eye_position(walker, transform)
        head.rotation = _tilted(quat.of(head.rotation), up)


def _control_third_person(
    world: World, entity: int, walker: ThirdPerson, transform: Transform, dt: float
) -> None:
    """Looking swings only the Boom, and forward is where the camera looks."""
    controls = world.resource(Input).player(walker.player)
    left, up = _look(walker, controls, dt)
    yaw = 0.0
    if walker.camera and world.has(walker.camera, Boom):
        boom = world.get(walker.camera, Boom)
        boom.yaw += left
        boom.pitch = _limited(boom.pitch + up, boom.pitch_limit)
        boom.length = walker.distance
        mount_x, _, mount_z = boom.mount
        boom.mount = (mount_x, walker._above_origin(SHOULDER_HEIGHT * walker._stature), mount_z)
        yaw = boom.yaw
    direction = walk(world, entity, walker, controls, yaw, dt)
    if any(direction):
        transform.world_rotation = _turned_toward(poses_by_row(world), row_of(world, entity), direction, dt)


def _look(walker: Walker, controls: PlayerInput, dt: float) -> tuple[float, float]:
    """The radians to the left and up that its player asks for."""
    left, up = mouse_turn(controls, walker.mouse, walker.sensitivity)
    left += controls.axis("look_sideways") * _TURN_SPEED * dt
    up += controls.axis("look_up") * _TURN_SPEED * dt
    return left, up


def _limited(pitch: float, limit: float) -> float:
    return min(max(pitch, -limit), limit)


@kernel
def _turn_body(poses: Poses, row: int, left: float) -> float:
    """Turn about the world's Y, and return the yaw in the world. A mirrored parent reverses the turn."""
    if left:
        parent_to_world = world_affine(poses, poses.parent[row])
        axis = vec.normalize(affine.inverse_transform_vector(parent_to_world, vec.Y))
        turn = quat.axis_angle(axis, -left if affine.determinant(parent_to_world) < 0 else left)
        quat.store(poses.rotation, row, quat.of(quat.combine(quat.of(quat.load(poses.rotation, row)), turn)))
    yaw, _, _ = quat.to_yaw_pitch_roll(affine.rotation(world_affine(poses, row)))
    return yaw


@kernel
def _tilted(rotation: Q4, up: float) -> Q4:
    yaw, pitch, roll = quat.to_yaw_pitch_roll(rotation)
    return quat.yaw_pitch_roll(yaw, _limited(pitch + up, _HEAD_PITCH_LIMIT), roll)


@kernel
def _turned_toward(poses: Poses, row: int, direction: V3, dt: float) -> Q4:
    """A row's rotation in the world, after a tick of turning to face a direction."""
    facing = quat.facing(direction, vec.Y, quat.IDENTITY)
    return quat.slerp(affine.rotation(world_affine(poses, row)), facing, damping(_FACING_HALF_LIFE, dt))
